// Loops that are proved independent, as a warning would fail the test.
// RUN: %self-check
#include "Inputs/check.h"
#include <math.h>

enum { N = 30, M = 20 };
static double grid[N][M], next[N][M];

static inline double square(double x) { return x * x; }

static double flat(int n, int m, double *restrict out, const double *in) {
  double sum = 0, most = 0, least = 9, lowest = 9;
#pragma acc kernels copyout(out[ : n * m]) copyin(in[ : n * m])
  {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        int at = i * m + j;
        out[at] = square(in[at]);
      }
    for (size_t i = 0; i < n * m / 2; i++)
      out[2 * i] = out[2 * i + 1];
    for (int i = 0; i < n * m; i++) {
      sum += out[i] * in[i];
      most = fmax(most, sqrt(out[i]));
      least = fabs(in[i] - 1.5) < least ? fabs(in[i] - 1.5) : least;
      if (lowest > out[i] + 1)
        lowest = out[i] + 1;
    }
  }
  CHECK(least == 0.5 && lowest == 2);
  return sum + most;
}

static void variable_length(size_t n, size_t m, double a[n][m]) {
  double *row;
#pragma acc kernels copy(a)
  for (int i = 0; i < n; i++) {
    row = a[i];
    for (int j = 1; j < m; j++)
      row[j] += row[j - 1];
  }
}

int main(void) {
  int i, j, turns = 0;
  double t;
#pragma acc kernels
  {
    for (i = 0; i < N; i++)
      for (j = 0; j < M; j++)
        grid[i][j] = t = i + j;
    while (turns < 2) {
      for (i = 1; i < N; i += 2)
        for (j = 0; j < M; j++)
          grid[i][j] += grid[i - 1][j];
      turns++;
    }
  }
  CHECK(i == N + 1 && j == M && t == N + M - 2 && grid[3][1] == 10);

  double want = 0, most = 0, *all = (double *)grid;
  for (i = 0; i < N * M; i++)
    want += square(all[i | 1]) * all[i], most = fmax(most, all[i | 1]);
  CHECK(flat(N, M, (double *)next, all) == want + most);
  variable_length(N, M, grid);
  CHECK(grid[2][3] == 2 + 3 + 4 + 5);
}
