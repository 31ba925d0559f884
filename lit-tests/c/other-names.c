// Data that a construct only reads by its own name, and writes by another.
// RUN: %self-check
#include "Inputs/check.h"

enum { N = 100, MANY = 40000 };
static int grid[2 * N];

static void reset(int *data) {
  for (int i = 0; i < 2 * N; i++)
    data[i] = 1;
}

static int sum(const int *data) {
  int total = 0;
  for (int i = 0; i < 2 * N; i++)
    total += data[i];
  return total;
}

#pragma acc routine seq
static void put(int i, int value) { grid[N + i] = value; }
#pragma acc routine seq
static void put_twice(int i, int value) { put(i, 2 * value); }
#pragma acc routine seq
static void store(int *to, int value) { *to = value; }

static void through_pointers(void) {
  int local[2 * N], *upper = local + N;
  reset(local);
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    upper[i] = local[i] + 1;
  CHECK(sum(local) == 3 * N);
#pragma acc parallel loop present(upper[0 : N]) async
  for (int i = 0; i < N; i++)
    store(upper + i, local[i] + 2);
#pragma acc wait
  CHECK(sum(local) == 4 * N);
#pragma acc kernels loop independent copyin(upper[0 : N])
  for (int i = 0; i < N; i++)
    upper[i] = local[i] + 3;
  CHECK(sum(local) == 5 * N);

  struct {
    int *half;
  } view = {upper};
#pragma acc parallel loop copyin(view, view.half[0 : N])
  for (int i = 0; i < N; i++)
    view.half[i] = local[i] + 4;
  CHECK(sum(local) == 6 * N);
  int *rows[2] = {upper, upper + N / 2};
#pragma acc parallel loop copyin(rows[0 : 2][0 : N / 2])
  for (int i = 0; i < N; i++)
    rows[i % 2][i / 2] = local[i] + 5;
  CHECK(sum(local) == 7 * N);

  int scalar = 1, *alias = &scalar;
#pragma acc kernels
  *alias = scalar + 1;
  CHECK(scalar == 2);
}

static void through_routines(void) {
  reset(grid);
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    put_twice(i, grid[i]);
  CHECK(sum(grid) == 3 * N);
}

#pragma acc routine seq
static void check(int x, int *status) {
  if (x < 0)
    *status = -x;
}

// One iteration sets each flag, and no other may put the old value back.
static void flags(void) {
  static int a[MANY];
  int set = 0, unset, both = 0;
  a[5] = -7;
#pragma acc kernels loop independent
  for (int i = 0; i < MANY; i++) {
    check(a[i], &set);
    check(a[i], &unset);
  }
  CHECK(set == 7 && unset == 7);
#pragma acc parallel loop copy(both) num_gangs(16)
  for (int i = 0; i < MANY; i++) {
    if (a[i] > 0)
      both = 1;
    check(a[i], &both);
  }
  CHECK(both == 7);
}

int main(void) {
  through_pointers();
  through_routines();
  flags();
}
