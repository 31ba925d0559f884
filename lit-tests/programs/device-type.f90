! The device that a program runs on chooses among its device_type clauses.
! RUN: %self-check
program device_types
  use openacc
  implicit none
  integer :: gangs, expected, a(40, 3), i, j

  select case (acc_get_device_type())
  case (acc_device_host)
    expected = 2
  case (acc_device_multicore)
    expected = 3
  case (acc_device_nvidia)
    expected = 5
  case default
    expected = 4
  end select
  gangs = 0
  !$acc parallel reduction(+:gangs) num_gangs(9) device_type(host) num_gangs(2) &
  !$acc device_type(multicore) num_gangs(3) device_type(nvidia) num_gangs(5) device_type(*) num_gangs(4)
  gangs = gangs + 1
  !$acc end parallel
  if (gangs /= expected) error stop 'num_gangs'

  ! Only an AMD GPU was promised that the inner loop is independent.
  a = 1
  !$acc parallel loop device_type(radeon) collapse(2)
  do j = 1, 3
    do i = 2, 40
      a(i, j) = a(i - 1, j) + 1
    end do
  end do
  if (any(a(40, :) /= 40)) error stop 'collapse'

  !$acc parallel loop device_type(multicore) worker device_type(nvidia) gang vector async
  do i = 1, 40
    a(i, 1) = -i
  end do
  !$acc wait
  if (a(40, 1) /= -40) error stop 'clauses with no argument'

  !$acc init
  !$acc set device_type(host)
  if (acc_get_device_type() /= acc_device_host) error stop 'set'
  !$acc shutdown
end program
