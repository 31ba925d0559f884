! Data that a construct only reads by its own name, and writes by another.
! RUN: %self-check
module state
  implicit none
  integer, parameter :: n = 100
  integer :: grid(2 * n), level
  integer, allocatable :: linked(:)
  !$acc declare link(linked)
  type record
    integer :: other(n), cells(2 * n)
  end type
  type(record) :: whole
  type view
    integer, pointer :: half(:)
  end type
contains
  subroutine put(i, x)
    !$acc routine seq
    integer, intent(in) :: i, x
    grid(n + i) = x
  end subroutine

  subroutine put_elsewhere(i, x)
    !$acc routine seq
    integer, intent(in) :: i, x
    linked(n + i) = x
    whole%cells(n + i) = x
    whole%other(i) = x
  end subroutine

  subroutine raise()
    !$acc routine seq
    level = level + 1
  end subroutine

  subroutine copy_up(from, to)
    integer, target :: from(2 * n), to(*)
    integer :: i
    !$acc parallel loop
    do i = 1, n
      to(i) = from(i) + 5
    end do
  end subroutine

  ! Both may be one constant, which must not be written.
  subroutine add(x, y, total)
    integer :: x(n), y(:), z(n), total, i
    !$acc parallel loop copyin(y)
    do i = 1, n
      z(i) = x(i) + y(i)
    end do
    total = sum(z)
  end subroutine
end module

program names
  use state
  implicit none
  integer, parameter :: ones(n) = 1
  integer, target :: a(2 * n)
  integer, pointer :: upper(:)
  type(view) :: v
  integer :: long(2 * n), tail(n), i
  equivalence (long(n + 1), tail)

  a = 1
  upper => a(n + 1:)
  !$acc parallel loop
  do i = 1, n
    upper(i) = a(i) + 1
  end do
  if (sum(a) /= 3 * n) error stop 'pointer'
  !$acc parallel loop present(upper)
  do i = 1, n
    upper(i) = a(i) + 2
  end do
  if (sum(a) /= 4 * n) error stop 'present pointer'
  v%half => upper
  !$acc kernels copyin(v%half)
  v%half(:) = a(:n) + 3
  !$acc end kernels
  if (sum(a) /= 5 * n) error stop 'component'
  call copy_up(a, a(n + 1))
  if (sum(a) /= 7 * n) error stop 'assumed size'

  long = 1
  !$acc parallel loop create(tail)
  do i = 1, n
    tail(i) = long(i) + 1
  end do
  if (sum(long) /= 3 * n) error stop 'equivalence'

  call add(ones, ones, i)
  if (i /= 2 * n) error stop 'constant'

  grid = 1
  !$acc parallel loop
  do i = 1, n
    call put(i, grid(i) + 1)
  end do
  if (sum(grid) /= 3 * n) error stop 'module array'
  allocate (linked(2 * n), source=1)
  whole = record(0, 1)
  !$acc parallel loop
  do i = 1, n
    call put_elsewhere(i, linked(i) + whole%cells(i))
  end do
  if (sum(linked) /= 3 * n) error stop 'linked allocatable'
  if (sum(whole%cells) /= 3 * n .or. sum(whole%other) /= 2 * n) error stop 'component'
  level = 1
  !$acc kernels
  a(1) = level
  call raise()
  !$acc end kernels
  if (a(1) /= 1 .or. level /= 2) error stop 'module scalar'
  call in_common()
end program

subroutine set_slot(i, x)
  !$acc routine seq
  integer :: i, x, first(100), second(100)
  common /halves/ first, second
  second(i) = x
end subroutine

subroutine in_common()
  integer :: both(200), i
  common /halves/ both
  both = 1
  !$acc parallel loop
  do i = 1, 100
    call set_slot(i, both(i) + 1)
  end do
  if (sum(both) /= 300) error stop 'common block'
end subroutine
