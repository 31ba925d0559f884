// Maxima and minima of data that holds NaN are those of the serial program.
// RUN: %self-check
#include "Inputs/check.h"
#include <math.h>

enum { N = 20000 };
static double a[N];
static float narrow[N];

static int same(double x, double y) { return x == y || isnan(x) && isnan(y); }

#define UPDATE                                                                 \
  for (int i = 0; i < n; i++) {                                                \
    top = fmax(top, a[i]);                                                     \
    low = fmin(a[i], low);                                                     \
    single = fmaxf(single, narrow[i]);                                         \
    chosen = a[i] > chosen ? a[i] : chosen;                                    \
    if (narrow[i] < least)                                                     \
      least = narrow[i];                                                       \
  }

#define DEFINE(name, directive)                                                \
  static void name(int n, double start, double *out) {                         \
    double top = start, low = start, chosen = start;                           \
    float single = start, least = start;                                       \
    PRAGMA(directive)                                                          \
    UPDATE                                                                     \
    out[0] = top, out[1] = low, out[2] = single;                               \
    out[3] = chosen, out[4] = least;                                           \
  }

DEFINE(serial, clang loop vectorize(disable))
DEFINE(inferred, acc kernels)
DEFINE(asked, acc parallel loop reduction(max : top, single, chosen)
                  reduction(min : low, least))

static void compare(int n, double start) {
  double expected[5], first[5], second[5];
  serial(n, start, expected);
  inferred(n, start, first);
  asked(n, start, second);
  for (int k = 0; k < 5; k++)
    CHECK(same(first[k], expected[k]) && same(second[k], expected[k]));
}

static void arrays_and_nests(void) {
  double tops[3] = {0, NAN, 500}, rows[4], forgetful = 0;
  float widened = 0;
#pragma acc parallel loop reduction(max : tops, forgetful, widened)
  for (int i = 0; i < N; i++) {
    widened = fmax(widened, a[i] / 3);
    for (int k = 0; k < 3; k++)
      tops[k] = fmax(tops[k], a[i] + k);
    // In order, this would forget all that came before the last NaN.
    forgetful = forgetful > a[i] ? forgetful : a[i];
  }
  CHECK(tops[0] == 100 && tops[1] == 101 && tops[2] == 500);
  CHECK(forgetful == 100 && widened == (float)(100.0 / 3));
#pragma acc parallel loop gang
  for (int row = 0; row < 4; row++) {
    double low = row % 2 ? NAN : 0;
#pragma acc loop vector reduction(min : low)
    for (int i = 0; i < N; i++)
      low = fmin(low, a[i] - row);
    rows[row] = low;
  }
  for (int row = 0; row < 4; row++)
    CHECK(rows[row] == -100 - row);
}

int main(void) {
  for (int i = 0; i < N; i++)
    narrow[i] = a[i] = NAN;
  compare(N, 2);
  compare(N, NAN);
  for (int i = 0; i < N; i++)
    narrow[i] = a[i] = i % 7 == 3 || i == N - 1 ? NAN : i % 10;
  narrow[1] = a[1] = 100;
  narrow[2] = a[2] = -100;
  compare(N, 2);
  compare(N, NAN);
  compare(0, NAN);
  arrays_and_nests();
}
