// A scalar that a loop only accumulates into is a reduction, in every spelling.
// RUN: %self-check
#include "Inputs/check.h"
#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { ROWS = 60, COLUMNS = 100, N = ROWS * COLUMNS };
static double a[N];
static int k[N];
static unsigned char bytes[N];

#define MAX(x, y) ((x) > (y) ? (x) : (y))
#define ABS(x) ((x) < 0 ? -(x) : (x))
#define SAFE_MIN(x, y)                                                         \
  ({                                                                           \
    int left = (x), right = (y);                                               \
    left < right ? left : right;                                               \
  })

#pragma acc routine seq
static double larger(double x, double y) { return x > y ? x : y; }
#pragma acc routine seq
static int smaller(int x, int y) {
  if (x < y)
    return x;
  return y;
}
#pragma acc routine seq
static void add_to(long *total, int x) { *total += x; }

#define VARIABLES(X)                                                           \
  X(double, sum, 5)                                                            \
  X(double, product, 3)                                                        \
  X(double, fused, 0)                                                          \
  X(float, mixed, 1)                                                           \
  X(double, top, -1)                                                           \
  X(float, peak, 0)                                                            \
  X(double, low, 9)                                                            \
  X(double, spread, 0)                                                         \
  X(double, called, 0)                                                         \
  X(double, guarded, -500)                                                     \
  X(int, least, 0)                                                             \
  X(int, count, 7)                                                             \
  X(long, added, 1)                                                            \
  X(unsigned, highest, 1)                                                      \
  X(unsigned char, brightest, 0)                                               \
  X(short, wrapped, 0)                                                         \
  X(int, bits, 0)                                                              \
  X(int, any, 0)                                                               \
  X(int, all, 1)                                                               \
  X(bool, seen, false)                                                         \
  X(bool, odd, false)                                                          \
  X(int, status, 3)                                                            \
  X(double complex, wave, 1)                                                   \
  X(float complex, turn, 2)

#define UPDATE(i)                                                              \
  sum += a[i];                                                                 \
  if (k[i] > 0)                                                                \
    sum = sum - 2 + k[i];                                                      \
  product *= i % 1000 ? 1 : 2;                                                 \
  fused = fma(a[i], a[i], fused);                                              \
  mixed += a[i];                                                               \
  top = fmax(top, fabs(a[i]));                                                 \
  if (fabs(a[i] - 1) > peak)                                                   \
    peak = fabs(a[i] - 1);                                                     \
  low = low <= a[i] ? low : a[i];                                              \
  spread = MAX(MAX(spread, ABS(a[i])), k[i]);                                  \
  called = larger(called, a[i]);                                               \
  if (guarded < a[i] && k[i] < 0)                                              \
    guarded = a[i];                                                            \
  least = SAFE_MIN(least, k[i]);                                               \
  least = smaller(3 * k[i], least);                                            \
  count++;                                                                     \
  add_to(&added, k[i]);                                                        \
  if ((unsigned)k[i] > highest)                                                \
    highest = k[i];                                                            \
  brightest = MAX(brightest, bytes[i]);                                        \
  wrapped += 99 * bytes[i];                                                    \
  bits ^= k[i] * i;                                                            \
  any = any || k[i] > 500 || i == N - 5;                                       \
  all = k[i] != 17 && all;                                                     \
  seen |= i == 4000;                                                           \
  odd ^= k[i] > 3;                                                             \
  if (status && k[i] > 5000)                                                   \
    status = 0;                                                                \
  wave += a[i] + k[i] * I;                                                     \
  turn *= i % 1201 ? 1 : 1 + I;

#define DECLARE(type, name, start) type name = start;
#define FIELD(type, name, start) type name;
#define KEEP(type, name, start) out->name = name;
#define COMPARE(type, name, start) CHECK(found.name == expected.name);
typedef struct {
  VARIABLES(FIELD)
} Results;

#define DEFINE(name, outer, inner)                                             \
  static void name(Results *out) {                                             \
    VARIABLES(DECLARE)                                                         \
    PRAGMA(outer)                                                              \
    for (int r = 0; r < ROWS; r++) {                                           \
      PRAGMA(inner)                                                            \
      for (int c = 0; c < COLUMNS; c++) {                                      \
        const int i = r * COLUMNS + c;                                         \
        UPDATE(i)                                                              \
      }                                                                        \
    }                                                                          \
    VARIABLES(KEEP)                                                            \
  }

