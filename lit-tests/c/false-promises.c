// A loop whose promise of independence is provably false runs in order, with a
// warning. One whose promise may be true gets none.
// clang-format off
// RUN: acc-clang -O2 --offload-arch=spirv64 --offload-temps=%t.dir %s -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// RUN: %S/../support/each-device %t
// RUN: %S/../support/on-gpu opencl %t.dir %t
#include "Inputs/check.h"

enum { N = 2000 };
static int a[2 * N], grid[64][64], sums[64], w[8];

static void broken(int n) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a' that is used where the index differs by 1
  PRAGMA(acc parallel loop) for (int i = 1; i < n; i++) a[i] = a[i - 1] + 1;
  CHECK(a[n - 1] == n - 1);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a' that is used where the index differs by 500
  PRAGMA(acc kernels loop independent) for (int i = 0; i < N; i++) a[i + 500] = a[i];
  CHECK(a[N + 499] == 499);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'sums' that the others use
  PRAGMA(acc parallel loop) for (int i = 0; i < n; i++) sums[3] = i;
  CHECK(sums[3] == n - 1);

  PRAGMA(acc parallel loop collapse(2))
  for (int r = 0; r < 64; r++) for (int c = 0; c < 64; c++) grid[r][c] = c;
  PRAGMA(acc parallel loop gang) for (int r = 0; r < 64; r++) {
    sums[r] = 0;
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'sums' that the others use
    PRAGMA(acc loop vector) for (int c = 0; c < 64; c++) sums[r] += grid[r][c];
  }
  CHECK(sums[63] == 2016);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'grid'
  PRAGMA(acc parallel loop collapse(2))
  for (int r = 0; r < 64; r++) for (int c = 1; c < 64; c++) grid[r][c] += grid[r][c - 1];
  CHECK(grid[9][63] == 2016);

  // What the last iteration leaves in `w` is not all that the loop leaves.
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} share the work array 'w'
  PRAGMA(acc parallel loop) for (int i = 0; i < n; i++) if (i % 7 == 0) w[1] = i, a[i] = w[1];
  CHECK(w[1] == 1995 && a[700] == 700);
}

static void kept(int n, int half, int *order) {
  PRAGMA(acc parallel loop) for (int i = 0; i < n; i++) a[i + half] = a[i];
  PRAGMA(acc parallel loop) for (int i = 0; i < n; i++) a[i + N] = a[i];
  PRAGMA(acc parallel loop) for (int i = 1; i < n; i += 2) a[i] = a[i - 1];
  PRAGMA(acc parallel loop) for (int i = 0; i < n; i++) sums[0] = 1;
  PRAGMA(acc parallel loop) for (int i = 0; i < n; i++) if (order[i] == 5) sums[0] += i;
  PRAGMA(acc parallel loop) for (int i = 0; i < n; i++) a[order[i]] = a[order[i]] + 1;
  PRAGMA(acc parallel loop) for (int i = 0; i < n; i++) { PRAGMA(acc atomic) sums[0]++; }
  CHECK(sums[0] == 6 + n);

  int own[2];
  PRAGMA(acc parallel num_gangs(2) private(own) copy(sums)) {
    own[0] = 0;
    PRAGMA(acc loop gang) for (int i = 0; i < n; i++) own[0] += 1;
    PRAGMA(acc atomic) sums[0] -= own[0];
  }
  CHECK(sums[0] == 6);
}

int main(void) {
  static int order[N];
  for (int i = 0; i < N; i++) order[i] = i;
  broken(N);
  PRAGMA(acc data copyin(order)) kept(N, N, order);
}
