! Particles whose arrays and parameters are members of a derived type.
module swarms
  use harness
  implicit none
  type swarm
    integer :: count
    real(dp) :: step, drag
    real(dp), allocatable :: position(:), velocity(:), force(:)
  end type
contains
  subroutine advance(s)
    type(swarm) :: s
    integer :: i
    !$acc parallel loop
    !$omp parallel do simd
    do i = 1, s%count
      s%velocity(i) = s%drag * s%velocity(i) + s%step * s%force(i)
      s%position(i) = s%position(i) + s%step * s%velocity(i)
    end do
  end subroutine
end module

use swarms
implicit none
integer, parameter :: n = 50000, steps = 500
type(swarm) :: s
integer :: i
s%count = n
s%step = 0.25_dp
s%drag = 0.5_dp
s%force = [(real(i, dp), i = 1, n)]
! At this velocity, drag and force cancel.
s%velocity = s%force / 2
s%position = 0 * s%force
do while (again())
  do i = 1, steps
    call advance(s)
  end do
end do
call finish(all(s%position == rounds * steps * s%force / 8))
end