DEFINE(serial, clang loop unroll(disable), clang loop unroll(disable))
DEFINE(nested, acc parallel loop, acc loop)
DEFINE(proved, acc kernels loop, acc loop)
DEFINE(promised, acc kernels loop independent, acc loop seq)

static void idioms(void (*run)(Results *)) {
  Results expected, found;
  serial(&expected);
  run(&found);
  VARIABLES(COMPARE)
}

#pragma acc routine seq
static void hit(int *counter) {
#pragma acc atomic update
  ++*counter;
}

#pragma acc routine vector
static int count_positive(const int *row) {
  int count = 0;
#pragma acc loop vector
  for (int c = 0; c < COLUMNS; c++)
    count += row[c] > 0;
  return count;
}

static void sharing(void) {
  int listed = 1, hits = 0, calls = 0, own, rows[ROWS], positive = 0;
#pragma acc parallel loop copy(listed)
  for (int i = 0; i < N; i++) {
    listed += 2;
#pragma acc atomic update
    hits++;
    hit(&calls);
  }
  CHECK(listed == 2 * N + 1 && hits == N && calls == N);

#pragma acc parallel loop gang
  for (int r = 0; r < ROWS; r++) {
    own = r;
#pragma acc loop vector
    for (int c = 0; c < COLUMNS; c++)
      own += c;
    rows[r] = own;
    positive += count_positive(k + r * COLUMNS);
  }
  for (int r = 0; r < ROWS; r++)
    CHECK(rows[r] == r + 4950);
  for (int i = 0; i < N; i++)
    positive -= k[i] > 0;
  CHECK(positive == 0);
}

// These are what the specification makes them.
static void firstprivate(void) {
  int listed = 1, part = 0, total = 0, lanes = 5, rows[ROWS];
#pragma acc parallel loop firstprivate(listed)
  for (int i = 0; i < N; i++)
    listed += i;
#pragma acc parallel num_gangs(4) copy(total)
  {
#pragma acc loop gang
    for (int i = 0; i < N; i++)
      part += 2;
#pragma acc atomic update
    total += part;
  }
#pragma acc parallel loop gang
  for (int r = 0; r < ROWS; r++) {
    lanes = 0;
#pragma acc loop vector
    for (int c = 0; c < COLUMNS; c++) {
#pragma acc atomic update
      lanes++;
    }
    rows[r] = lanes;
  }
  CHECK(listed == 1 && part == 0 && total == 2 * N && lanes == 5);
  for (int r = 0; r < ROWS; r++)
    CHECK(rows[r] == COLUMNS);
}

// A true value becomes 1 only if an iteration assigns it.
static void truths(int start, int n, int limit) {
#define LOGIC(any, all, odd)                                                   \
  for (int i = 0; i < n; i++)                                                  \
    if (i % 1000 == 999 && i < limit) {                                        \
      any = any || k[i] > 500;                                                 \
      all = all && i < 2000;                                                   \
      odd = !odd;                                                              \
    }
  int any = start, all = start, odd = start, expected[] = {start, start, start};
  LOGIC(expected[0], expected[1], expected[2])
#pragma acc kernels loop
  LOGIC(any, all, odd)
  CHECK(any == expected[0] && all == expected[1] && odd == expected[2]);
  any = all = odd = start;
#pragma acc parallel loop
  LOGIC(any, all, odd)
  CHECK(any == expected[0] && all == expected[1] && odd == expected[2]);
}

static void last_of_chunks(void) {
  int last = -1;
#pragma acc parallel loop gang(static : 1) num_gangs(4) copy(last)
  for (int i = 0; i < N; i++)
    if (i == 3 || i == 4)
      last = i;
  CHECK(last == 4);
}

int main(void) {
  for (int i = 0; i < N; i++)
    k[i] = i * 37 % 201 - 100, a[i] = i * 53 % 99 - 49, bytes[i] = i % 251;
  idioms(nested);
  idioms(proved);
  idioms(promised);
  sharing();
  firstprivate();
  for (int limit = 0; limit <= 3000; limit += 1000)
    truths(0, N, limit), truths(1, N, limit), truths(5, N, limit);
  truths(-7, 0, N);
  last_of_chunks();
}
