// A dot product.

#include "harness.h"

double dot(int n, const double *x, const double *y) {
  double total = 0;
#pragma acc parallel loop copyin(x[ : n], y[ : n]) reduction(+ : total)
#pragma omp parallel for simd reduction(+ : total)
  for (int i = 0; i < n; i++)
    total += x[i] * y[i];
  return total;
}

int main(void) {
  int n = 1 << 24;
  double *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y);
  for (int i = 0; i < n; i++)
    x[i] = i % 4, y[i] = 2;
  bool is_right = true;
  while (again()) {
    // A compiler may not keep the last round's result.
    x[0]++;
    is_right &= dot(n, x, y) == 3.0 * n + 2 * x[0];
  }
  return finish(is_right);
}
