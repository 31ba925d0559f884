// Private copies, reductions and atomics, with C's types.
// RUN: %self-check
#include "Inputs/check.h"
#include <assert.h>
#include <complex.h>
#include <math.h>
#include <stdbool.h>

enum { N = 300 };

static void copies(int n) {
  double *scratch = calloc(n + 2, sizeof *scratch), sums[N], small[2] = {1, 2};
  struct {
    char tag;
    double weight;
  } record = {1, 0.5};
  int seed = 7;
  scratch[2] = 4;
#pragma acc parallel loop gang private(scratch[2 : n], small) copyout(sums)
  for (int i = 0; i < N; i++) {
    double sum = small[0] = i;
#pragma acc loop vector
    for (int j = 2; j < n + 2; j++)
      scratch[j] = i + j;
#pragma acc loop vector reduction(+ : sum)
    for (int j = 2; j < n + 2; j++)
      sum += scratch[j] * 2;
    sums[i] = sum - small[0];
  }
  CHECK(sums[10] == 2 * 10 * n + (n + 3) * n && scratch[2] == 4);
#pragma acc data copy(seed)
#pragma acc parallel num_gangs(2) firstprivate(scratch[2 : 1], record, seed)   \
    firstprivate(small)
  {
    seed++, scratch[2]++, record.tag++, small[1]++;
#pragma acc loop
    for (int i = 0; i < N; i++)
      sums[i] = seed + scratch[2] + record.tag + record.weight + small[1];
  }
  CHECK(sums[N - 1] == 18.5 && seed == 7 && scratch[2] == 4 && small[1] == 2);
}

int range[2] = {1000, -1000};

static void reductions(void) {
  unsigned most = 1, least = -1u;
  signed char lowest = 100;
  bool any = false, all = true;
  float truth = 2;
  long pair[2] = {1, 1}, *bins = calloc(8, sizeof *bins);
#pragma acc parallel loop reduction(max : most, range[1], pair[1])             \
    reduction(min : least, lowest, range[0]) reduction(+ : any, pair[0])       \
        reduction(& : all) reduction(&& : truth) reduction(+ : bins[3 : 4])
  for (int i = 0; i < N; i++) {
    unsigned u = i * 10000000u + 5;
    most = u > most ? u : most;
    least = u < least ? u : least;
    lowest = i % 50 - 20 < lowest ? i % 50 - 20 : lowest;
    any += i > 3, all &= i < N, truth = truth && i + 0.5;
    range[0] = i < range[0] ? i : range[0];
    range[1] = i > range[1] ? i : range[1];
    pair[0] += 2, pair[1] = i > pair[1] ? i : pair[1];
    bins[3 + i % 4]++;
  }
  CHECK(most == 2990000005u && least == 5 && lowest == -20);
  CHECK(*(char *)&any == 1 && *(char *)&all == 1 && truth == 1);
  CHECK(range[0] == 0 && range[1] == N - 1);
  CHECK(pair[0] == 2 * N + 1 && pair[1] == N - 1);
  CHECK(bins[3] == N / 4 && bins[6] == N / 4 && !bins[2] && !bins[7]);
}

static void atomics(void) {
  unsigned halved = 1u << 31, divided = -1u;
  int next = 0, seen[N] = {0}, flipped = 3, swapped = -1;
  unsigned char wraps = 0;
  long swaps = 0;
  double sum = 0;
#pragma acc parallel loop copy(halved, divided, next, flipped, swapped, wraps) \
    copy(sum) reduction(+ : swaps)
  for (int i = 0; i < N; i++) {
    int ticket, old;
#pragma acc atomic capture
    ticket = next++;
#pragma acc atomic write
    seen[ticket] = 1;
#pragma acc atomic
    flipped = 10 - flipped;
#pragma acc atomic update
    wraps += 2;
#pragma acc atomic
    sum += i * 0.5;
#pragma acc atomic capture
    {
      old = swapped;
      swapped = i;
    }
    swaps += old;
    if (i < 2) {
#pragma acc atomic
      halved >>= 1;
#pragma acc atomic
      divided /= 2;
    }
  }
  for (int i = 0; i < N; i++)
    CHECK(seen[i]);
  CHECK(halved == 1u << 29 && divided == -1u / 4 && flipped == 3);
  CHECK(wraps == 2 * N % 256 && sum == N * (N - 1) / 4);
  CHECK(swaps + swapped == N * (N - 1) / 2 - 1);
}

static double formula(double x) {
  double complex z = (x + I) * (2 - x * I) / (1 + I);
  return sqrt(x) + powf(x, 2) + erf(x) + fmod(x, 3) + cabs(z) + abs(-2);
}

static void library(void) {
  double values[N];
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    assert(i < N);
    values[i] = formula(i);
  }
  for (volatile int i = 0; i < N; i++)
    CHECK(fabs(values[i] / formula(i) - 1) < 1e-6);
}

int main(void) {
  copies(9);
  reductions();
  atomics();
  library();
}
