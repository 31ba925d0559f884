! A dot product, on arrays that no cache holds.
subroutine dot(n, a, b, total)
  use harness
  implicit none
  integer :: n, i
  real(dp) :: a(n), b(n), total
  total = 0
  !$acc parallel loop reduction(+:total)
  !$omp parallel do simd reduction(+:total)
  do i = 1, n
    total = total + a(i) * b(i)
  end do
end

use harness
implicit none
integer, parameter :: n = 2**24
real(dp), allocatable :: a(:), b(:)
real(dp) :: total
integer :: i
allocate(a(n), b(n))
do i = 1, n
  a(i) = i
  b(i) = 2
end do
do while (again())
  call dot(n, a, b, total)
end do
call finish(total == n * (n + 1.0_dp))
end
