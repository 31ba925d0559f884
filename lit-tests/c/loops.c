// Every form of loop makes the iterations that it makes with no directive.
// RUN: %self-check
#include "Inputs/check.h"
#include <limits.h>
#include <stdint.h>

// The count and the sum of the values of `i`.
#define SAME(...)                                                              \
  do {                                                                         \
    uint64_t count = 0, sum = 0, want_count = 0, want_sum = 0;                 \
    PRAGMA(acc parallel loop reduction(+ : count, sum))                        \
    for (__VA_ARGS__)                                                          \
      count++, sum += (uint64_t)i * 3;                                         \
    for (__VA_ARGS__)                                                          \
      want_count++, want_sum += (uint64_t)i * 3;                               \
    CHECK(count == want_count && sum == want_sum);                             \
  } while (0)

static void forms(int n, int step) {
  SAME(int i = n; i >= -7; i -= step);
  SAME(int i = 5; i < n; i = i + step);
  SAME(long i = LONG_MAX - n; LONG_MAX > i; ++i);
  SAME(int i = -3; i < (size_t)n; i++);
  SAME(int i = n; i != -2; i--);
  SAME(unsigned i = INT_MAX - 9u; i <= INT_MAX + (unsigned)n; i += step);
  SAME(unsigned i = n - 1; i != -1u; i += -1);
  SAME(unsigned char i = 250; i != n; i++);
  SAME(size_t i = SIZE_MAX; i > SIZE_MAX - n; i -= 2 - n % 2);
  SAME(short i = 0; i < n + 0.5; i++);
}

static void pointers(int n) {
  int *a = calloc(n + 1, sizeof *a), *end = a + n;
#pragma acc parallel loop copy(a[0 : n + 1])
  for (int *p = a; p < end; p += 2) {
    if (p - a == 4)
      continue;
    *p = p - a;
  }
  for (int i = 0; i < n; i++)
    CHECK(a[i] == (i % 2 || i == 4 ? 0 : i));
  free(a);
}

static void nests(int n, int m) {
  int a[n + 1][m], i, j;
#define ROWS (n + 1)
#pragma acc data copyout(a)
  {
#pragma acc parallel loop collapse(2)
    for (i = 0; i < ROWS; i++)
      for (j = m - 1; j >= 0; j--)
        a[i][j] = i * m + j;
    // A triangle cannot be collapsed, nor need it be.
#pragma acc parallel loop collapse(2) num_gangs(ROWS) vector_length(32)
    for (i = 0; i < ROWS; i++)
      for (j = 0; j < i % m; j++)
        a[i][j] += 1000;
#pragma acc parallel num_gangs(3) device_type(nvidia) num_workers(2)
    {
#pragma acc loop gang(static : 2)
      for (i = 0; i < ROWS; i++) {
        int own[m];
#pragma acc loop vector
        for (j = 0; j < m; j++)
          own[j] = j + i;
#pragma acc loop seq
        for (j = 0; j < m; j++) {
          if (own[j] == 2)
            break;
        }
#pragma acc cache(a[i][0 : 1])
        switch (j) {
        case 0:
          goto done;
        default:
          a[i][0] -= j;
        }
      done:;
      }
    }
#pragma acc serial loop tile(2, *)
    for (i = 0; i < ROWS; i++)
      for (j = 0; j < m; j++)
        a[i][j] *= 2;
  }
  for (i = 0; i < ROWS; i++)
    for (j = 0; j < m; j++) {
      int found = j ? 0 : i <= 2 ? 2 - i : m;
      CHECK(a[i][j] == 2 * (i * m + j + (j < i % m) * 1000 - found));
    }
}

int main(void) {
  for (int n = 0; n <= 41; n += 41) {
    forms(n, 3);
    pointers(n);
    nests(n, 5);
  }
}
