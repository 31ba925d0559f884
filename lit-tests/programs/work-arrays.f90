! An array that each iteration overwrites before it reads is private, and keeps the last iteration's values.
! RUN: %self-check
! RUN: acc-flang -O2 -Minfo -J %t.dir -c %s -o %t.o 2>&1 | FileCheck %s
module columns
  integer, parameter :: n = 3000
  integer :: r(n), shared(2, 5)
contains
  subroutine in_routine(m, first, sums)
    !$acc routine vector
    integer :: m, first, sums(m), i, k, w(4)
    ! CHECK: [[@LINE+3]]: loop vector
    ! CHECK: implicit private(w)
    !$acc loop vector
    do i = 1, m
      do k = 1, 4
        w(k) = first + i - 1
      end do
      sums(i) = w(1 + mod(i, 4))
    end do
  end subroutine

  subroutine automatic(m)
    integer :: m, i, k, w(0:m)
    ! CHECK: [[@LINE+3]]: loop gang
    ! CHECK: implicit private(w)
    !$acc parallel loop
    do i = 1, n
      w(0) = i
      do k = 1, m
        w(k) = w(k - 1) + 1
      end do
      r(i) = 0
      do k = m, 0, -1
        r(i) = r(i) + w(k)
      end do
    end do
    if (any(r /= [((m + 1) * i + m * (m + 1) / 2, i = 1, n)])) error stop 1
  end subroutine

  subroutine counted(m, counts)
    integer :: m, i, j, k, w(m, m)
    integer, allocatable :: counts(:)
    ! CHECK: [[@LINE+3]]: loop gang
    ! CHECK: implicit private(w, counts)
    !$acc parallel loop
    do i = 1, n
      w = i
      counts(:) = 0
      do j = 1, m
        do k = 1, m
          counts(1 + mod(i, 3)) = counts(1 + mod(i, 3)) + w(k, j)
        end do
      end do
      r(i) = sum(counts)
    end do
    if (any(r /= [(m * m * i, i = 1, n)]) .or. counts(1) /= m * m * n) error stop 6
  end subroutine

  subroutine fill(w, m, value)
    !$acc routine seq
    integer :: m, w(m), value, k
    do k = 1, m
      w(k) = value
    end do
  end subroutine

  ! The writes are not proved to cover the reads, but nothing else uses these arrays.
  subroutine unproved(m)
    integer :: m, i, filled(m), either(2)
    ! CHECK: [[@LINE+3]]: loop gang
    ! CHECK: implicit private(filled, either)
    !$acc parallel loop
    do i = 1, n
      call fill(filled, m, i)
      if (mod(i, 2) == 0) then
        either = [i, 0]
      else
        either = [0, i]
      end if
      r(i) = filled(m) + either(1) + either(2)
    end do
    if (any(r /= [(2 * i, i = 1, n)])) error stop 7
  end subroutine

  subroutine sized_at_entry(m)
    integer :: m, i, k, w(m)
    !$acc kernels
    ! CHECK: [[@LINE+2]]: loop gang
    ! CHECK: implicit private(w)
    do i = 1, n
      do k = 1, m
        w(k) = i
      end do
      r(i) = sum(w)
    end do
    !$acc end kernels
    if (any(r /= [(m * i, i = 1, n)])) error stop 8
  end subroutine
end module

program work
  use columns
  implicit none
  integer :: i, j, w(64)
  integer, allocatable :: heap(:, :), counts(:)

  ! CHECK: [[@LINE+3]]: loop gang
  ! CHECK: implicit private(w)
  !$acc parallel loop
  do i = 1, n
    w(:) = i
    r(i) = sum(w)
  end do
  if (any(r /= [(64 * i, i = 1, n)])) error stop 2

  ! CHECK: [[@LINE+3]]: loop gang
  ! CHECK: implicit private(shared)
  !$acc kernels
  do i = n, 1, -1
    shared = i
    shared(2, 3) = 0
    r(i) = sum(shared)
  end do
  !$acc end kernels
  if (any(r /= [(9 * i, i = 1, n)]) .or. sum(shared) /= 9) error stop 3

  allocate (heap(3, 2:6), source=0)
  !$acc parallel loop gang
  do j = 0, 29
    ! CHECK: [[@LINE+3]]: loop vector
    ! CHECK: implicit private(heap)
    !$acc loop vector
    do i = 100 * j + 1, 100 * j + 100
      heap(:, :) = i
      r(i) = sum(heap)
    end do
  end do
  if (any(r /= [(15 * i, i = 1, n)]) .or. any(heap /= n)) error stop 4

  call automatic(7)
  call unproved(5)
  call sized_at_entry(6)
  allocate (counts(3))
  call counted(4, counts)
  !$acc parallel loop gang
  do j = 0, 29
    call in_routine(100, 100 * j + 1, r(100 * j + 1:))
  end do
  if (any(r /= [(i, i = 1, n)])) error stop 5
end program
