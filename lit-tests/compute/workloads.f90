! What a launch tells the runtime of its work, and which atomic additions a gang gathers.
! RUN: acc-flang -O1 --emit-acc=core %s -o %t.mlir
! RUN: acc-opt --acc-prepare --acc-outline %t.mlir | FileCheck %s
! RUN: acc-opt --acc-to-llvm %t.mlir | FileCheck %s --check-prefix=TALLY

! CHECK-LABEL: llvm.func @rectangle_(
! CHECK: "workload"(%{{.*}}, %{{.*}} : i64, i64)
! CHECK-NOT: acclower.uneven
subroutine rectangle(a, m, n)
  real :: a(m, n)
  !$acc parallel loop
  do j = 1, n
    do i = 1, m
      a(i, j) = erf(a(i, j))
    end do
  end do
end

! CHECK-LABEL: llvm.func @triangle_(
! CHECK: "workload"(%{{[0-9]+}} : i64)
! CHECK: acclower.uneven
subroutine triangle(a, n)
  real :: a(n, n)
  !$acc parallel loop
  do j = 1, n
    do i = 1, j
      a(i, j) = 0
    end do
  end do
end

! CHECK-LABEL: llvm.func @masked_(
! CHECK: acclower.uneven
subroutine masked(a, m, n)
  real :: a(m, n)
  !$acc parallel loop
  do j = 1, n
    if (a(1, j) > 0) a(:, j) = 0
  end do
end

! Each further gang would need a copy of the array.
! CHECK-LABEL: llvm.func @array_reduction_(
! CHECK-NOT: acclower.uneven
subroutine array_reduction(a, n)
  real :: a(n)
  !$acc parallel loop reduction(+:a)
  do j = 1, n
    do i = 1, j
      a(i) = a(i) + 1
    end do
  end do
end

! TALLY-LABEL: llvm.func internal @histogram_.acc.kernel
! TALLY: @__acclower_private_alloc
! TALLY: @__acclower_private_free
subroutine histogram(counts, bin, n)
  integer :: counts(100), bin(n)
  !$acc parallel loop
  do i = 1, n
    !$acc atomic
    counts(bin(i)) = counts(bin(i)) + 1
  end do
end
