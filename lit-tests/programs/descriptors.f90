! A region sees an array's bounds and strides as they are at its launch, however they came to be.
! RUN: %self-check
program descriptors
  implicit none
  integer, target :: table(12, 6)
  integer :: n
  table = reshape([(n, n = 1, size(table))], shape(table))
  call repointed
  call reallocated
  do n = 1, 3
    call chosen(n)
    call passed(table(n::n, 6:1:-n))
  end do
contains
  subroutine repointed
    integer, pointer :: row(:)
    integer :: round, i, total
    !$acc data copyin(table)
    do round = 1, 4
      row(round:) => table(:3 * round, round)
      total = 0
      !$acc parallel loop reduction(+:total)
      do i = lbound(row, 1), ubound(row, 1)
        total = total + row(i)
      end do
      if (total /= sum(table(:3 * round, round))) error stop 'repointed'
    end do
    !$acc end data
  end subroutine

  subroutine reallocated
    integer, allocatable :: a(:, :)
    integer :: round, i, j
    do round = 1, 3
      allocate (a(-round:round, round:5))
      !$acc parallel loop collapse(2) copyout(a)
      do j = lbound(a, 2), ubound(a, 2)
        do i = lbound(a, 1), ubound(a, 1)
          a(i, j) = i + 10 * j + size(a)
        end do
      end do
      if (a(-round, 5) /= 50 - round + size(a)) error stop 'reallocated: last column'
      if (a(round, round) /= 11 * round + size(a)) error stop 'reallocated: first column'
      deallocate (a)
    end do
  end subroutine

  subroutine chosen(choice)
    integer :: choice, last
    integer, pointer :: part(:)
    part => table(1:2, 1)
    if (choice > 1) part => table(1:3 * choice, choice)
    !$acc serial copyin(part) copyout(last)
    last = part(size(part))
    !$acc end serial
    if (last /= part(size(part))) error stop 'chosen'
  end subroutine

  subroutine passed(a)
    integer :: a(0:, -1:), i, j, total, found(3, 2)
    total = 0
    associate (tail => a(1:, :))
      !$acc parallel loop collapse(2) reduction(+:total) copyin(table)
      do j = 1, size(tail, 2)
        do i = 1, size(tail, 1)
          total = total + tail(i, j)
        end do
      end do
    end associate
    !$acc parallel loop collapse(2) reduction(+:total) copyin(table)
    do j = -1, ubound(a, 2)
      do i = 0, ubound(a, 1)
        total = total + a(i, j)
      end do
    end do
    if (total /= sum(a) + sum(a(1:, :))) error stop 'passed'
    !$acc serial copyin(table) copyout(found)
    do i = 1, 2
      found(:, i) = [lbound(a, i), ubound(a, i), size(a, i)]
    end do
    !$acc end serial
    if (any(found(1, :) /= lbound(a) .or. found(2, :) /= ubound(a))) error stop 'bounds'
    if (any(found(3, :) /= shape(a))) error stop 'extents'
  end subroutine
end program
