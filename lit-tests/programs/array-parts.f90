! Private, firstprivate and reduction clauses on several parts of one array, beside its shared elements.
! RUN: %self-check
program array_parts
  implicit none
  integer, parameter :: n = 1000, total = n * (n + 1) / 2
  integer :: numbers(8)
  call elements()
  call sections(numbers(8:1:-1), 3)
  call on_construct()
  call shared_rest(1)
  call whole_uses()
  call private_parts()
contains
  subroutine elements()
    integer :: i, s(-1:2), counts(4, 2)
    s = 1
    !$acc parallel loop reduction(+:s(-1), s(1)) reduction(max:s(2))
    do i = 1, n
      s(-1) = s(-1) + i
      s(1) = s(1) + 1
      s(2) = max(s(2), i)
    end do
    if (any(s /= [total + 1, 1, n + 1, n])) error stop 'elements'
    counts = 0
    !$acc kernels loop reduction(+:counts(:, 1)) reduction(max:counts(:, 2))
    do i = 1, n
      counts(mod(i, 4) + 1, 1) = counts(mod(i, 4) + 1, 1) + 1
      counts(mod(i, 4) + 1, 2) = max(counts(mod(i, 4) + 1, 2), i)
    end do
    if (any(counts(:, 1) /= n / 4) .or. any(counts(:, 2) /= n - [0, 3, 2, 1])) error stop 'columns'
  end subroutine

  subroutine sections(s, m)
    integer :: s(0:), m, i, k
    integer, allocatable :: heap(:)
    s = 0
    allocate(heap(3:8), source=0)
    !$acc parallel loop reduction(+:s(0:m - 1), s(m:2 * m), heap(m), heap(m + 2:8))
    do i = 1, n
      do k = 0, 2 * m
        s(k) = s(k) + k
      end do
      heap(m) = heap(m) + 1
      heap(m + 2:8) = heap(m + 2:8) + 2
    end do
    if (any(s /= n * [0, 1, 2, 3, 4, 5, 6, 0])) error stop 'limits known at run time'
    if (any(heap /= n * [1, 0, 2, 2, 2, 2])) error stop 'allocatable'
  end subroutine

  subroutine on_construct()
    integer :: i, j, s(3)
    s = 5
    !$acc parallel reduction(+:s(1)) reduction(min:s(3))
    !$acc loop gang reduction(+:s(1)) reduction(min:s(3))
    do i = 1, n
      !$acc loop vector reduction(+:s(1)) reduction(min:s(3))
      do j = 1, 10
        s(1) = s(1) + 1
        s(3) = min(s(3), j - i)
      end do
    end do
    !$acc end parallel
    if (any(s /= [10 * n + 5, 5, 1 - n])) error stop 'nested'
  end subroutine

  subroutine shared_rest(k)
    integer :: k, i, a(0:n), b(n + 2)
    a = [(i, i = 0, n)]
    !$acc parallel loop reduction(+:a(k - 1))
    do i = 1, n
      a(k - 1) = a(k - 1) + a(i)
    end do
    if (a(0) /= total) error stop 'the rest is read'
    b = 3
    !$acc parallel loop reduction(+:b(1:2))
    do i = 1, n
      b(2) = b(2) + b(i + 2)
      b(i + 2) = i
    end do
    if (b(2) /= 3 * n + 3 .or. sum(b(3:)) /= total) error stop 'the rest is written'
    a = 2
    !$acc parallel num_gangs(3) reduction(+:a(0))
    a(0) = a(0) + a(7)
    !$acc end parallel
    if (a(0) /= 8) error stop 'on the construct'
  end subroutine

  subroutine whole_uses()
    integer :: i, s(2)
    s = 0
    !$acc parallel loop reduction(+:s(1)) reduction(max:s(2))
    do i = 1, n
      call tally(s, i)
    end do
    if (any(s /= [total, n])) error stop 'passed whole'
  end subroutine

  subroutine tally(s, i)
    !$acc routine seq
    integer :: s(2), i
    s(1) = s(1) + i
    s(2) = max(s(2), i)
  end subroutine

  subroutine private_parts()
    integer :: i, w(6), results(n)
    w = [1, 2, 3, 4, 5, 6]
    !$acc parallel loop firstprivate(w(1:2), w(4)) private(w(5)) reduction(+:w(6))
    do i = 1, n
      w(5) = i
      results(i) = w(1) + w(2) + w(3) + w(4) + w(5)
      w(6) = w(6) + w(5)
    end do
    if (any(results /= [(10 + i, i = 1, n)])) error stop 'firstprivate'
    if (any(w /= [1, 2, 3, 4, 5, 6 + total])) error stop 'the originals'
  end subroutine
end program
