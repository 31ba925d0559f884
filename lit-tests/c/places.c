// What the adapter states of the memory that constructs and routines use.
// clang-format off
// RUN: acc-clang --emit-acc=core %s -o - | FileCheck %s

double grid[8];
void use(double *);

// CHECK-LABEL: @objects(
void objects(double *restrict fresh, double *given, double *moved) {
  double own[8], lent[8];
  use(lent), moved++;
  // CHECK-DAG: name = "own", origin = "unique"
  // CHECK-DAG: name = "lent", origin = "local"
  // CHECK-DAG: name = "fresh", origin = "local"
  // CHECK-DAG: name = "grid", origin = "static", symbol = "grid"
  // CHECK-DAG: name = "given", origin = "parameter"
  // CHECK-DAG: name = "moved", origin = "pointer"
#pragma acc kernels
  for (int i = 0; i < 8; i++)
    own[i] = lent[i] + fresh[i] + grid[i] + given[i] + moved[i];
  // CHECK: acclower.no_directive
}

// A row of variable length has subscripts. A product of the user's has none.
// CHECK-LABEL: @rows(
void rows(long n, long m, double a[n][n][m], double *b) {
#pragma acc kernels
  for (long i = 0; i < n; i++)
    // CHECK-NOT: : !llvm.ptr, i64{{.*}} name = "b"
    // CHECK: "acclower.place"({{.*}} : !llvm.ptr, i64)]{{.*}} name = "a"
    // CHECK: "acclower.place"({{.*}} : !llvm.ptr, i64, i64)]{{.*}} name = "a"
    a[i][1][2] = (b + i * m)[2];
}

// CHECK-LABEL: @routine(
#pragma acc routine vector
void routine(double *restrict to, double *from) {
  // CHECK-DAG: "acclower.place"(%arg0 {{.*}} name = "to", origin = "local"
  // CHECK-DAG: "acclower.place"(%arg1 {{.*}} name = "from", origin = "parameter"
#pragma acc loop
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++)
      to[8 * i + j] = from[j];
  // CHECK: acclower.no_directive
}
