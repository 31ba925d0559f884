! Private strings, polymorphic variables, and records with allocatable components.
! RUN: %self-check
program private_objects
  implicit none
  type grid
    integer :: scale = 2
    integer, allocatable :: w(:, :), unused(:)
  end type
  type levels
    type(grid) :: fixed(2)
    type(grid), allocatable :: more(:)
  end type
  type base
    integer :: first = 1
  end type
  type, extends(base) :: child
    integer :: rest(3) = 5
  end type
  integer, parameter :: n = 50
  integer :: a(n), expected(n), i
  character(5) :: word = 'abcde'
  type(child) :: c
  expected = [(i, i = 1, n)]
  call strings(word)
  call records()
  call polymorphic(c)
contains
  subroutine strings(given)
    character(*) :: given
    character(4) :: fixed, several(2)
    character(:), allocatable :: deferred
    integer :: i
    fixed = 'wxyz'
    deferred = 'xyz'
    !$acc parallel loop private(fixed, several, deferred)
    do i = 1, n
      fixed = achar(i)
      several(2) = fixed
      deferred(2:2) = several(2)(1:1)
      a(i) = iachar(deferred(2:2)) + len(deferred)
    end do
    if (any(a /= expected + 3) .or. fixed /= 'wxyz' .or. deferred /= 'xyz') error stop 'private strings'
    !$acc parallel loop gang firstprivate(given, fixed)
    do i = 1, n
      given(1:1) = achar(i)
      a(i) = iachar(given(1:1)) + iachar(given(5:5)) - iachar(fixed(1:1)) + len(given)
    end do
    if (any(a /= expected - 13) .or. given /= 'abcde') error stop 'firstprivate strings'
  end subroutine

  integer function weighed(g)
    !$acc routine seq
    type(grid) :: g
    weighed = g%scale * g%w(0, 2) + merge(1000, 0, allocated(g%unused))
  end function

  subroutine records()
    type(grid) :: g
    type(levels) :: all
    integer :: i
    allocate (g%w(0:2, 2), source=7)
    !$acc parallel loop private(g)
    do i = 1, n
      g%w = i
      g%scale = size(g%w)
      a(i) = weighed(g)
    end do
    if (any(a /= 6 * expected) .or. any(g%w /= 7) .or. g%scale /= 2) error stop 'private record'

    all%fixed(2) = g
    all%more = [g, g]
    all%more(2)%w(1, 1) = 100
    !$acc parallel loop gang firstprivate(all) num_gangs(3) async
    do i = 1, n
      all%fixed(2)%w(0, 2) = i
      all%more(2)%w(0, 2) = i
      a(i) = weighed(all%fixed(2)) + weighed(all%more(2)) + all%more(2)%w(1, 1)
    end do
    !$acc wait
    if (any(a /= 4 * expected + 100)) error stop 'firstprivate records within records'
    if (all%fixed(2)%w(0, 2) /= 7 .or. all%more(2)%w(0, 2) /= 7) error stop 'their originals'
  end subroutine

  subroutine polymorphic(x)
    class(base) :: x
    class(base), allocatable :: many(:)
    integer :: i
    allocate (child :: many(3))
    many(3)%first = 10
    !$acc parallel loop gang private(x) firstprivate(many)
    do i = 1, n
      x%first = i
      many(2)%first = x%first
      a(i) = many(2)%first + many(3)%first
    end do
    if (any(a /= expected + 10) .or. x%first /= 1 .or. many(2)%first /= 1) error stop 'polymorphic'
  end subroutine
end program
