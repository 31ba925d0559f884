// STREAM's triad, on arrays that no cache holds.

#include "harness.h"

void triad(int n, double *restrict a, const double *restrict b,
           const double *restrict c, double scale) {
#pragma acc parallel loop copyout(a[ : n]) copyin(b[ : n], c[ : n])
#pragma omp parallel for simd
  for (int i = 0; i < n; i++)
    a[i] = b[i] + scale * c[i];
}

int main(void) {
  int n = 1 << 24;
  double *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b),
         *c = malloc(n * sizeof *c);
  for (int i = 0; i < n; i++)
    b[i] = i, c[i] = 2 * i;
  while (again())
    triad(n, a, b, c, 3);
  bool is_right = true;
  for (int i = 0; i < n; i++)
    is_right &= a[i] == 7 * b[i];
  return finish(is_right);
}
