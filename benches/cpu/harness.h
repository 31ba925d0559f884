// What the kernels share: a program repeats its work while `again()` is true,
// and then checks it.

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 8 };
static double best = INFINITY;

static bool again(void) {
  static int round;
  static struct timespec start;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (round > 0)
    best = fmin(best, (now.tv_sec - start.tv_sec) +
                          1e-9 * (now.tv_nsec - start.tv_nsec));
  clock_gettime(CLOCK_MONOTONIC, &start);
  return ++round <= ROUNDS;
}

// Prints the seconds of the fastest round, and returns the exit status.
static int finish(bool is_right) {
  if (!is_right) {
    fputs("wrong result\n", stderr);
    return 1;
  }
  printf("%.9f\n", best);
  return 0;
}
