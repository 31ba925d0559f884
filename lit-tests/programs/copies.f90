! Loops that copy an array. On CPUs a parallel one is a memcpy, unless its order matters.
! RUN: %self-check
! RUN: acc-flang -O2 -S -emit-llvm %s -o - | FileCheck %s
module copies
  implicit none
contains
  ! CHECK-LABEL: define {{.*}}Pcopy.acc.kernel
  ! CHECK-NOT: define
  ! CHECK: call void @llvm.memcpy
  subroutine copy(to, from)
    integer, pointer :: to(:, :), from(:, :)
    integer :: i, j
    !$acc parallel loop collapse(2)
    do j = 1, size(to, 2)
      do i = 1, size(to, 1)
        to(i, j) = from(i, j)
      end do
    end do
  end subroutine

  subroutine copy_in_order(to, from)
    integer, pointer :: to(:, :), from(:, :)
    integer :: i, j
    !$acc parallel loop gang
    do j = 1, size(to, 2)
      !$acc loop seq
      do i = 1, size(to, 1)
        to(i, j) = from(i, j)
      end do
    end do
  end subroutine
end module

use copies
implicit none
integer, parameter :: n = 301
integer, target :: a(n, n), b(n, n)
integer :: first(n, n), i
integer, pointer :: p(:, :), q(:, :)
first = reshape([(i, i = 1, n * n)], [n, n])
a = first; b = 0
!$acc data copy(a, b)
p => b; q => a
call copy(p, q)
call copy(q, q)
!$acc update self(a, b)
if (any(a /= first) .or. any(b /= first)) error stop 'whole arrays'
p => b(1:n - 1:2, :); q => b(2:n:2, :)
call copy(p, q)
p => a(2:, :); q => a(:n - 1, :)
call copy_in_order(p, q)
!$acc end data
if (any(b(1:n - 1:2, :) /= first(2:n:2, :)) .or. any(b(2:n:2, :) /= first(2:n:2, :))) error stop 'interleaved'
if (any(a /= spread(first(1, :), 1, n))) error stop 'in order'
end
