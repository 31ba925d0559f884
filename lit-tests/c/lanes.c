// A loop whose lanes would hand on a value in their gang's own scalar runs in
// order on every device, with a warning.
// RUN: rm -rf %t.dir
// RUN: acc-clang -w -O2 %gpus=%t.dir %s -o %t
// RUN: %each-device %t && %each-gpu %t.dir %t
// RUN: acc-clang -c %s -o %t.o 2>%t.log
// RUN: FileCheck %s --implicit-check-not=warning: <%t.log
enum { N = 300, M = 5 };

#pragma acc routine vector
static void running_sum(int *row) {
  int sum = 0;
// CHECK-DAG: .c:[[@LINE+1]]:{{.*}}warning: {{.*}}'sum' carries
#pragma acc loop vector
  for (int i = 0; i < N; i++) {
    sum += row[i];
    row[i] = sum;
  }
}

void clear(int *row) {
// CHECK-DAG: .c:[[@LINE+1]]:{{.*}}warning: {{.*}}on a GPU, {{.*}}no 'routine'
#pragma acc loop vector
  for (int i = 0; i < N; i++)
    row[i] = 0;
}

int main(void) {
  int a[M][N], b[M][N], t, count;
#pragma acc parallel loop gang private(t) copyout(a, b)
  for (int j = 0; j < M; j++) {
    t = j;
// CHECK-DAG: .c:[[@LINE+1]]:{{.*}}warning: {{.*}}carries a value
#pragma acc loop vector
    for (int i = 0; i < N; i++) {
      t = t + 2;
      a[j][i] = t;
    }
// CHECK-DAG: .c:[[@LINE+1]]:{{.*}}warning: {{.*}}carries a value
#pragma acc loop worker
    for (int k = 0; k < 3; k++) {
      t = t + 1;
#pragma acc loop vector
      for (int i = 0; i < N / 3; i++)
        b[j][N / 3 * k + i] = t;
    }
  }
#pragma acc parallel loop gang copy(b)
  for (int j = 0; j < M; j++)
    running_sum(b[j]);
  for (int j = 0; j < M; j++) {
    for (int i = 0; i < N; i++)
      if (a[j][i] != j + 2 * (i + 1))
        return 1;
    if (b[j][N - 1] != N * (j + 2 * N + 2))
      return 2;
  }

  // A gang may count its own iterations, so the lanes go in silence.
  count = 0;
#pragma acc parallel num_gangs(1) firstprivate(count) copy(a)
#pragma acc loop gang
  for (int i = 0; i < N; i++)
    a[0][i] = count++;
  for (int i = 0; i < N; i++)
    if (a[0][i] != i)
      return 3;
}
