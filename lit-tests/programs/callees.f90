! What a routine reaches by other ways than a plain argument: atomics, globals, its host's variables.
! RUN: %self-check
module counters
  implicit none
  integer :: table(8)
  !$acc declare create(table)
contains
  subroutine bump(counter)
    !$acc routine seq
    integer :: counter
    !$acc atomic
    counter = counter + 1
  end subroutine

  pure function reversed()
    !$acc routine seq
    integer :: reversed(8), i
    do i = 1, 8
      reversed(i) = table(9 - i)
    end do
  end function

  subroutine host(n, given, bounded, absent)
    integer :: n, given(:), bounded(0:n), fixed(100), factor, i
    integer, optional :: absent(:)
    integer, allocatable :: made(:)
    character(3) :: word
    allocate(made(2:n + 1), source=0)
    factor = 2
    word = 'abc'
    !$acc data copy(bounded, made) copyout(fixed)
    !$acc parallel loop num_gangs(3)
    do i = 1, n
      fixed(i) = i
      call first(i)
    end do
    call from_internal()
    !$acc end data
    if (any(bounded(1:) /= 2 * fixed + given + 3) .or. any(made /= 2)) error stop 'host association'
  contains
    subroutine first(i)
      !$acc routine seq
      integer :: i
      bounded(i) = factor * fixed(i) + given(i) + len_trim(word)
      if (present(absent)) bounded(i) = absent(i)
      call second(i)
    end subroutine

    subroutine second(i)
      !$acc routine seq
      integer :: i
      made(i + 1) = made(i + 1) + 1
    end subroutine

    subroutine from_internal()
      integer :: k
      !$acc parallel loop
      do k = 1, n
        call second(k)
      end do
    end subroutine
  end subroutine

  subroutine overlapping()
    integer :: a(2001), b(2000)
    equivalence (a(2), b(1))
    a = 0
    call inner()
    if (a(2001) /= 2000) error stop 'an equivalence of the host'
  contains
    subroutine inner()
      integer :: i
      !$acc parallel copy(a)
      !$acc loop auto
      do i = 1, 2000
        b(i) = a(i) + 1
      end do
      !$acc end parallel
    end subroutine
  end subroutine
end module

program callees
  use counters
  implicit none
  integer :: count, given(200), bounded(101), i

  count = 0
  !$acc data copy(count)
  !$acc parallel loop num_gangs(4)
  do i = 1, 5000
    call bump(count)
  end do
  !$acc end data
  !$acc kernels loop independent num_gangs(4)
  do i = 1, 5000
    call bump(count)
  end do
  if (count /= 10000) error stop 'atomics in a routine'

  table = [(i, i = 1, 8)]
  !$acc update device(table)
  !$acc serial
  table = reversed()
  !$acc end serial
  !$acc update self(table)
  if (any(table /= [(i, i = 8, 1, -1)])) error stop 'a function reads what is being assigned'

  given = [(i, i = 1, 200)]
  call host(100, given(::2), bounded)
  call overlapping()
end program
