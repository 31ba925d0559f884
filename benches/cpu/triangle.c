// The dot products of all pairs of rows: row j has j + 1 of them.

#include "harness.h"

void gram(int m, int n, const double *restrict a, double *restrict g) {
#pragma acc parallel loop gang copyin(a[ : m * n]) copy(g[ : n * n])
#pragma omp parallel for schedule(dynamic, 4)
  for (int j = 0; j < n; j++)
#pragma acc loop seq
    for (int i = 0; i <= j; i++) {
      double total = 0;
#pragma acc loop vector reduction(+ : total)
#pragma omp simd reduction(+ : total)
      for (int k = 0; k < m; k++)
        total += a[i * m + k] * a[j * m + k];
      g[j * n + i] = total;
    }
}

int main(void) {
  // As in a real program, the compiler does not know the size.
  volatile int size = 200;
  int m = size, n = 1000;
  double *a = calloc(m * n, sizeof *a), *g = calloc(n * n, sizeof *g);
  for (int i = 0; i < m * n; i++)
    a[i] = i / m % 10 + 1;
  while (again())
    gram(m, n, a, g);
  bool is_right = true;
  for (int j = 0; j < n; j++)
    for (int i = 0; i <= j; i++)
      is_right &= g[j * n + i] == m * (i % 10 + 1) * (j % 10 + 1);
  return finish(is_right);
}
