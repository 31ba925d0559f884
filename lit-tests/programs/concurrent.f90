! `do concurrent` in a construct keeps its mask, its locality and the scope of its indices.
! RUN: %self-check
module concurrent_routines
contains
  subroutine clear_above(a, n, limit)
    !$acc routine vector
    integer :: n, limit, a(n)
    !$acc loop vector
    do concurrent (i = 1:n, a(i) > limit)
      a(i) = 0
    end do
  end subroutine
end module

program concurrent
  use concurrent_routines
  implicit none
  call masks()
  call indices()
  call locality(7)
  call branches()
contains
  subroutine masks()
    integer :: a(10), b(10), c(10, 10), d(10, 3), i, j
    a = [(i, i = 1, 10)]
    b = a
    c = 1
    d = spread(a, 2, 3)
    !$acc kernels
    do concurrent (i = 1:10, a(i) > 5)
      a(i) = 0
    end do
    !$acc end kernels
    if (sum(a) /= 15) error stop 'mask in kernels'
    !$acc parallel loop
    do concurrent (i = 10:1:-1, b(i) > 5)
      b(i) = 0
    end do
    if (sum(b) /= 15) error stop 'mask under a directive'
    !$acc parallel loop
    do j = 1, 10
      !dir$ ivdep
      do concurrent (i = 1:10, i /= j)
        c(i, j) = 0
      end do
    end do
    if (sum(c) /= 10) error stop 'mask in an inner loop'
    !$acc serial
    do concurrent (j = 1:10, i = 1:10, i < j)
      c(i, j) = 2
    end do
    !$acc end serial
    if (sum(c) /= 100) error stop 'mask of two indices'
    !$acc parallel loop gang
    do j = 1, 3
      call clear_above(d(:, j), 10, j)
    end do
    if (sum(d) /= 10) error stop 'mask in a routine'
  end subroutine

  subroutine indices()
    integer :: a(4, 5), i, seen
    integer(8) :: wide(3), big
    i = 3
    a = -1
    !$acc parallel loop copyout(a(:, 1:i))
    do concurrent (integer :: column = 1:3, i = 1:4)
      associate (element => a(i, column))
        element = i + 10 * column
      end associate
    end do
    if (sum(a(:, 1:3)) /= 270 .or. any(a(:, 4:) /= -1) .or. i /= 3) error stop 'declared indices'
    !$acc serial copy(i) copyout(seen)
    do concurrent (i = 1:4)
      a(i, 5) = i
    end do
    seen = i
    !$acc end serial
    if (seen /= 3 .or. i /= 3 .or. sum(a(:, 5)) /= 10) error stop 'the variable of the same name'
    !$acc kernels
    do concurrent (big = 2_8**40 + 1:2_8**40 + 3)
      wide(big - 2_8**40) = big
    end do
    !$acc end kernels
    if (wide(3) /= 2_8**40 + 3) error stop 'kind of an index'
  end subroutine

  subroutine locality(n)
    type counter
      integer :: count = 5
    end type
    integer :: n, a(20, 10), work(n), start(0:2), t, s, top, i, j
    integer, target :: table(3)
    integer, pointer :: chosen
    type(counter) :: fresh
    a = 1
    s = 1
    top = 0
    t = -1
    !$acc parallel loop
    do concurrent (j = 1:10, i = 1:20, i > 10) local(t) reduce(+:s) reduce(max:top) shared(a)
      t = 2 * a(i, j)
      s = s + t
      top = max(top, i * j)
    end do
    if (s /= 201 .or. top /= 200 .or. t /= -1) error stop 'local and reduce'

    s = 0
    !$acc kernels
    do concurrent (i = 1:20) local(work) reduce(+:s)
      work = i
      s = s + sum(work)
    end do
    !$acc end kernels
    if (s /= 210 * n) error stop 'local array'

    t = 100
    start = [1, 2, 3]
    fresh%count = 0
    !$acc parallel loop num_gangs(3)
    do concurrent (i = 1:20) local_init(t, start) local(fresh)
      t = t + i
      start(0) = start(0) + start(2)
      fresh%count = fresh%count + 1
      a(i, 1) = t + start(0) + fresh%count
    end do
    if (any(a(:, 1) /= [(110 + i, i = 1, 20)])) error stop 'values that each iteration starts with'
    if (t /= 100 .or. start(0) /= 1 .or. fresh%count /= 0) error stop 'originals'

    table = [7, 8, 9]
    chosen => table(1)
    !$acc parallel loop copyin(table)
    do concurrent (i = 1:20) local_init(chosen)
      if (mod(i, 2) == 0) chosen => table(3)
      a(i, 2) = chosen
    end do
    if (sum(a(:, 2)) /= 160 .or. chosen /= 7) error stop 'local_init of a pointer'
  end subroutine

  subroutine branches()
    integer :: a(6, 5), i, j, k
    a = 0
    !$acc parallel loop
    cells: do concurrent (j = 1:5, i = 1:6) local(k)
      do k = 1, 9
        if (k == j) exit
        if (k == i) cycle cells
      end do
      a(i, j) = k
    end do cells
    if (sum(a) /= 50) error stop 'cycle goes to the next pair of indices'
    !$acc kernels
    do concurrent (j = 1:5, i = 1:6)
      if (i > 2) goto 10
      a(i, j) = -1
10  end do
    !$acc end kernels
    if (count(a == -1) /= 10) error stop 'goto the end'
  end subroutine
end program
