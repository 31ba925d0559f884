! The levels that each loop gets, and the kernels that a construct becomes.
! RUN: acc-flang -O2 -Werror --emit-acc=core %s -o %t.mlir
! RUN: mlir-opt %t.mlir -o /dev/null
! RUN: acc-opt --acc-prepare %t.mlir | grep -E 'llvm.func|acc.(parallel|loop)' | FileCheck %s

! The outermost parallel loop goes to the gangs, and the innermost to the vector lanes.
! CHECK-LABEL: @unspecified_
! CHECK-NEXT: acc.parallel
! CHECK-NEXT: acc.loop combined(parallel) gang private
! CHECK-NEXT: acc.loop private
! CHECK-NEXT: acc.loop vector private
subroutine unspecified(a)
  real :: a(9, 9, 9)
  !$acc parallel loop
  do k = 1, 9
    !$acc loop
    do j = 1, 9
      !$acc loop
      do i = 1, 9
        a(i, j, k) = 0
      end do
    end do
  end do
end

! A serial construct has one gang, and its loops run in order.
! CHECK-LABEL: @serial_
! CHECK-NEXT: acc.parallel num_gangs
! CHECK-NEXT: acc.loop combined(serial) private
subroutine serial(a)
  real :: a(9)
  !$acc serial loop gang vector
  do i = 2, 9
    a(i) = a(i - 1)
  end do
end

! A plain loop in `parallel` is never shared out.
! CHECK-LABEL: @redundant_
! CHECK-NEXT: acc.parallel num_gangs
! CHECK-NEXT: acc.loop private
subroutine redundant(a)
  real :: a(9)
  !$acc parallel
  do i = 1, 9
    a(i) = 0
  end do
  !$acc end parallel
end

! Each proved loop is a kernel. The recurrence between them has one gang.
! CHECK-LABEL: @sequence_
! CHECK-NEXT: acc.parallel {
! CHECK-NEXT: acc.loop gang vector
! CHECK-NEXT: acc.parallel num_gangs
! CHECK-NEXT: acc.loop private
! CHECK-NEXT: acc.parallel reduction
! CHECK-NEXT: acc.loop gang vector {{.*}}reduction
subroutine sequence(a, total)
  real :: a(99)
  !$acc kernels
  do i = 1, 99
    a(i) = i
  end do
  !$acc loop seq
  do i = 2, 99
    a(i) = a(i) + a(i - 1)
  end do
  do i = 1, 99
    total = total + a(i)
  end do
  !$acc end kernels
end

! CHECK-LABEL: @array_syntax_
! CHECK-NEXT: acc.parallel {
! CHECK-NEXT: acc.loop gang
subroutine array_syntax(a, b)
  real :: a(99, 99), b(99, 99)
  !$acc kernels
  a = 2 * b
  !$acc end kernels
end

! A body with `cycle`, `select case`, `do while` and an inner `exit` keeps its bounds.
! CHECK-LABEL: @branches_
! CHECK-NEXT: acc.parallel
! CHECK-NEXT: acc.loop combined(parallel) gang {{.*}}control(
subroutine branches(a)
  integer :: a(99)
  !$acc parallel loop
  do i = 1, 99
    if (a(i) < 0) cycle
    select case (a(i))
    case (1)
      do while (.true.)
        a(i) = 2 * a(i)
        if (a(i) > 9) exit
      end do
    end select
  end do
end

! Devices whose clauses differ each get a kernel.
! CHECK-LABEL: @by_device_
! CHECK-DAG: acc.loop combined(parallel) gang vector
! CHECK-DAG: acc.loop combined(parallel) private
subroutine by_device(a)
  real :: a(99)
  !$acc parallel loop device_type(host) seq
  do i = 1, 99
    a(i) = 0
  end do
end
