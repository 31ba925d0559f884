// A loop in `kernels` whose iterations may meet runs in order, and says why.
// RUN: acc-clang -fsyntax-only -Werror %s
// RUN: acc-clang -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#define KERNELS _Pragma("acc kernels")
// Only `kernels` tests overlap at run time.
#define AUTO _Pragma("acc parallel loop auto")
int next(void);

void f(int n, int m, double *a, double *b, double **rows, int *restrict at) {
  double grid[9][9], *derived = &grid[0][0];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} 'a' may overlap 'b'
  AUTO for (int i = 0; i < n; i++) a[i] = b[i];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} 'grid' may overlap 'derived'
  AUTO for (int i = 0; i < 9; i++) grid[1][i] = derived[i];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) a[2 * i] = a[2 * i + 2];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) a[i * m] = i;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) a[at[i]] = i;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) a[(unsigned char)i] = i;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'at'
  KERNELS for (int i = 0; i < n; i++) * (long *)&at[i] = i;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) {
    for (int j = 0; j <= m; j++)
      a[i * m + j] = i;
  }
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++)
      a[i + j] = i;
  }
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) {
    int k = i;
    if (i > 3)
      k = 0;
    a[k] = i;
  }
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a pointer that changes
  KERNELS for (int i = 0; i < n; i++) rows[i][0] = i;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} it calls 'next'
  KERNELS for (int i = 0; i < n; i++) at[i] = next();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} no bounds
  KERNELS for (int i = 0; i < n; i++) n -= at[i];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} 'm' carries a value
  KERNELS for (int i = 0; i < n; i++) at[i] = m++;

  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} no bounds that are known
#pragma acc parallel loop
  for (unsigned u = n - 1; u < n; u--)
    a[u] = 0;
}
