! An array with private or reduced parts, used whole or by a section that spans them.
! RUN: %self-check
program array_parts_together
  implicit none
  integer, parameter :: n = 100, total = n * (n + 1) / 2
  integer :: numbers(8)
  call spanning_sections()
  call read_whole(numbers(8:1:-1), 2)
  call passed_whole()
  call written_rest()
  call absent_rest(3)
contains
  subroutine spanning_sections()
    integer :: i, s(6)
    s = 0
    !$acc parallel loop reduction(+:s(1), s(2), s(3:4))
    do i = 1, n
      s(:4) = s(:4) + [1, 2, 3, 4]
    end do
    if (any(s /= n * [1, 2, 3, 4, 0, 0])) error stop 'several parts'
    s = [0, 2, 3, 4, 5, 6]
    !$acc parallel loop reduction(+:s(1)) private(s(4))
    do i = 1, n
      s(4) = i
      s(1) = s(1) + sum(s(5:2:-1))
    end do
    if (any(s /= [total + 10 * n, 2, 3, 4, 5, 6])) error stop 'a part and the rest'
  end subroutine

  subroutine read_whole(w, k)
    integer :: w(0:), k, i, r(n)
    real(8), allocatable :: heap(:, :)
    w = 1
    !$acc parallel loop private(w(1:k))
    do i = 1, n
      w(1:k) = i
      r(i) = sum(w) + sum(2 * w) + sum(w(:))
    end do
    if (any(r /= [(4 * (2 * i + 6), i = 1, n)])) error stop 'assumed shape'
    allocate(heap(2:4, 2), source=1d0)
    !$acc parallel loop private(heap(:, 2))
    do i = 1, n
      heap(:, 2) = i
      r(i) = int(sum(heap))
    end do
    if (any(r /= [(3 * i + 3, i = 1, n)])) error stop 'allocatable'
  end subroutine

  subroutine passed_whole()
    integer :: i, s(4)
    s = [0, 0, 0, 2]
    !$acc parallel loop reduction(+:s(1)) reduction(max:s(2))
    do i = 1, n
      call tally(s, i)
    end do
    if (any(s /= [2 * total, n, 0, 2])) error stop 'passed in a loop'
    s = [0, 0, 0, 2]
    !$acc parallel num_gangs(3) reduction(+:s(1)) reduction(max:s(2))
    call tally(s, 5)
    !$acc end parallel
    if (any(s /= [30, 5, 0, 2])) error stop 'passed in a construct'
    s = [0, 0, 0, 2]
    !$acc parallel loop reduction(+:s(1)) reduction(max:s(2))
    do i = 1, n
      call tally(s(1), i)
    end do
    if (any(s /= [2 * total, n, 0, 2])) error stop 'passed by its first element'
  end subroutine

  subroutine tally(s, i)
    !$acc routine seq
    integer :: s(4), i
    s(1) = s(1) + i * s(4)
    s(2) = max(s(2), i)
  end subroutine

  subroutine written_rest()
    integer :: i, s(0:n)
    s = 0
    !$acc parallel loop reduction(+:s(0))
    do i = 1, n
      s(i) = i
      call double(s, i)
      s(i) = s(i) + 1
    end do
    if (s(0) /= total .or. any(s(1:) /= [(2 * i + 1, i = 1, n)])) error stop 'the rest is written'
  end subroutine

  subroutine double(s, i)
    !$acc routine seq
    integer :: s(0:), i
    s(0) = s(0) + s(i)
    s(i) = 2 * s(i)
  end subroutine

  subroutine absent_rest(m)
    integer :: m, i, s(1000), w(m), r(n)
    s = 2
    !$acc data copy(s(1:4))
    !$acc parallel loop reduction(+:s(1)) reduction(max:s(2))
    do i = 1, n
      call tally(s, i)
    end do
    !$acc end data
    if (s(1) /= 2 * total + 2 .or. s(2) /= n) error stop 'a data clause on a section'
    !$acc parallel loop private(w(1:m)) copyout(r) default(present)
    do i = 1, n
      w = i
      r(i) = sum(w)
    end do
    if (any(r /= [(m * i, i = 1, n)])) error stop 'a section that is the whole'
  end subroutine
end program
