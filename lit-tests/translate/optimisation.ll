; -O and --mcpu. The module's own target is kept.
; RUN: acc-translate %s | FileCheck %s --check-prefix=SCALAR
; RUN: acc-translate -O1 %s | FileCheck %s --check-prefix=SCALAR
; RUN: acc-translate -O2 %s | FileCheck %s --check-prefix=BASELINE
; RUN: acc-translate -O3 --mcpu=haswell %s | FileCheck %s --check-prefix=AVX
; RUN: acc-translate -O3 --mcpu=haswell --emit=asm %s | FileCheck %s --check-prefix=ASSEMBLY
; RUN: grep -v '^target' %s | acc-translate --mcpu=native | FileCheck %s --check-prefix=NATIVE

; SCALAR-NOT: x float>
; SCALAR: fadd float
; SCALAR-NOT: x float>
; BASELINE: fadd <4 x float>
; AVX: fadd <8 x float>
; AVX: "target-cpu"="haswell"
; ASSEMBLY: vaddps {{.*}}%ymm
; NATIVE: "target-cpu"="{{[^"]+}}" "target-features"="{{[-+]}}
; NATIVE-NOT: "native"

target triple = "x86_64-unknown-linux-gnu"

define void @increment(ptr %values) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %address = getelementptr inbounds float, ptr %values, i64 %i
  %old = load float, ptr %address
  %new = fadd float %old, 1.0
  store float %new, ptr %address
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 4096
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
