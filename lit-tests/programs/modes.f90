! Code between a gang's loops runs once, and sees what their lanes did, as they see what it did.
! RUN: %self-check
module mode_routines
  implicit none
contains
  subroutine normalise(row, n)
    !$acc routine vector
    integer :: n, row(n), copy(n), top, i
    top = 0
    !$acc loop vector reduction(max:top)
    do i = 1, n
      copy(i) = row(n + 1 - i)
      top = max(top, row(i))
    end do
    copy(1) = copy(1) + top
    !$acc loop vector
    do i = 1, n
      row(i) = copy(i)
    end do
  end subroutine

  integer function with_automatic_array(n)
    !$acc routine seq
    integer, value :: n
    integer :: scratch(n), i
    scratch = [(i, i = 1, n)]
    with_automatic_array = sum(scratch(n:1:-2))
  end function
end module

program modes
  use mode_routines
  implicit none
  integer, parameter :: n = 300, m = 9
  integer :: a(n, m), totals(m), tickets(m), small(n), large(5000), bins(0:3), found, next, t, i, j

  a = 1; totals = 0; next = 0
  !$acc parallel loop gang private(small, large, bins, found, t) copy(next) vector_length(96)
  do j = 1, m
    totals(j) = totals(j) + 1
    found = 0
    bins = 0
    !$acc atomic capture
    next = next + 1
    t = next
    !$acc end atomic
    tickets(j) = t
    !$acc loop vector reduction(+:bins)
    do i = 1, n
      small(i) = i + totals(j)
      large(5001 - i) = j
      bins(mod(i, 4)) = bins(mod(i, 4)) + 1
      if (i == 7 * j) found = i
    end do
    if (found > 20) small(1) = -found
    !$acc loop worker
    do i = 1, n
      t = small(n + 1 - i) + large(4700 + i)
      a(i, j) = t + bins(1)
    end do
  end do
  if (any(totals /= 1) .or. sum(tickets) /= 45) error stop 'single mode'
  if (a(1, 2) /= n + 1 + 2 + 75 .or. a(n, 2) /= 2 + 2 + 75 .or. a(n, 9) /= -63 + 9 + 75) error stop 'sharing'

  ! Only the gangs were asked for, so each has the scratch array to itself.
  !$acc parallel private(small) num_gangs(2)
  small(2) = 5
  !$acc loop gang
  do j = 1, n
    small(1) = j
    a(j, 1) = small(1) * small(2)
  end do
  a(1, 2) = small(2)
  !$acc end parallel
  if (any(a(:, 1) /= [(5 * j, j = 1, n)])) error stop 'gang-private scratch'

  a = spread([(i, i = 1, n)], 2, m)
  !$acc parallel loop gang
  do j = 1, m
    call normalise(a(:, j), n)
  end do
  if (any(a(1, :) /= 2 * n) .or. any(a(2, :) /= n - 1)) error stop 'a vector routine'

  !$acc parallel loop
  do i = 1, n
    small(i) = with_automatic_array(mod(i, 40) + 1)
  end do
  if (small(3) /= 6 .or. small(39) /= 420) error stop 'automatic arrays'
end program
