! After `kernels`, and under a `copy` clause, a loop's index has the value of the serial program.
! RUN: %self-check
program indices
  implicit none
  integer :: a(10, 6), i, j, round

  i = -1
  j = -1
  !$acc kernels
  do j = 1, 6
    do i = 1, 10, 4
      a(i, j) = i
    end do
  end do
  !$acc end kernels
  if (i /= 13 .or. j /= 7) error stop 'kernels'

  do round = 0, 2
    if (round > 0) then
      if (i /= round) error stop 'the next time round'
    end if
    !$acc kernels
    do i = 1, round
      a(i, 1) = 0
    end do
    !$acc end kernels
  end do

  !$acc serial copy(j)
  do j = 6, 2, -1
    a(1, j) = j
  end do
  !$acc end serial
  if (j /= 1) error stop 'copy'

  call fill(i)
  if (i /= 11) error stop 'argument'

  !$acc data copy(a)
  !$acc kernels async(1)
  do i = 1, 10
    a(i, 3) = i
  end do
  !$acc end kernels
  call reuse(i)
  !$acc wait
  !$acc end data
  if (i /= 42) error stop 'reused before the wait'
contains
  subroutine reuse(k)
    integer, intent(out) :: k
    k = 42
  end subroutine

  subroutine fill(k)
    integer :: k
    !$acc kernels
    do k = 1, 10
      a(k, 2) = k
    end do
    !$acc end kernels
  end subroutine
end program
