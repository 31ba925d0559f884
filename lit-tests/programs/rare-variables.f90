! Clauses on components, common blocks, pointers, strings and the less usual kinds.
! RUN: %self-check
program rare_variables
  implicit none
  character(5) :: word = 'hello'
  call private_component()
  call private_common_block()
  call reduced_targets()
  call reduced_kinds()
  call strings(word, 3)
  if (word /= 'HELLO') error stop 'a string in data clauses'
contains
  subroutine private_component()
    type scratch
      integer :: w(0:3), k, t
    end type
    type(scratch) :: x
    integer :: a(1000), i
    x = scratch(-1, 3, 7)
    !$acc parallel loop private(x%w) firstprivate(x%t) num_gangs(4)
    do i = 1, 1000
      x%w = i
      a(i) = sum(x%w) + x%w(0) + x%k + x%t
    end do
    if (any(a /= [(5 * i + 10, i = 1, 1000)]) .or. any(x%w /= -1)) error stop 'component'
  end subroutine

  subroutine private_common_block()
    integer :: k, m(3), first, a(1000), i
    common /work/ k, m
    common /given/ first
    k = -1
    first = 2
    !$acc parallel loop private(/work/) firstprivate(/given/) num_gangs(4)
    do i = 1, 1000
      k = i
      m = k
      a(i) = sum(m) + first
    end do
    if (any(a /= [(3 * i + 2, i = 1, 1000)]) .or. k /= -1) error stop 'common block'
  end subroutine

  subroutine reduced_targets()
    integer, target :: all(6)
    integer, pointer :: one, every_other(:)
    integer, allocatable :: total
    integer :: i, k
    all = 1
    total = 1
    allocate(one, source=1)
    every_other => all(::2)
    !$acc parallel loop reduction(+:one, every_other, total) num_gangs(4)
    do i = 1, 100
      one = one + i
      every_other(2) = every_other(2) + 1
      total = total + 2
    end do
    if (one /= 5051 .or. total /= 201 .or. any(all /= [1, 1, 101, 1, 1, 1])) error stop 'targets'
    do k = 1, 2
      !$acc parallel loop reduction(+:all(k)) num_gangs(4)
      do i = 1, 100
        all(k) = all(k) + k
      end do
    end do
    if (any(all(1:3) /= [101, 201, 101])) error stop 'elements'
    deallocate(one)
  end subroutine

  subroutine reduced_kinds()
    complex(8) :: turns(3), z
    logical :: found(4)
    integer :: i
    turns = 1; z = 0; found = .false.
    !$acc parallel loop reduction(*:turns) reduction(.or.:found) copy(z) num_gangs(4)
    do i = 1, 1002
      turns(2) = turns(2) * (0, 1)
      found(3) = found(3) .or. i == 900
      ! No instruction is wide enough for this.
      !$acc atomic
      z = z + (1, 2)
    end do
    if (any(turns /= [1, -1, 1]) .or. any(found .neqv. [(i == 3, i = 1, 4)])) error stop 'arrays'
    if (z /= (1002, 2004)) error stop 'a wide atomic'
  end subroutine

  subroutine strings(text, n)
    integer :: n, i
    character(*) :: text
    character(n) :: marks
    !$acc enter data copyin(text)
    !$acc parallel loop present(text) copyout(marks)
    do i = 1, len(text)
      if (i <= n) marks(i:i) = text(i:i)
      text(i:i) = achar(iachar(text(i:i)) - 32)
    end do
    !$acc exit data copyout(text)
    if (marks /= 'hel') error stop 'a string of run-time length'
  end subroutine
end program
