// A loop in `kernels` that only overlap could stop is tested at run time.
// RUN: %self-check
// RUN: acc-clang -Minfo -c %s -o %t.o 2>&1 | FileCheck %s
#include "Inputs/check.h"
#include <string.h>

enum { N = 40, SIZE = 4 * N * N };

#define LOOPS(name, directive)                                                 \
  static int name(int *to, int *from, int n, int step) {                       \
    int total = 0;                                                             \
    directive for (int i = 0; i < n * n; i++) to[i] = from[i] + 1;             \
    directive for (int r = 1; r < n; r++) for (int c = 0; c <= r; c++) {       \
      int at = r * n + c;                                                      \
      to[at] += from[at - n] % 5;                                              \
    }                                                                          \
    directive for (int i = n * n - 1; i >= 0; i--) {                           \
      to[i] ^= from[i * step];                                                 \
      total += to[i];                                                          \
    }                                                                          \
    return total;                                                              \
  }

// CHECK: tested at run time, and in order if it is so: 'to' may overlap
LOOPS(tested, PRAGMA(acc kernels))
LOOPS(serial, )

int main(void) {
  static int got[SIZE], expected[SIZE];
  const int shifts[] = {N * N, N * N - 1, N, 1, 0, -1, 1 - N * N, -N * N};
  for (int which = 0; which < 8; which++)
    for (int step = -1; step <= 1; step++) {
      for (int i = 0; i < SIZE; i++)
        got[i] = expected[i] = i % 97;
      int from = 2 * N * N, to = from + shifts[which], total;
#pragma acc data copy(got)
      total = tested(got + to, got + from, N, step);
      CHECK(total == serial(expected + to, expected + from, N, step));
      CHECK(memcmp(got, expected, sizeof got) == 0);
    }
}
