! A sparse matrix times a vector. The first rows are far longer than the rest.
subroutine multiply(n, first, column, entry, x, y)
  use harness
  implicit none
  integer :: n, first(n + 1), column(first(n + 1)), row, k
  real(dp) :: entry(first(n + 1)), x(n), y(n), total
  !$acc parallel loop present(first, column, entry, x, y)
  !$omp parallel do schedule(dynamic, 256) private(total)
  do row = 1, n
    total = 0
    !$acc loop reduction(+:total)
    !$omp simd reduction(+:total)
    do k = first(row), first(row + 1) - 1
      total = total + entry(k) * x(column(k))
    end do
    y(row) = total
  end do
end

use harness
implicit none
integer, parameter :: n = 100000
integer, allocatable :: first(:), column(:)
real(dp), allocatable :: entry(:), x(:), y(:)
logical :: is_right = .true.
integer :: row, k
allocate(first(n + 1), y(n))
first(1) = 1
do row = 1, n
  first(row + 1) = first(row) + 2 + scrambled(row, 8 + 4000000 / (row + 2000) / 4)
end do
allocate(column(first(n + 1)), entry(first(n + 1)))
do k = 1, size(column)
  column(k) = 1 + scrambled(k, n)
  entry(k) = mod(k, 7)
end do
x = [(real(mod(row, 5), dp), row = 1, n)]
!$acc data copyin(first, column, entry, x) copyout(y)
do while (again())
  do k = 1, 5
    call multiply(n, first, column, entry, x, y)
  end do
end do
!$acc end data
do row = 1, n
  associate (from => first(row), to => first(row + 1) - 1)
    is_right = is_right .and. y(row) == sum(entry(from:to) * x(column(from:to)))
  end associate
end do
call finish(is_right)
end
