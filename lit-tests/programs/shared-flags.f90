! A shared scalar that one iteration sets through a routine keeps that value, whatever the others do.
! RUN: %self-check
module checks
  implicit none
  integer :: last_code
  !$acc declare create(last_code)
contains
  subroutine check(x, status)
    !$acc routine seq
    integer :: x, status
    if (x < 0) status = -x
  end subroutine

  subroutine check_all_kinds(x, seen, z)
    !$acc routine seq
    integer :: x
    logical(1) :: seen
    complex(8) :: z
    if (x < 0) seen = .true.
    if (x < 0) z = cmplx(0, x, 8)
  end subroutine

  subroutine look(x, status, y)
    !$acc routine seq
    integer :: x, status, y
    if (x < 0) y = status
  end subroutine

  subroutine classify(x, class)
    !$acc routine seq
    integer :: x, class
    if (x < 0) then
      class = 1
    else
      class = 0
    end if
  end subroutine

  integer function code()
    !$acc routine seq
    code = last_code
  end function
end module

program flags
  use checks
  implicit none
  integer, parameter :: n = 40000
  integer :: a(n), b(n), i, round, status, place
  logical(1) :: seen
  complex(8) :: z

  do round = 0, 5
    place = 1 + round * (n - 1) / 5
    a = 1
    a(place) = -7

    status = 0
    seen = .false.
    z = 0
    !$acc kernels loop independent
    do i = 1, n
      call check(a(i), status)
      call check_all_kinds(a(i), seen, z)
    end do
    if (status /= 7 .or. .not. seen .or. z /= (0, -7)) error stop 'kernels'

    status = 0
    !$acc data copy(status)
    !$acc parallel loop gang num_gangs(16)
    do i = 1, n
      call check(a(i), status)
    end do
    !$acc end data
    if (status /= 7) error stop 'enclosing clause'

    status = 0
    !$acc parallel loop copy(status) num_gangs(16)
    do i = 1, n
      if (a(i) < 0) status = 3
      call look(a(i), status, b(i))
    end do
    if (status /= 3 .or. b(place) /= 3) error stop 'set directly, and lent'

    ! As scratch space it ends with the last value, even if that is the first again.
    status = 0
    !$acc kernels loop independent
    do i = 1, n
      call classify(a(n + 1 - i), status)
      b(i) = status
    end do
    if (sum(b) /= 1 .or. status /= merge(1, 0, place == 1)) error stop 'scratch'

    !$acc parallel loop
    do i = 1, n
      if (a(i) < 0) then
        last_code = i
        b(i) = code()
      end if
    end do
    if (b(place) /= place) error stop 'a routine reads the global'
  end do
end program
