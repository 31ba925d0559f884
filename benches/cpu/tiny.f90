! A loop of 500 elements, launched 100,000 times.
subroutine add(n, x, y)
  use harness
  implicit none
  integer :: n, i
  real(dp) :: x(n), y(n)
  !$acc parallel loop
  !$omp parallel do simd
  do i = 1, n
    y(i) = y(i) + x(i)
  end do
end

use harness
implicit none
integer, parameter :: n = 500, launches = 100000
real(dp) :: x(n), y(n) = 0
integer :: i
x = [(i, i = 1, n)]
do while (again())
  do i = 1, launches
    call add(n, x, y)
  end do
end do
call finish(all(y == rounds * launches * x))
end
