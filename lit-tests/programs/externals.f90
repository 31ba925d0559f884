! `routine(name)` applies to a procedure that has no interface.
! RUN: %self-check
program externals
  use openacc
  implicit none
  integer :: a(10), i
  external :: mark, spread_over_gangs, never_called
  !$acc routine(mark) seq bind(mark_on_device)
  !$acc routine(spread_over_gangs) gang
  !$acc routine(never_called) vector

  !$acc parallel loop
  do i = 1, 10
    call mark(a(i))
  end do
  if (any(a /= merge(1, 2, acc_get_device_type() == acc_device_host))) error stop 'bind'
  a = 0
  !$acc parallel num_gangs(3)
  call spread_over_gangs(a)
  !$acc end parallel
  if (any(a /= 1)) error stop 'a level'
end program

subroutine mark(x)
  integer :: x
  x = 1
end subroutine

subroutine mark_on_device(x)
  !$acc routine seq
  integer :: x
  x = 2
end subroutine

subroutine spread_over_gangs(a)
  !$acc routine gang
  integer :: a(10)
  !$acc loop gang vector
  do i = 1, 10
    a(i) = a(i) + 1
  end do
end subroutine
