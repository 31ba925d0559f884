// What `kernels` and `auto` cannot prove gives the serial program's results.
// RUN: acc-clang -w -O2 --offload-arch=spirv64 --offload-temps=%t.dir %s -o %t
// RUN: %S/../support/each-device %t
// RUN: %S/../support/on-gpu opencl %t.dir %t
#include "Inputs/check.h"

static int limit, index_, seen[40];
#pragma acc declare create(limit, index_)

#pragma acc routine seq
static void shrink(void) { limit--; }
#pragma acc routine seq
static int where(void) { return index_; }

static void headers(void) {
  struct {
    int n;
  } s = {9}, *p = &s;
  int trips = 0, n = 9;
#pragma acc kernels loop copy(p[ : 1])
  for (int i = 0; i < p->n; i++)
    p->n--, trips++;
  CHECK(trips == 5);
#pragma acc parallel loop auto copy(n, trips)
  for (int i = 0; i < n; i++) {
    int *at = &n;
    at[0] -= 2, trips++;
  }
  CHECK(trips == 8);
#pragma acc kernels
  {
    limit = 9;
#pragma acc loop
    for (int i = 0; i < limit; i++)
      shrink(), trips++;
    for (index_ = 0; index_ < 40; index_++)
      seen[index_] = where();
  }
  CHECK(trips == 13 && seen[39] == 39);
#pragma acc kernels
  for (int i = 0; i < 9; i++)
    if (++trips == 15)
      break;
  CHECK(trips == 15);
}

static void own_limit(void) {
  int n = 10, each[4];
#pragma acc parallel loop reduction(+ : n)
  for (int i = 0; i < n; i++)
    n -= 1;
  CHECK(n == 5);
#pragma acc parallel loop reduction(+ : n) num_gangs(4)
  for (int i = 0; i < n; i++)
    n += i < 3;
  CHECK(n == 8);
#pragma acc parallel num_gangs(4)
#pragma acc loop gang reduction(+ : n)
  for (int i = 0; i < n; i++)
    *&n -= 1;
  CHECK(n == 4);
#pragma acc parallel loop
  for (int k = 0; k < 4; k++) {
    int m = 2 * k;
#pragma acc loop vector reduction(+ : m)
    for (int i = 0; i < m; i++)
      m--;
    each[k] = m;
  }
  CHECK(each[3] == 3);
}

static int overwrite(int *length, int *out) {
  int trips = 0;
#pragma acc kernels loop copy(out[ : 9]) present(length[ : 1])
  for (int i = 0; i < length[0]; i++)
    out[i] = 7, trips++;
  return trips;
}

int main(void) {
  int both[9] = {3};
  CHECK(overwrite(both, both) == 7);
  headers();
  own_limit();
}
