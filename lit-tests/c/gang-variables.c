// Correct loops that use their gang's own variables keep their lanes, so they
// get no warning.
// RUN: %self-check
#include "Inputs/check.h"
#include <stdlib.h>

enum { N = 300 };
struct pair {
  int x, y;
};

#pragma acc routine seq
static void set(int *p, int v) { *p = v; }

#pragma acc routine seq
static int square(int v) { return v * v; }

#pragma acc routine vector
static int with_scratch(int *row, int n) {
  int s = 0, t, w[4];
  struct pair q;
#pragma acc loop vector reduction(+ : s)
  for (int i = 0; i < n; i++) {
    set(&t, row[i]);
    q.x = t;
    q.y = 1;
    for (int k = 0; k < 4; k++)
      w[k] = t;
    s += w[i % 4] * q.y + q.x - t;
  }
  return s;
}

#pragma acc routine vector
static int repeated(int *row, int n) {
  int tot = 0;
  for (int r = 0; r < 2; r++) {
#pragma acc loop vector reduction(+ : tot)
    for (int i = 0; i < n; i++) {
      int w[4] = {0};
      w[i % 4] = row[i];
      for (int k = 0; k < 4; k++)
        tot += w[k];
    }
  }
  return tot;
}

#pragma acc routine vector
static int through_pointer(int *row, int n) {
  int buf[N], *p = buf, s = 0, t;
#pragma acc loop vector
  for (int i = 0; i < n; i++) {
    t = row[i] * 2;
    p[i] = t;
  }
#pragma acc loop vector reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += p[n - 1 - i];
  return s;
}

int main(void) {
  int *p = calloc(5, 4), *q = calloc(N, 4), a[7][N], r[7], n = 5;
  int arr[3] = {0};
#pragma acc parallel num_gangs(3) reduction(+ : p[ : n]) copy(q[ : N])
  {
#pragma acc loop gang vector reduction(+ : p[ : n])
    for (int i = 0; i < 1000; i++)
      p[i % 5]++;
#pragma acc loop gang vector
    for (int i = 0; i < N; i++)
      q[i] = i;
  }
  CHECK(p[0] == 200 && p[4] == 200 && q[N - 1] == N - 1);
#pragma acc parallel loop gang vector reduction(+ : p[ : n])
  for (int i = 0; i < 1000; i++)
    p[i % 5]++;
  CHECK(p[1] == 400);
#pragma acc parallel loop gang reduction(+ : p[ : n])
  for (int j = 0; j < 10; j++) {
#pragma acc loop vector reduction(+ : p[ : n])
    for (int i = 0; i < 100; i++)
      p[i % 5]++;
  }
  CHECK(p[2] == 600);
#pragma acc parallel loop gang reduction(+ : p[ : n], arr)
  for (int j = 0; j < 10; j++) {
#pragma acc loop vector
    for (int i = 0; i < 100; i++) {
      p[i % 5]++;
      arr[i % 2]++;
    }
  }
  CHECK(p[3] == 800 && arr[1] == 500);
  for (int j = 0; j < 7; j++)
    for (int i = 0; i < N; i++)
      a[j][i] = j;
#pragma acc parallel loop gang copyin(a) copyout(r)
  for (int j = 0; j < 7; j++) {
    r[j] = with_scratch(a[j], N) + repeated(a[j], N) +
           through_pointer(a[j], N) + square(j);
  }
  CHECK(r[6] == 6 * N * 5 + 36);
#pragma acc parallel loop gang copyin(a) copyout(r)
  for (int j = 0; j < 7; j++) {
    int s = 0, c = 0, m = -1;
    int h[4] = {0};
#pragma acc loop worker
    for (int k = 0; k < 3; k++) {
#pragma acc loop vector reduction(+ : s, h) reduction(max : m)
      for (int i = 0; i < N; i++) {
        s += a[j][i];
        h[i % 4]++;
        if (i + k > m)
          m = i + k;
#pragma acc atomic
        c++;
      }
    }
    r[j] = s + c + h[1] + m;
  }
  CHECK(r[2] == 6 * N + 3 * N + 3 * N / 4 + N + 1);
#pragma acc parallel loop gang copy(a)
  for (int j = 0; j < 7; j++) {
    int *row = a[j], *e;
#pragma acc loop vector
    for (int i = 0; i < N; i++) {
      e = row + i;
      *e = i;
    }
  }
  CHECK(a[6][77] == 77);
  free(p);
  free(q);
}
