// One source with maths, printf and a kernel that calls a kernel, built for each target.
// RUN: rm -rf %t && mkdir %t && cd %t

// PTX is assembled, not run. Nothing of libdevice is left external or visible.
// RUN: for arch in sm_80 sm_90 sm_100; do for level in 0 3; do \
// RUN:   acc-translate %s --offload-arch=$arch -O$level --emit=asm -o out.ptx && \
// RUN:   ptxas --gpu-name $arch --warning-as-error out.ptx -o out.cubin && \
// RUN:   FileCheck %s --check-prefix=PTX -DARCH=$arch < out.ptx \
// RUN:     --implicit-check-not='{{\.(extern|visible|weak) .*__nv}}' || exit; \
// RUN: done; done
// RUN: for level in 0 3; do \
// RUN:   acc-translate %s --offload-arch=sm_100 -O$level --emit=asm --libnvvm -o nvvm.ptx && \
// RUN:   ptxas --gpu-name sm_100 nvvm.ptx -o out.cubin && grep 'NVIDIA NVVM Compiler' nvvm.ptx && \
// RUN:   FileCheck %s --check-prefix=PTX -DARCH=sm_100 < nvvm.ptx \
// RUN:     --implicit-check-not='{{\.(extern|visible|weak) .*__nv}}' || exit; \
// RUN: done
// PTX:     .target [[ARCH]]
// PTX-DAG: .extern .func {{.*}} vprintf
// PTX-DAG: .visible .entry inner(
// PTX-DAG: .visible .entry outer(

// AMD's code is linked, not run.
// RUN: for arch in gfx90a gfx942 gfx1100; do for level in 0 3; do \
// RUN:   acc-translate %s --offload-arch=$arch -O$level --emit=obj -o out.o && \
// RUN:   ld.lld -shared --no-undefined out.o -o out.hsaco && \
// RUN:   llvm-readelf --notes --dyn-syms out.hsaco \
// RUN:     | FileCheck %s --check-prefix=AMD -DARCH=$arch --implicit-check-not=__oc || exit; \
// RUN: done; done
// AMD-DAG: inner.kd
// AMD-DAG: outer.kd
// AMD-DAG: hidden_hostcall_buffer
// AMD-DAG: amdgcn-amd-amdhsa--[[ARCH]]

// RUN: acc-translate %s --offload-arch=spirv64 -O0 --emit=obj -o O0.spv
// RUN: acc-translate %s --offload-arch=spirv64 -O3 --emit=obj -o O3.spv
// RUN: %run-opencl O0.spv outer out:2 f:0.5 | FileCheck %s --check-prefixes=INNER,OUTER
// RUN: %run-opencl O3.spv outer out:2 f:0.5 | FileCheck %s --check-prefixes=INNER,OUTER
// RUN: %run-opencl O3.spv inner out:1 f:0.5 i:7 | FileCheck %s --check-prefix=INNER
// INNER: inner 7: sin 0.47943, pow 0.70710678, erf 0.52050, -5000000000
// OUTER: out:2 = 0.479426 1.61515

// The same bytes every time, and also by way of finished IR.
// RUN: for arch in sm_90 gfx90a spirv64; do \
// RUN:   acc-translate %s --offload-arch=$arch -O2 --emit=asm -o first.s && \
// RUN:   acc-translate %s --offload-arch=$arch -O2 --emit=asm | cmp - first.s && \
// RUN:   acc-translate %s --offload-arch=$arch --emit=bc | acc-translate --emit=asm -o again.s \
// RUN:   || exit; \
// RUN: done

llvm.mlir.global private constant @format("%s %d: sin %.5f, pow %.8f, erf %.5f, %lld\0A\00")
llvm.mlir.global private constant @name("inner\00")
llvm.func @printf(!llvm.ptr, ...) -> i32

llvm.func spir_kernelcc @inner(%out: !llvm.ptr<1>, %x: f32, %n: i32) {
  %sin = math.sin %x : f32
  %wide = arith.extf %x : f32 to f64
  %pow = math.powf %wide, %wide : f64
  %erf = math.erf %x : f32
  %long = arith.constant -5000000000 : i64
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %name = llvm.mlir.addressof @name : !llvm.ptr
  %count = llvm.call @printf(%format, %name, %n, %sin, %pow, %erf, %long)
    vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, !llvm.ptr, i32, f32, f64, f32, i64) -> i32
  llvm.store %sin, %out : f32, !llvm.ptr<1>
  llvm.return
}

llvm.func internal @helper(%out: !llvm.ptr<1>, %x: f32) {
  %seven = arith.constant 7 : i32
  llvm.call spir_kernelcc @inner(%out, %x, %seven) : (!llvm.ptr<1>, f32, i32) -> ()
  llvm.return
}

llvm.func spir_kernelcc @outer(%out: !llvm.ptr<1>, %x: f32) {
  %one = arith.constant 1 : i32
  %local = llvm.alloca %one x f32 : (i32) -> !llvm.ptr
  llvm.call @helper(%out, %x) : (!llvm.ptr<1>, f32) -> ()
  %sin = llvm.load %out : !llvm.ptr<1> -> f32
  llvm.store %sin, %local : f32, !llvm.ptr
  %again = llvm.load %local : !llvm.ptr -> f32
  %exp = math.exp %again : f32
  %second = llvm.getelementptr %out[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, f32
  llvm.store %exp, %second : f32, !llvm.ptr<1>
  llvm.return
}
