// Maxima and minima are vectorised, with no promise that the data has no NaN.
// RUN: acc-clang -O3 -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --implicit-check-not=nnan
#include <math.h>

// CHECK-LABEL: define {{.*}} @function.acc.kernel
// CHECK: @llvm.maximumnum.v{{[0-9]+}}f32
float function(const float *a, int n) {
  float top = 0;
#pragma acc parallel loop reduction(max : top)
  for (int i = 0; i < n; i++)
    top = fmax(top, fabs(a[i]));
  return top;
}

// CHECK-LABEL: define {{.*}} @comparison.acc.kernel
// CHECK: @llvm.minimum.v{{[0-9]+}}f64
double comparison(const double *a, int n) {
  double low = 0;
#pragma acc kernels
  for (int i = 0; i < n; i++)
    if (a[i] < low)
      low = a[i];
  return low;
}

// CHECK-LABEL: define {{.*}} @both.acc.kernel
// CHECK: @llvm.maximumnum.v{{[0-9]+}}f64
double both(const double *a, const double *b, int n) {
  double top = 0;
#pragma acc parallel loop reduction(max : top)
  for (int i = 0; i < n; i++) {
    top = a[i] > top ? a[i] : top;
    top = top > b[i] ? top : b[i];
  }
  return top;
}
