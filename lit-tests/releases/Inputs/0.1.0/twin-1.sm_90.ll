; ModuleID = 'LLVMDialectModule'
source_filename = "LLVMDialectModule"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

; Function Attrs: convergent
define ptx_kernel void @k929f47b6aec696e3_run_acc_kernel_12(ptr byval([9 x i64]) align 16 %0) #0 {
  %2 = load ptr, ptr %0, align 8
  %3 = getelementptr i8, ptr %0, i64 64
  %4 = load ptr, ptr %3, align 8
  %5 = getelementptr i8, ptr %2, i64 0
  %6 = load ptr, ptr %5, align 8, !invariant.load !2
  %7 = load i32, ptr %6, align 4, !tbaa !3
  %8 = add nsw i32 %7, 1
  store i32 %8, ptr %4, align 4, !tbaa !3, !alias.scope !7
  ret void
}

attributes #0 = { convergent "acclower-facts"="0 0" "target-cpu"="sm_90" "target-features"="+ptx78" }

!llvm.module.flags = !{!0, !1}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !{i32 1, !"wchar_size", i32 4}
!2 = !{}
!3 = !{!4, !4, i64 0}
!4 = !{!"int", !5, i64 0}
!5 = !{!"omnipotent char", !6, i64 0}
!6 = !{!"Simple C/C++ TBAA"}
!7 = !{!8}
!8 = distinct !{!8, !9}
!9 = distinct !{!9}
