// In `parallel` and in a routine, a loop with no directive means what it does
// in C, whether or not the compiler counts it.
// RUN: %self-check
#include "Inputs/check.h"
#include <math.h>
#include <stddef.h>

enum { ROWS = 9, COLUMNS = 21 };
struct stride {
  int step;
};

// Runs CODE in each iteration of a gang loop, and then on the host. It sets
// `r`, from `i`, `n` and a row of its own.
#define SAME(...)                                                              \
  do {                                                                         \
    long found[ROWS], rows[ROWS][COLUMNS] = {0}, serial[ROWS][COLUMNS] = {0};  \
    int j = 0;                                                                 \
    PRAGMA(acc parallel loop gang copy(rows) copyout(found))                   \
    for (int i = 0; i < ROWS; i++) {                                           \
      long r = 0, *row = rows[i];                                              \
      __VA_ARGS__;                                                             \
      found[i] = r;                                                            \
    }                                                                          \
    for (int i = 0; i < ROWS; i++) {                                           \
      long r = 0, *row = serial[i];                                            \
      __VA_ARGS__;                                                             \
      CHECK(found[i] == r);                                                    \
      for (int k = 0; k < COLUMNS; k++)                                        \
        CHECK(rows[i][k] == serial[i][k]);                                     \
    }                                                                          \
  } while (0)

static void indices(int n) {
  SAME(for (j = 0; j < n; j++) row[j] = i + j; r = j);
  SAME(for (j = n; j < i; j++) row[j] = 1; r = j);
  SAME(for (j = n - 1; j >= i; j -= 3) row[j] = j; r = j);
  SAME(for (j = i; j != n; ++j) row[j] = j; r = j);
  SAME(for (j = 0; j < n; j += i + 1) row[j] = j; r = j);
  SAME(size_t u; for (u = 1; u < (size_t)n; u += 2) row[u] = u; r = u);
  SAME(size_t u; for (u = i - 1; u < (size_t)n; u++) row[u] = u; r = u);
  SAME(unsigned u; for (u = i; u > 2; u--) row[u] = u; r = u);
  SAME(unsigned char c; for (c = 250; c != i; c++) r += c; r += c);
  SAME(long *p; for (p = row + i; p < row + n; p++) *p = i; r = p - row);
}

static void jumps(int n) {
  SAME(for (j = 0; j < n; j++) {
    if (j % 3 == i % 3)
      continue;
    row[j] = j;
  } r = j);
  SAME(for (j = 0; j < n; j++) if (j * j > i) break; r = j);
  SAME(for (j = 0; j < n; j++) if (j == i) j += 4; else row[j] = 1; r = j);
  SAME(int m = n; for (j = 0; j < m; j++) m--; r = j);
  SAME(for (j = 1; j < n; j++) row[j] = row[j - 1] + i; r = row[n - 1]);
}

// C never evaluates the step of a loop that has no trips.
static void headers(int n, double nothing) {
  SAME(struct stride *s = NULL; for (j = n; j < i; j += s->step) r++);
  SAME(for (j = 0; j < i; j += n / i) r++);
  SAME(for (j = 0; j < nothing; j++) r++);
  SAME(int back = -1 - i % 2; for (j = i; j < (size_t)n; j += back) r++);
}

// Each gang fills the whole of its own array.
static void every_gang(int n) {
  int own[COLUMNS], sums[ROWS];
#pragma acc parallel num_gangs(4) private(own) copyout(sums)
  {
    for (int j = 0; j < n; j++)
      own[j] = j;
#pragma acc loop gang
    for (int i = 0; i < ROWS; i++)
      sums[i] = own[i] + own[n - 1 - i];
  }
  for (int i = 0; i < ROWS; i++)
    CHECK(sums[i] == n - 1);
}

#pragma acc routine vector
static void triangle(int n, int m, double a[restrict n][m], int *last) {
#pragma acc loop vector
  for (int i = 0; i < n; i++) {
    int j;
    for (j = 0; j <= i; j++)
      a[i][j] = i - j;
    last[i] = j;
  }
}

static void routine(int n, int m) {
  double a[2][n][m];
  int last[2][ROWS];
#pragma acc parallel loop gang copyout(a, last)
  for (int k = 0; k < 2; k++)
    triangle(n, m, a[k], last[k]);
  for (int i = 0; i < n; i++) {
    CHECK(last[1][i] == i + 1);
    for (int j = 0; j <= i; j++)
      CHECK(a[1][i][j] == i - j);
  }
}

int main(void) {
  indices(COLUMNS);
  jumps(COLUMNS);
  headers(COLUMNS, NAN);
  every_gang(COLUMNS);
  routine(ROWS, COLUMNS);
}
