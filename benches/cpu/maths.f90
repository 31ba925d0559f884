! Softplus and a binary entropy: two calls each of exp and log for every element.
subroutine entropy(n, x, y)
  use harness
  implicit none
  integer :: n, i
  real(dp) :: x(n), y(n), softplus, p
  !$acc parallel loop
  !$omp parallel do simd private(softplus, p)
  do i = 1, n
    softplus = log(1 + exp(x(i)))
    p = exp(x(i) - softplus)
    y(i) = (1 - p) * softplus - p * log(p)
  end do
end

use harness
implicit none
integer, parameter :: n = 2**21
real(dp), allocatable :: x(:), y(:), p(:)
integer :: i
allocate(x(n), y(n))
do i = 1, n
  x(i) = scrambled(i, 8000) / 1000.0_dp - 4
end do
do while (again())
  call entropy(n, x, y)
end do
p = 1 / (1 + exp(-x))
call finish(all(abs(y + p * log(p) + (1 - p) * log(1 - p)) < 1e-12_dp))
end
