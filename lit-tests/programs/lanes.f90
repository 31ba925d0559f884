! What the lanes of a gang do with its own variables. None of these loops gets a warning.
! RUN: %self-check
! RUN: mkdir -p %t.modules && acc-flang -Werror -Minfo -J %t.modules -c %s -o %t.o 2>&1 | FileCheck %s
module columns
  implicit none
contains
  ! `scale` is set before each use, though not on every path.
  subroutine partly_set(n, mode, a)
    !$acc routine vector
    integer :: n, mode, a(n), i, scale
    !$acc loop vector
    do i = 1, n
      if (mode == 1) then
        scale = 2 * a(i)
      else if (mode == 2) then
        scale = 3 * a(i)
      end if
      a(i) = scale
    end do
  end subroutine

  ! Only the vector loop uses `history`, which holds values from one run of it to the next.
  subroutine remembered(a)
    !$acc routine vector
    integer :: a(200), history(200), i, round
    do round = 1, 3
      !$acc loop vector
      do i = 201 - 60 * round, 200
        if (i <= 260 - 60 * round) history(i) = 0
        history(i) = history(i) + i
        a(i) = history(i)
      end do
    end do
  end subroutine
end module

program lanes
  use columns
  implicit none
  integer, parameter :: n = 200, m = 7
  integer :: a(n, m), found(m), i, j, mode
  mode = 1 + command_argument_count()
  a = 1
  ! CHECK: [[@LINE+2]]: loop gang but not vector, because a routine that it calls has the lanes
  !$acc parallel loop
  do j = 1, m
    call partly_set(n, mode, a(:, j))
  end do
  if (any(a /= 2)) error stop 'partly set'

  !$acc parallel loop gang
  do j = 1, m
    call remembered(a(:, j))
  end do
  if (any(a(21:, m) /= [((i + 39) / 60 * i, i = 21, n)])) error stop 'remembered'
  call kept_scalar()
  call sums_of_each_gang()
  call array_of_each_gang()
  call allocated_reduction()
contains
  subroutine kept_scalar()
    integer :: at
    !$acc parallel loop gang private(at)
    do j = 1, m
      at = 0
      !$acc loop vector
      do i = 1, n
        if (i == 20 * j) at = i
      end do
      found(j) = at
    end do
    if (any(found /= [(20 * j, j = 1, m)])) error stop 'kept scalar'
    ! The last value is the one that it started with.
    !$acc parallel loop gang private(at)
    do j = 1, m
      at = j
      !$acc loop vector
      do i = 1, n
        if (i < 150) at = j * (150 - i)
      end do
      found(j) = at
    end do
    if (any(found /= [(j, j = 1, m)])) error stop 'last value'
  end subroutine

  ! The lanes can share a gang's sum, but not its histogram.
  subroutine sums_of_each_gang()
    integer :: total, own, counts(0:3), bins(0:3), k
    total = 0
    !$acc parallel num_gangs(3) private(own) copy(total)
    own = 0
    ! CHECK: [[@LINE+2]]: loop gang vector
    !$acc loop gang
    do i = 1, 1000
      own = own + i
    end do
    !$acc atomic
    total = total + own
    !$acc end parallel
    counts = 0
    !$acc parallel num_gangs(3) private(bins) copy(counts)
    bins = 0
    ! CHECK: [[@LINE+2]]: loop gang but not vector, because a gang's iterations may write the same part of 'bins'
    !$acc loop gang
    do i = 1, 1000
      bins(mod(i, 4)) = bins(mod(i, 4)) + 1
    end do
    !$acc loop seq
    do k = 0, 3
      !$acc atomic
      counts(k) = counts(k) + bins(k)
    end do
    !$acc end parallel
    if (total /= 500500 .or. any(counts /= 250)) error stop 'sums of each gang'
  end subroutine

  subroutine array_of_each_gang()
    integer :: total, w(n)
    total = 0
    !$acc parallel num_gangs(2) private(w) reduction(+:total)
    w = 0
    ! CHECK: [[@LINE+2]]: loop gang vector
    !$acc loop gang vector
    do i = 1, n
      w(i) = i
    end do
    total = total + sum(w)
    !$acc end parallel
    if (total /= n * (n + 1) / 2) error stop 'array of each gang'
  end subroutine

  subroutine allocated_reduction()
    integer, allocatable :: bins(:)
    allocate(bins(0:4), source=1)
    ! CHECK: [[@LINE+2]]: loop gang vector
    !$acc parallel loop gang vector reduction(+:bins)
    do i = 1, 1000
      bins(mod(i, 5)) = bins(mod(i, 5)) + 1
    end do
    !$acc parallel num_gangs(2) reduction(+:bins)
    !$acc loop gang vector reduction(+:bins)
    do i = 1, 1000
      bins(mod(i, 5)) = bins(mod(i, 5)) + 1
    end do
    !$acc end parallel
    if (any(bins /= 401)) error stop 'allocated reduction'
  end subroutine
end program
