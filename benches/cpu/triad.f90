! STREAM's triad, on arrays that no cache holds.
subroutine triad(n, a, b, c, scale)
  use harness
  implicit none
  integer :: n, i
  real(dp) :: a(n), b(n), c(n), scale
  !$acc parallel loop
  !$omp parallel do simd
  do i = 1, n
    a(i) = b(i) + scale * c(i)
  end do
end

use harness
implicit none
integer, parameter :: n = 2**24
real(dp), allocatable :: a(:), b(:), c(:)
integer :: i
allocate(a(n), b(n), c(n))
do i = 1, n
  b(i) = i
  c(i) = 2 * i
end do
do while (again())
  call triad(n, a, b, c, 3.0_dp)
end do
call finish(all(a == 7 * b))
end
