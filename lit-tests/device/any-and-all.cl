// LLVM's back end alone makes invalid SPIR-V of these.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: clang -target spir64 -O1 -emit-llvm -c %s -o in.bc
// RUN: acc-translate in.bc --emit=obj -o out.spv
// RUN: %run-opencl out.spv k out:8 i:3 | grep -x 'out:8 = 1 0 0 1 0 1 1 0'

kernel void k(global float *out, int n) {
  int4 v = (int4)(1, 2, n, 0);
  out[0] = any(v > 2);
  out[1] = any(v);
  out[2] = all(v > 0);
  out[3] = all(v >= 0);
  out[4] = any(n);
  out[5] = all((char)-n);
  out[6] = any((long3)(0, 1, -n));
  out[7] = all((short2)(n, -n));
}
