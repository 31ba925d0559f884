// A seven-point stencil on variable-length arrays.

#include "harness.h"

void laplacian(int n, double u[restrict n][n][n], double v[restrict n][n][n]) {
#pragma acc parallel loop collapse(3) copyin(u[ : n]) copy(v[ : n])
#pragma omp parallel for collapse(2)
  for (int k = 1; k < n - 1; k++)
    for (int j = 1; j < n - 1; j++)
#pragma omp simd
      for (int i = 1; i < n - 1; i++)
        v[k][j][i] = u[k][j][i - 1] + u[k][j][i + 1] + u[k][j - 1][i] +
                     u[k][j + 1][i] + u[k - 1][j][i] + u[k + 1][j][i] -
                     6 * u[k][j][i];
}

int main(void) {
  // As in a real program, the compiler does not know the size.
  volatile int size = 120;
  int n = size;
  double (*u)[n][n] = calloc(n, sizeof *u), (*v)[n][n] = calloc(n, sizeof *v);
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        u[k][j][i] = i * i + 2 * j * j + 3 * k * k;
  while (again())
    for (int sweep = 0; sweep < 10; sweep++)
      laplacian(n, u, v);
  bool is_right = true;
  for (int k = 1; k < n - 1; k++)
    for (int j = 1; j < n - 1; j++)
      for (int i = 1; i < n - 1; i++)
        is_right &= v[k][j][i] == 12;
  return finish(is_right);
}
