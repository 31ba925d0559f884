// clang-format off
// libNVVM's reader is older than our LLVM. It gets renamed intrinsics under the names that it
// knows, and no debug information.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for flags in -O0 '-O2 -g'; do \
// RUN:   clang -x cuda --offload-arch=sm_100 --cuda-feature=+ptx86 --offload-device-only -nogpuinc \
// RUN:     -nogpulib -w $flags -emit-llvm -c %s -o in.bc && \
// RUN:   acc-translate in.bc --libnvvm -O2 --emit=asm -o out.ptx && \
// RUN:   ptxas --gpu-name sm_100 out.ptx -o out.cubin && FileCheck %s < out.ptx || exit; \
// RUN: done

extern "C" __attribute__((global)) void k(volatile int *n, volatile float *x, volatile double *y) {
  // CHECK: {{bar(rier)?}}.sync{{(.aligned)?}} 0;
  __syncthreads();
  // CHECK: {{bar(rier)?}}.sync{{(.aligned)?}} {{3|%r[0-9]+}};
  __nvvm_bar_sync(3);
  // CHECK: barrier.sync {{4|%r[0-9]+}};
  __nvvm_barrier_sync(4);
  // CHECK: barrier.sync {{5|%r[0-9]+}}, {{64|%r[0-9]+}};
  __nvvm_barrier_sync_cnt(5, 64);
  // CHECK: .red.popc
  *n = __nvvm_bar0_popc(*n);
  // CHECK: .red.and
  *n = __nvvm_bar0_and(*n);
  // CHECK: .red.or
  *n = __nvvm_bar0_or(*n);

  // CHECK: abs.f32
  *x = __nvvm_fabs_f(*x);
  // CHECK: abs.ftz.f32
  *x = __nvvm_fabs_ftz_f(*x);
  // CHECK: abs.f64
  *y = __nvvm_fabs_d(*y);
  // CHECK: ex2.approx.f32
  *x = __nvvm_ex2_approx_f(*x);
  // CHECK: ex2.approx.ftz.f32
  *x = __nvvm_ex2_approx_ftz_f(*x);
  // CHECK: setp.nan.f32
  *x = __builtin_fmaximum_numf(__builtin_canonicalizef(*x), *x);
}
