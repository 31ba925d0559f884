! What the adapter states of memory, loops and calls.
! RUN: acc-flang -w -O2 --emit-acc=core %s -o - | FileCheck %s

! Subscripts come last dimension first, with their ranges. A plain `do` says that it is one.
! CHECK-LABEL: llvm.func @plain_
! CHECK-DAG: assume {{.*}}name = "a", origin = "unique", type = "real32"}, acclower.ranges = {{\[}}[], [0, 4]]
! CHECK-DAG: assume {{.*}}name = "t", origin = "parameter"
! CHECK-DAG: assume {{.*}}name = "g", origin = "unique", symbol = "shared_"
! CHECK-DAG: assume {{.*}}name = "p", origin = "pointer", strided
! CHECK-DAG: acclower.no_directive
! CHECK-NOT: "unknown"
subroutine plain(a, t, n)
  integer :: n, i
  real :: a(0:4, n), g(100)
  real, target :: t(n)
  real, pointer, save :: p(:)
  common /shared/ g
  !$acc kernels
  do i = 1, n
    a(2, i) = t(i) + g(i) + p(i)
  end do
  !$acc end kernels
end subroutine

! A component's number is a subscript. The subscripts before a pointer only choose it.
! CHECK-LABEL: llvm.func @records_
! CHECK-DAG: assume {{.*}}: !llvm.ptr, i64, i64, i64)] {{.*}}name = "q", origin = "unique"
! CHECK-DAG: assume {{.*}}name = "q", origin = "pointer", {{.*}}acclower.selectors = 1
! CHECK-NOT: "unknown"
! CHECK-NOT: acclower.no_directive
subroutine records(n)
  type cell
    real :: x(10)
    real, allocatable :: own(:)
    real, pointer :: other(:)
  end type
  type(cell) :: q(50)
  integer :: n, i
  !$acc parallel loop auto
  do i = 1, n
    q(i)%x(3) = q(i)%own(i) + q(i)%other(i)
  end do
end subroutine

! Two names for one memory share their storage.
! CHECK-LABEL: llvm.func @names_
! CHECK-DAG: assume {{.*}}name = "a", origin = "unique", storage = "[[WHOLE:[^"]*]]"
! CHECK-DAG: assume {{.*}}name = "column", origin = "unique", storage = "[[WHOLE]]"
! CHECK-DAG: assume {{.*}}name = "x", {{.*}}storage = "associated storage"
! CHECK-DAG: assume {{.*}}name = "y", {{.*}}storage = "associated storage"
subroutine names(a)
  real :: a(9, 9), x(9), y(9)
  integer :: i
  equivalence (x(2), y)
  associate (column => a(:, 2))
    !$acc parallel loop
    do i = 1, 9
      column(i) = a(i, 1) + x(i) + y(i)
    end do
  end associate
end subroutine

! A section is passed in a descriptor, which belongs to the iteration.
! CHECK-LABEL: llvm.func @calls_
! CHECK: acc.loop
! CHECK: llvm.alloca {{.*}} !llvm.struct<(ptr, i64
! CHECK: assume {{.*}}acclower.indirect, {{.*}}name = "a"
! CHECK: llvm.func @norm_{{.*}}acclower.effects = {reads_globals, writes = array<i32>}
subroutine calls(a, b)
  interface
    pure real function norm(v)
      !$acc routine seq
      real, intent(in) :: v(:)
    end function
  end interface
  real :: a(:, :), b(:)
  integer :: i
  !$acc parallel loop
  do i = 1, size(b)
    b(i) = norm(a(i, :))
  end do
end subroutine
