! A name that is declared inside a construct hides the outer one, as anywhere else.
! RUN: %self-check
program scopes
  implicit none
  type base
  end type
  type, extends(base) :: child
    integer :: w(4) = 1
  end type
  type(child) :: c
  integer :: a(4), t, got, i
  a = 0
  t = 1
  !$acc data copy(a)
  block
    integer :: t
    t = 2
    got = t
  end block
  if (t /= 1 .or. got /= 2) error stop 'block in data'
  associate (t => got)
    t = 3
  end associate
  if (t /= 1 .or. got /= 3) error stop 'associate in data'
  i = -5
  do concurrent (i = 1:1)
    got = i
  end do
  if (i /= -5 .or. got /= 1) error stop 'do concurrent in data'
  if (sum([(i, i = 1, 3)]) /= 6 .or. i /= -5) error stop 'array constructor in data'
  block
    integer :: a(2)
    a = 7
    !$acc parallel loop copy(a)
    do i = 1, 2
      a(i) = a(i) + i
    end do
    if (sum(a) /= 17) error stop 'a clause on the inner array'
  end block

  !$acc parallel loop copy(t)
  do i = 1, 4
    block
      real :: t
      t = i / 2.
      associate (got => t)
        a(i) = nint(4 * got)
      end associate
    end block
  end do
  !$acc end data
  if (sum(a) /= 20 .or. t /= 1) error stop 'block in a compute construct'
  if (total(c) /= 8) error stop 'select type'
contains
  integer function total(x)
    class(base) :: x
    integer :: i
    total = 0
    !$acc data copy(a)
    select type (x)
    type is (child)
      total = sum(x%w)
      !$acc parallel loop reduction(+:total)
      do i = 1, 4
        total = total + x%w(i)
      end do
    end select
    !$acc end data
  end function
end program
