// An array that each iteration overwrites before it reads is private, and keeps
// the last iteration's values.
// RUN: %self-check
// RUN: acc-clang -Minfo -c %s -o %t.o 2>&1 | FileCheck %s
#include "Inputs/check.h"

enum { N = 3000, M = 12 };
static int table[M][3], result[N];

static void local(void) {
  int w[M];
  // CHECK: [[@LINE+2]]: loop gang
  // CHECK: implicit private(w)
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    for (int k = M - 1; k >= 0; k--)
      w[k] = i + k;
    result[i] = w[i % M] + w[0];
  }
  for (int i = 0; i < N; i++)
    CHECK(result[i] == 2 * i + i % M);
}

static void kept(void) {
  // CHECK: [[@LINE+3]]: loop gang
  // CHECK: implicit private(table)
#pragma acc kernels
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < M; k++)
      table[k][0] = i, table[k][1] = k;
    result[i] = 0;
    for (int k = 1; k < M; k++)
      for (int c = 0; c < 2; c++)
        result[i] += table[k - 1][c];
  }
  for (int i = 0; i < N; i++)
    CHECK(result[i] == (M - 1) * i + (M - 1) * (M - 2) / 2);
  CHECK(table[4][0] == N - 1 && table[4][1] == 4 && table[4][2] == 77);
}

static void recurrence(int m) {
  long sums[m];
  // CHECK: [[@LINE+2]]: loop gang
  // CHECK: implicit private(sums)
#pragma acc parallel loop collapse(2)
  for (int row = 0; row < 30; row++)
    for (int column = 99; column >= 0; column--) {
      sums[0] = 100 * row + column;
      for (int k = 1; k < m; k++)
        sums[k] = sums[k - 1] + 1;
      for (int k = m - 1; k < m; k++)
        if (k >= 0)
          result[100 * row + column] = sums[k];
    }
  for (int i = 0; i < N; i++)
    CHECK(result[i] == i + m - 1);
  CHECK(sums[0] == 2900 && sums[m - 1] == 2900 + m - 1);
}

static void triangle(void) {
  int w[M];
  // CHECK: [[@LINE+2]]: loop gang
  // CHECK: implicit private(w)
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    int count = i % M;
    result[i] = 0;
    for (int k = 0; k < count; k++)
      w[k] = i;
    for (int k = 0; k < count; k++)
      result[i] += w[k];
  }
  for (int i = 0; i < N; i++)
    CHECK(result[i] == i % M * i);
}

static void allocated(int m) {
  double *w = malloc(m * sizeof *w);
  // CHECK: [[@LINE+2]]: loop gang
  // CHECK: implicit private(w)
#pragma acc parallel loop copyout(w[0 : m])
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < m; k++)
      w[k] = i * k;
    result[i] = 0;
    for (int k = 0; k < m; k++)
      result[i] += w[m - 1 - k];
  }
  for (int i = 0; i < N; i++)
    CHECK(result[i] == i * m * (m - 1) / 2);
  CHECK(w[2] == 2 * (N - 1));
  free(w);
}

int main(void) {
  table[4][2] = 77;
  local();
  kept();
  recurrence(9);
  triangle();
  allocated(7);
}
