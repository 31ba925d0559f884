! Every form of loop visits each of its iterations exactly once.
! RUN: %self-check
program loops
  implicit none
  integer :: n
  do n = 0, 41, 41
    call levels(n, 7)
    call collapsed(n, 3, 5)
    call collapsed(2, n, 1)
  end do
  call steps(1, 100, 3)
  call steps(100, 1, -7)
  call steps(5, 4, 1)
  call steps(4, 5, -1)
  call steps(9, 9, -2)
  call near_overflow()
  call gang_counts()
  call gang_dimensions()
contains
  subroutine levels(n, m)
    integer, intent(in) :: n, m
    integer :: a(m, m, n), i, j, k
    a = 0
    !$acc parallel loop gang num_workers(4) vector_length(32)
    do k = 1, n
      !$acc loop worker
      do j = 1, m
        !$acc loop vector
        do i = 1, m
          a(i, j, k) = a(i, j, k) + 1
        end do
      end do
    end do
    !$acc parallel
    !$acc loop seq
    do k = 1, n
      !$acc loop
      do j = 1, m
        do i = 1, m
          a(i, j, k) = a(i, j, k) + 1
        end do
      end do
    end do
    !$acc end parallel
    !$acc parallel loop vector
    do k = 1, n
      a(:, :, k) = a(:, :, k) + 1
    end do
    !$acc serial loop gang
    do k = 1, n
      a(:, :, k) = a(:, :, k) + 1
    end do
    !$acc parallel loop tile(2, *)
    do k = 1, n
      do j = 1, m
        a(:, j, k) = a(:, j, k) + 1
      end do
    end do
    if (any(a /= 5)) error stop 'levels'
  end subroutine

  subroutine collapsed(l, m, n)
    integer, intent(in) :: l, m, n
    integer :: a(l, 0:m - 1, 2 * n), i, j, k
    a = 0
    !$acc parallel loop collapse(3) num_gangs(7)
    do k = 2 * n, 1, -2
      do j = 0, m - 1
        do i = 1, l
          a(i, j, k) = a(i, j, k) + i + 100 * j + 10000 * k
        end do
      end do
    end do
    !$acc parallel num_gangs(7)
    !$acc loop gang collapse(3)
    do k = 1, 2 * n, 2
      do j = m - 1, 0, -1
        do i = l, 1, -1
          a(i, j, k) = a(i, j, k) + i + 100 * j + 10000 * k
        end do
      end do
    end do
    !$acc end parallel
    do concurrent (i = 1:l, j = 0:m - 1, k = 1:2 * n)
      if (a(i, j, k) /= i + 100 * j + 10000 * k) error stop 'collapse'
    end do
  end subroutine

  subroutine steps(first, last, step)
    integer, intent(in) :: first, last, step
    integer :: a(100), expected(100), i
    a = 0
    expected = 0
    expected(first:last:step) = 1
    !$acc parallel num_gangs(3)
    !$acc loop
    do i = first, last, step
      a(i) = a(i) + 1
    end do
    !$acc end parallel
    if (any(a /= expected)) error stop 'steps'
  end subroutine

  subroutine near_overflow()
    integer :: i, trips
    integer(8) :: k, total
    trips = 0
    !$acc parallel loop reduction(+:trips)
    do i = -huge(i), huge(i), 2**20
      trips = trips + 1
    end do
    if (trips /= 4096) error stop 'whole range'
    total = 0
    !$acc parallel loop reduction(+:total)
    do k = huge(k) - 9, huge(k)
      total = total + (huge(k) - k)
    end do
    if (total /= 45) error stop 'last index is the largest'
  end subroutine

  ! Code outside a gang loop runs once in each gang.
  subroutine gang_counts()
    integer :: runs, i, a(10)
    runs = 0
    !$acc parallel num_gangs(13) reduction(+:runs)
    runs = runs + 1
    !$acc end parallel
    if (runs /= 13) error stop 'num_gangs'
    a = 0
    !$acc parallel
    do i = 1, 10
      a(i) = a(i) + 1
    end do
    !$acc end parallel
    if (any(a /= 1)) error stop 'one gang by default'
  end subroutine

  subroutine gang_dimensions()
    integer :: a(10, 9), i, j
    a = 0
    !$acc parallel num_gangs(3, 2)
    !$acc loop gang(dim:2)
    do j = 1, 9
      !$acc loop gang(dim:1)
      do i = 1, 10
        a(i, j) = a(i, j) + 1
      end do
    end do
    !$acc end parallel
    if (any(a /= 1)) error stop 'gang(dim:)'
  end subroutine
end program
