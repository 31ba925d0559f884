// A local that has no value until a routine gives it one is each iteration's
// own, also in a loop that holds other loops.
// RUN: acc-clang -O2 -Minfo -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: %self-check

#pragma acc routine seq
static void halve(int x, int *half) { *half = x / 2; }

int main(void) {
  static int sums[4000];
  int half;
#pragma acc kernels
  // CHECK: implicit private(half)
#pragma acc loop independent
  for (int i = 0; i < 4000; i++) {
    halve(i, &half);
#pragma acc loop seq
    for (int k = 0; k < 100; k++)
      sums[i] += half;
  }
  for (int i = 0; i < 4000; i++)
    if (sums[i] != i / 2 * 100)
      return 1;
  return 0;
}
