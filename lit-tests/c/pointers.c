// Pointers that only limit others, and members that are reached without being
// named.
// RUN: %self-check
// RUN: acc-clang -O2 -g -gsplit-dwarf -c %s -o %t.o
#include "Inputs/check.h"
#include <stdlib.h>

enum { N = 100 };
typedef struct {
  int n;
  double *x;
} Field;

static void limits(void) {
  double *u = calloc(2 * N, sizeof *u), *v = u + N, *end = v;
  // `end` is also the start of `v`.
#pragma acc data copy(u[ : N]) copy(v[ : N])
  {
#pragma acc parallel loop
    for (double *p = u; p < end; p++)
      *p += 1 + v[0];
#pragma acc serial
    for (double *p = u + 1; p != end; p++)
      *p += end - u;
  }
  CHECK(u[0] == 1 && u[N - 1] == 1 + N && v[0] == 0);

#pragma acc serial copy(u[ : N])
  for (double *p = end; p > u;)
    *--p = 7;
  CHECK(u[0] == 7 && u[N - 1] == 7 && v[0] == 0);
  free(u);
}

static void members(void) {
  double u[4] = {0}, w[4] = {0};
  Field old = {4, u}, next = {4, w};
#pragma acc serial copy(old, next) copy(old.x[ : 4], next.x[ : 4])
  for (int step = 0; step < 4; step++) {
    for (int i = 0; i < 4; i++)
      next.x[i] = old.x[i] + 1;
    Field spare = old;
    old = next, next = spare;
  }
  CHECK(u[0] == 4 && w[3] == 3);

#pragma acc parallel loop copy(next.x[ : 4]) firstprivate(next)
  for (int i = 0; i < 4; i++)
    next.x[i] = next.n + i;
  CHECK(w[3] == 7);

#pragma acc data copy(old.x[ : 4])
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) {
    Field local = old;
    local.x[i] = -1;
  }
  CHECK(u[3] == -1);
}

static void time_loop(int n, double *restrict u) {
#pragma acc kernels copy(u[ : n])
  for (int step = 0; step < 3; step++)
#pragma acc loop independent
    for (int i = 0; i < n; i++)
      u[i] += 1;
}

static void locals(void) {
  static int sums[40 * N];
#pragma acc parallel loop num_gangs(4)
  for (int i = 0; i < 40 * N; i++) {
    int terms[N], *term = terms;
    for (int j = 0; j < N; j++)
      terms[j] = i;
    while (term < terms + N)
      sums[i] += *term++;
  }
  for (int i = 0; i < 40 * N; i++)
    CHECK(sums[i] == i * N);
}

int main(void) {
  double u[N] = {0};
  limits();
  members();
  locals();
  time_loop(N, u);
  CHECK(u[N - 1] == 3);
}
