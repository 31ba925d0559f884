// Reductions and private copies of complex numbers, members and parts of
// arrays. RUN: %self-check
#include "Inputs/check.h"
#include <complex.h>

enum { N = 1000, SUM = N * (N - 1) / 2 };

static void complex_numbers(void) {
  double complex z = 1, table[2] = {0};
  float complex turn = 1;
#pragma acc parallel loop reduction(+ : z, table) reduction(* : turn)
  for (int i = 0; i <= N; i++) {
    z += i + I;
    table[i % 2] += I;
    turn *= I;
  }
  CHECK(z == 1 + SUM + N + (N + 1) * I && turn == I && table[1] == N / 2 * I);
}

struct stats {
  int n;
  double sum;
  long bins[2];
  int *counts;
};

static void members(struct stats *p) {
  int counts[3] = {0};
  struct stats s = {N, 1, {0}, counts};
#pragma acc parallel loop reduction(+ : s.sum, s.bins, s.counts[1 : 2])
  for (int i = 0; i < s.n; i++)
    s.sum += i, s.bins[i % 2]++, s.counts[1 + i % 2]++;
  CHECK(s.sum == SUM + 1 && s.bins[1] == N / 2 && counts[2] == N / 2);
  CHECK(s.counts == counts && counts[0] == 0);
#pragma acc parallel loop reduction(max : p->sum)
  for (int i = 0; i < p->n; i++)
    p->sum = i > p->sum ? i : p->sum;
  CHECK(p->sum == N - 1);
#pragma acc parallel reduction(+ : s.sum) num_gangs(3)
  s.sum += s.n;
  CHECK(s.sum == SUM + 1 + 3 * N);
}

static void composites(void) {
  struct {
    int count;
    struct {
      double sum;
      short bins[2];
    } inner;
  } s = {1};
#pragma acc parallel loop reduction(+ : s)
  for (int i = 0; i < N / 10; i++)
#pragma acc loop reduction(+ : s)
    for (int j = 10 * i; j < 10 * i + 10; j++)
      s.count++, s.inner.sum += j, s.inner.bins[j % 2]++;
  CHECK(s.count == N + 1 && s.inner.sum == SUM && s.inner.bins[1] == N / 2);
}

static void tables(int m) {
  int grid[2][3] = {{1}}, varying[2][m];
  for (int i = 0; i < 2 * m; i++)
    varying[i / m][i % m] = 0;
#pragma acc parallel loop reduction(+ : grid, varying)
  for (int i = 0; i < 6 * N; i++)
    grid[i % 2][i % 3]++, varying[i % 2][i % m]++;
  CHECK(grid[0][0] == N + 1 && grid[1][2] == N && varying[1][2] == N);
}

#pragma acc routine seq
static void note(int *stats, int x) {
  stats[x % 2] += x;
  stats[2] = x > stats[2] ? x : stats[2];
}

static int global[4];

static void parts(int *p, int two) {
  int a[6] = {0, 0, 0, 0, 0, 3}, grid[2][4] = {0};
#pragma acc parallel loop reduction(+ : a[0], a[1])
  for (int i = 0; i < N; i++)
    a[0] += i, a[i % 2] += a[5];
  CHECK(a[0] == SUM + 3 * N / 2 && a[1] == 3 * N / 2);
#pragma acc parallel loop reduction(+ : p[ : two])                             \
    reduction(max : p[two + 1 : 2])
  for (int i = 0; i < N; i++) {
    p[i % 2]++;
    p[3 + i % 2] = i > p[3 + i % 2] ? i : p[3 + i % 2];
  }
  CHECK(p[0] == N / 2 && p[1] == N / 2 && !p[2] && p[3] == N - 2 &&
        p[4] == N - 1);
#pragma acc parallel loop reduction(+ : p[0])
  for (int i = 0; i < N; i++)
    ++*p;
  CHECK(p[0] == N / 2 + N);
#pragma acc parallel loop copy(p[ : 5]) reduction(+ : p[ : two])
  for (int i = 0; i < N; i++)
    p[i % 2] += p[3 + i % 2] % 2;
  CHECK(p[0] == N / 2 + N && p[1] == N);
  int c[4] = {0, 0, 2, 3};
#pragma acc parallel loop reduction(+ : c[0 : 2])
  for (int i = 0; i < N / 10; i++)
#pragma acc loop reduction(+ : c[0 : 2])
    for (int j = 0; j < 10; j++)
      c[j % 2] += c[2 + j % 2];
#pragma acc parallel num_gangs(2) reduction(+ : c[0 : 1]) firstprivate(c[2 : 1])
  c[0] += ++c[2] + c[3];
  CHECK(c[0] == N + 12 && c[1] == 3 * N / 2 && c[2] == 2);
#pragma acc parallel loop reduction(+ : global[0 : 2])                         \
    reduction(max : global[2])
  for (int i = 0; i < N; i++)
    note(global, i);
  CHECK(global[0] + global[1] == SUM && global[2] == N - 1);
#pragma acc parallel loop reduction(+ : grid[0 : 2][0 : 2])                    \
    reduction(| : grid[0 : 2][2 : 2])
  for (int i = 0; i < N; i++)
    grid[i % 2][i / 2 % 2]++, grid[i % 2][2 + i / 2 % 2] |= 1 << i % 8;
  CHECK(grid[1][1] == N / 4 && grid[0][2] == 0x11 && grid[1][3] == 0x88);

  int w[6] = {0, 0, 5, 6, 0, 0};
#pragma acc parallel copy(a, w) num_gangs(4) firstprivate(two)
#pragma acc loop gang private(w[0 : 2], w[4 : 2])                              \
    reduction(+ : a[2 : 1], a[3 : 2])
  for (int i = 0; i < N; i++) {
    w[i % 2] = i, w[4 + i % 2] = 1;
    a[2] += w[i % 2];
    a[3 + i % 2] += w[4 + i % 2] * w[two + i % 2];
  }
  CHECK(a[2] == SUM && a[3] == 5 * N / 2 && a[4] == 3 * N && w[0] + w[5] == 0);
}

static void private_rows(int **work, int m) {
  int sum = 0;
#pragma acc parallel loop private(work[1 : 2][1 : m]) reduction(+ : sum)
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < 2 * m; j++)
      work[1 + j / m][1 + j % m] = i + j;
    sum += work[2][m] - work[1][1] + work[1][2];
  }
  CHECK(sum == SUM + 2 * m * N);
}

static _Thread_local int mine = 2, row[2];

static void thread_locals(void) {
#pragma acc parallel loop reduction(+ : row)
  for (int i = 0; i < N; i++)
    row[i % 2] += mine;
#pragma acc serial copy(mine)
  mine += row[1];
  CHECK(row[0] == N && mine == N + 2);
}

struct tally {
  int count;
};

static void spellings(struct tally *p) {
#pragma acc parallel loop reduction(+ : p->count) num_gangs(4)
  for (int i = 0; i < N; i++)
    p->count++, (*p).count++, p[0].count++;
  CHECK(p->count == 3 * N);
}

int main(void) {
  int p[5] = {0};
  complex_numbers();
  members(&(struct stats){N});
  composites();
  tables(3);
  parts(p, 2);
  private_rows(NULL, 3);
  thread_locals();
  spellings(&(struct tally){0});
}
