! A loop that was meant to be parallel and is not says why, and gives the serial program's values.
! RUN: acc-flang -O2 %s -o %t 2>&1 | FileCheck %s --implicit-check-not=warning:
! RUN: %each-device %t
! RUN: %fails acc-flang -Werror -c %s -o %t.o | grep 'error: this loop runs in order'
! RUN: acc-flang -w -c %s -o %t.o 2>&1 | count 0
program warnings
  implicit none
  integer, parameter :: n = 50000
  integer, target :: a(n), b(n), grid(40, 40)
  integer, pointer :: p(:), q(:)
  integer :: i, j, running, calls, first

  running = 0
  ! CHECK: warnings.f90:[[@LINE+2]]:{{.*}} warning: this loop runs in order, because 'running' carries a value
  !$acc parallel loop copy(running)
  do i = 1, n
    running = running + 2
    a(i) = running
  end do
  if (a(n) /= 2 * n) error stop 'carried scalar'

  ! CHECK: warnings.f90:[[@LINE+2]]:{{.*}} warning: this loop runs in order, because {{.*}}'a'
  !$acc kernels loop
  do i = 2, n
    a(i) = a(i - 1) + 1
  end do
  if (a(n) /= n + 1) error stop 'recurrence'

  b = 1
  ! CHECK: warnings.f90:[[@LINE+2]]:{{.*}} warning: this loop runs in order, because {{.*}}'a'
  !$acc kernels loop
  do i = 1, n
    a(b(i)) = a(b(i)) + 1
  end do
  if (a(1) /= n + 2) error stop 'indirect subscript'

  p => a(2:)
  q => a(:n - 1)
  ! CHECK: warnings.f90:[[@LINE+2]]:{{.*}} warning: this loop runs in order, because {{.*}}'{{p|q}}'
  !$acc parallel loop auto copy(a)
  do i = 1, n - 1
    p(i) = q(i)
  end do
  if (a(n) /= n + 2) error stop 'pointers'

  calls = 0
  ! CHECK: warnings.f90:[[@LINE+2]]:{{.*}} warning: this loop runs in order, because 'calls' carries a value
  !$acc kernels loop
  do i = 1, n
    call count_call(calls)
  end do
  if (calls /= n) error stop 'impure call'

  !$acc parallel num_gangs(4)
  ! CHECK: warnings.f90:[[@LINE+2]]:{{.*}} warning: this loop runs in order, because it has no bounds
  !$acc loop gang
  do i = 1, n
    if (i > 10) exit
    b(i) = b(i) + 1
  end do
  !$acc end parallel
  if (sum(b) /= n + 10) error stop 'exit'

  ! CHECK: warnings.f90:[[@LINE+2]]:{{.*}} warning: this loop runs in order, because {{.*}}'grid'
  !$acc kernels
  do j = 1, 40
    do i = 1, 40
      grid(i, b(j)) = j
    end do
  end do
  !$acc end kernels
  if (grid(7, 2) /= 10) error stop 'only the inner loop is proved'

  running = 0
  ! CHECK: warnings.f90:[[@LINE+2]]:{{.*}} warning: this loop runs in order, because 'running' carries a value
  !$acc parallel loop
  do j = 1, 40
    do i = 1, 40
      running = running + 1
      grid(i, j) = running
    end do
  end do
  if (grid(40, 40) /= 1600 .or. running /= 1600) error stop 'carried scalar with no clause'

  ! CHECK: warnings.f90:[[@LINE+2]]:{{.*}} warning: this loop runs in order, because 'first' carries a value
  !$acc kernels loop independent
  do i = 1, n
    if (i == 1) first = b(1)
    a(i) = first
  end do
  if (a(n) /= b(1)) error stop 'set by one iteration for all'

  !$acc parallel loop seq
  do i = 1, n
    ! CHECK: warnings.f90:[[@LINE+1]]:{{.*}} warning: 'calls' is firstprivate here
    calls = calls + i
  end do
  if (calls /= n) error stop 'a missing reduction'

  !$acc parallel loop gang
  do j = 1, 40
    ! CHECK: warnings.f90:[[@LINE+1]]:{{.*}} warning: 'j' is the index of an enclosing loop
    !$acc loop vector private(j)
    do i = 1, 40
      grid(i, j) = j
    end do
  end do
  if (sum(grid) /= 40 * 820) error stop 'enclosing index'
contains
  subroutine count_call(total)
    !$acc routine seq
    integer :: total
    total = mod(total + 1, 1000000)
  end subroutine
end program
