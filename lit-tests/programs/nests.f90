! `collapse` and `tile` run every statement of a nest as often as Fortran says.
! RUN: %self-check
program nests
  implicit none
  call hints()
  call forced()
  call dependent_limits(6)
  call empty_outer_loop(command_argument_count())
contains
  subroutine hints()
    integer, parameter :: depth = 3
    integer :: a(4, 5, 6), i, j, k
    a = 0
    !dir$ unroll 2
    !$acc parallel loop collapse(depth)
    !dir$ ivdep
    do k = 1, 6
      !dir$ novector
      !dir$ unroll 2
      do j = 1, 5
        !$acc cache(a(1:4, j, k))
        continue
        !dir$ vector always
        do i = 1, 4
          a(i, j, k) = a(i, j, k) + 1
        end do
        !dir$ ivdep
      end do
    end do
    !$acc end parallel loop
    !$acc kernels loop tile(2, 2)
    do 20 k = 1, 6
      !dir$ ivdep
      do 10 j = 1, 5
        a(:, j, k) = a(:, j, k) + 1
10    continue
20  continue
    if (any(a /= 2)) error stop 'hints between loops'
  end subroutine

  subroutine forced()
    integer :: a(4, 5, 6), before(6), w(2), after(5, 6), t, total, i, j, k
    a = 0
    before = 0
    after = 0
    total = 0
    !$acc parallel loop collapse(force: 3) private(t, w) reduction(+:total)
    do k = 1, 6
      t = 100 * k
      before(k) = t
      do j = 1, 5
        do i = 1, 4
          w = [t, i]
          a(i, j, k) = w(1) + w(2)
          total = total + 1
        end do
        after(j, k) = j
      end do
    end do
    if (sum(a) /= 42300 .or. total /= 120) error stop 'collapse(force:)'
    if (sum(before) /= 2100 .or. sum(after) /= 90) error stop 'code around the inner loops'
  end subroutine

  subroutine dependent_limits(n)
    integer :: n, a(n, n), i, j
    a = 0
    !$acc parallel loop tile(2, 2)
    do j = 1, n
      do i = j, n
        a(i, j) = a(i, j) + 1
      end do
    end do
    if (sum(a) /= 21 .or. a(1, 2) /= 0) error stop 'a limit that is an outer index'
    !$acc kernels loop independent collapse(2)
    do j = 1, n
      do i = 1, n, j
        a(i, j) = a(i, j) + 1
      end do
    end do
    if (sum(a) /= 37) error stop 'a step that is an outer index'
    a = 0
    !$acc serial
    !$acc loop seq collapse(2)
    columns: do j = 1, n
      do i = 1, j
        if (i > 2) cycle columns
        if (j > 4) exit columns
        a(i, j) = 1
      end do
    end do columns
    !$acc end serial
    if (sum(a) /= 7) error stop 'branches to an outer loop of the nest'
  end subroutine

  subroutine empty_outer_loop(rows, width)
    integer :: rows, trips, i, j, k
    integer, optional :: width
    integer, allocatable :: widths(:)
    trips = 0
    !$acc parallel loop collapse(3) reduction(+:trips)
    do k = 1, 2
      do j = 1, rows
        do i = 1, 100 / rows + mod(7, rows)
          trips = trips + 1
        end do
      end do
    end do
    !$acc parallel loop tile(2, 2) reduction(+:trips)
    do j = rows, 1, -1
      do i = width, widths(1), rows
        trips = trips + 1
      end do
    end do
    if (trips /= 0) error stop 'the limits inside an empty loop'
  end subroutine
end program
