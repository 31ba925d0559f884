// clang 14 passes images and samplers as plain pointers, here through helpers.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for level in 0 1; do clang-14 -target spir64 -cl-std=CL1.2 -O$level -emit-llvm -c %s \
// RUN:   -o O$level.bc || exit; done

// Without the adaptation, LLVM crashes or its SPIR-V is invalid, and acc-translate refuses.
// RUN: for level in 0 1; do \
// RUN:   acc-translate O$level.bc --device-passes=inline-kernels -o plain.ll || exit; \
// RUN:   if llc -O0 -filetype=obj plain.ll -o plain.spv && spirv-val plain.spv; then exit 1; fi; \
// RUN:   %fails acc-translate plain.ll --device-passes=lower-printf --emit=obj -o plain.spv \
// RUN:     | grep 'must be adapted' || exit; \
// RUN: done

// With it, the right pixels are read and written. Pixel (x, y) is 10 y + x, plus 100 a channel.
// RUN: clang-14 -target spir64 -O1 -emit-llvm -S %s -o text.ll
// RUN: for input in O0.bc O1.bc '-O2 O0.bc' text.ll; do \
// RUN:   acc-translate $input --offload-arch=spirv64 --emit=obj -o out.spv && \
// RUN:   %run-opencl out.spv both out:4 image sampler canvas | FileCheck %s || exit; \
// RUN: done
// CHECK: out:4 = 21 133 230 4
// CHECK: canvas = 0 100 200 300 32 132 232 332 2 102 202 302 3 103 203 303

// Debug information does not get in the way, though a kernel calls a kernel.
// RUN: clang-14 -target spir64 -O0 -g -emit-llvm -c %s -o debug.bc
// RUN: acc-translate debug.bc | FileCheck %s --check-prefix=TYPES
// RUN: acc-translate O0.bc | FileCheck %s --check-prefix=TYPES
// TYPES-DAG: define {{.*}} @fetch([[READ:target\("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0\)]] %0, target("spirv.Sampler") %1,
// TYPES-DAG: define {{.*}} @put(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1) %0,
// TYPES-DAG: declare {{.*}}target("spirv.Sampler") @__translate_sampler_initializer(i32)
// TYPES-DAG: alloca [[READ]]

#define HELPER __attribute__((noinline))

constant sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

HELPER float4 fetch(read_only image2d_t image, sampler_t sampler, int x, int y) {
  return read_imagef(image, sampler, (int2)(x, y));
}

HELPER float4 relay(read_only image2d_t image, sampler_t sampler, int x, int y) {
  return fetch(image, sampler, x, y);
}

HELPER int width(read_only image2d_t image) { return get_image_width(image); }

HELPER void put(write_only image2d_t image, int x, float4 colour) {
  write_imagef(image, (int2)(x, 0), colour);
}

kernel void gather(global float *out, read_only image2d_t image, sampler_t sampler) {
  out[0] = relay(image, sampler, 1, 2).x;
  out[1] = relay(image, sampler, 9, 3).y;
  out[2] = fetch(image, clamped, -5, 7).z;
  out[3] = width(image);
}

kernel void both(global float *out, read_only image2d_t image, sampler_t sampler, write_only image2d_t canvas) {
  gather(out, image, sampler);
  put(canvas, 1, relay(image, clamped, 2, 3));
}
