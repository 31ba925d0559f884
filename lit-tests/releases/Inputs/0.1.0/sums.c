int offset = 100;
#pragma acc declare copyin(offset)

// A later release compiles it.
#pragma acc routine seq
int newer_in_c(int i);

#pragma acc routine seq
int shifted(int i) { return i + offset; }

long weighted_sum(const int *a, int n) {
  int weights[2] = {1, 2};
  long sum = 0;
#pragma acc parallel loop copyin(a[0 : n]) firstprivate(weights)               \
    reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += weights[i % 2] * newer_in_c(a[i]);
  return sum;
}
