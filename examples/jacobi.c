// Relaxes a heated plate until it settles. The grids stay on the device, and
// only the largest change comes back in each sweep.

#include <math.h>
#include <stdio.h>

enum { N = 512, MOST_SWEEPS = 2000 };
static double plate[2][N][N];

int main(void) {
  for (int j = 0; j < N; j++)
    plate[0][0][j] = plate[1][0][j] = 100;

  int sweeps = 0;
#pragma acc data copy(plate)
  for (double change = 1; change > 0.02 && sweeps < MOST_SWEEPS; sweeps++) {
    double (*old)[N] = plate[sweeps % 2], (*new)[N] = plate[1 - sweeps % 2];
    change = 0;
#pragma acc parallel loop collapse(2) reduction(max : change)
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++) {
        double around =
            old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1];
        new[i][j] = around / 4;
        change = fmax(change, fabs(new[i][j] - old[i][j]));
      }
  }
  printf("%d sweeps; %.3f degrees near the edge\n", sweeps,
         plate[sweeps % 2][8][N / 2]);
}
