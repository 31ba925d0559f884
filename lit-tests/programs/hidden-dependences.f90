! Dependences that a declaration or another name hides give the serial result.
! RUN: acc-flang -w -O2 %s -o %t
! RUN: %each-device %t
program hidden
  implicit none
  integer, parameter :: n = 100000
  integer :: a(n + 1), r(n), j
  integer, target :: x(n), w(2)
  integer, pointer :: p(:)

  a = 0
  !$acc data copy(a)
  call short_dummy(a)
  !$acc end data
  if (a(n + 1) /= n) error stop 1

  x = 1
  call element_and_array(x, x(n / 2))
  if (x(n / 2) /= 2 .or. x(n) /= 3) error stop 2

  p => w
  !$acc parallel loop copy(w)
  do j = 1, n
    w = j
    r(j) = w(1) + p(2)
  end do
  if (any(r /= [(2 * j, j = 1, n)])) error stop 3
  call kept_between_runs()
contains
  ! Only this loop uses `state`, but it is no scratch space.
  subroutine kept_between_runs()
    integer :: state(100), order(100), seen(100), step, i
    order = [(101 - i, i = 1, 100)]
    do step = 1, 3
      !$acc parallel loop
      do i = 1, 100
        if (step == 1) state(order(i)) = i
        state(order(i)) = state(order(i)) + 1
        seen(i) = state(order(i))
      end do
    end do
    if (any(seen /= [(i + 3, i = 1, 100)])) error stop 4
  end subroutine

  subroutine short_dummy(a)
    integer :: a(1, 1), i
    !$acc kernels
    do i = 1, n
      a(i + 1, 1) = a(i, 1) + 1
    end do
    !$acc end kernels
  end subroutine

  subroutine element_and_array(x, y)
    integer, target :: x(:), y
    integer :: i
    !$acc data copy(x)
    !$acc kernels
    do i = 1, n
      x(i) = y + 1
    end do
    !$acc end kernels
    !$acc end data
  end subroutine
end program
