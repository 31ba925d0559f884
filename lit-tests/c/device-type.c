// Each clause that may follow `device_type`, on each compute construct.
// RUN: %self-check
#include "Inputs/check.h"

enum { N = 24 };
static int a[N][N];

#define NEST(directive)                                                        \
  total = 0;                                                                   \
  PRAGMA(acc directive)                                                        \
  for (int i = 0; i < N; i++)                                                  \
    for (int j = 0; j < N; j++) {                                              \
      a[i][j] += i;                                                            \
      total += j;                                                              \
    }                                                                          \
  PRAGMA(acc wait)                                                             \
  rounds++;                                                                    \
  CHECK(total == N * N * (N - 1) / 2 && a[N - 1][3] == rounds * (N - 1));

// clang-format off
int main(void) {
  int total, rounds = 0;
  NEST(kernels loop reduction(+ : total) device_type(multicore) gang vector)
  NEST(kernels loop reduction(+ : total) device_type(nvidia) gang(4) worker(2)
       device_type(*) vector(32))
  NEST(kernels loop reduction(+ : total) device_type(host, multicore) independent
       collapse(2) num_gangs(3) device_type(*) async(1))
  NEST(kernels loop reduction(+ : total) device_type(*) tile(4, 4) vector_length(64)
       device_type(multicore) worker num_workers(2) wait(1))
  NEST(parallel loop reduction(+ : total) device_type(multicore) gang(static : 2)
       num_gangs(3) device_type(nvidia) collapse(2) async)
  NEST(serial loop reduction(+ : total) device_type(nvidia) vector async(2)
       device_type(multicore) gang)

#pragma acc kernels device_type(multicore) num_gangs(2) device_type(nvidia) vector_length(32)
#pragma acc loop seq
  for (int step = 0; step < 3; step++) {
    total = step;
    if (a[1][1] > 0) {
#pragma acc loop device_type(host) vector
      for (int i = 0; i < N; i++)
        a[i][0] = total + i;
    }
  }
  CHECK(total == 2 && a[5][0] == 7);
}
// clang-format on
