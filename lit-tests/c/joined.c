// Independent loops are joined although their indices are globals, and a
// pointer leads to a limit.
// RUN: acc-clang -Minfo -c %s -o %t.o 2>&1 | FileCheck %s

int i, j, grid[99][99];

void clear(int *width) {
  // CHECK: [[@LINE+1]]: loop gang vector collapse(2)
#pragma acc parallel loop collapse(2)
  for (i = 0; i < 99; i++)
    for (j = 0; j < width[0]; j++)
      grid[i][j] = 0;
}
