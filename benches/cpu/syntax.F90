! Diffusion in array syntax. OpenMP's compilers do better with loops than with `workshare`.
subroutine diffuse(n, u, flux)
  use harness
  implicit none
  integer :: n, i, j
  real(dp) :: u(0:n + 1, 0:n + 1), flux(n, n)
#ifdef _OPENMP
  !$omp parallel
  !$omp do
  do j = 1, n
    !$omp simd
    do i = 1, n
      flux(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4 * u(i, j)
    end do
  end do
  !$omp do
  do j = 1, n
    !$omp simd
    do i = 1, n
      u(i, j) = u(i, j) + 0.125_dp * flux(i, j)
    end do
  end do
  !$omp end parallel
#else
  !$acc kernels
  flux = u(:n - 1, 1:n) + u(2:, 1:n) + u(1:n, :n - 1) + u(1:n, 2:) - 4 * u(1:n, 1:n)
  u(1:n, 1:n) = u(1:n, 1:n) + 0.125_dp * flux
  !$acc end kernels
#endif
end

use harness
implicit none
integer, parameter :: n = 500, steps = 100
real(dp), parameter :: angle = 4 * acos(-1.0_dp) / (n + 1), decay = (1 + cos(angle)) / 2
real(dp), allocatable :: u(:, :), flux(:, :), initial(:, :)
integer :: i, j
allocate(initial(0:n + 1, 0:n + 1), flux(n, n))
do j = 0, n + 1
  do i = 0, n + 1
    initial(i, j) = sin(angle * i) * sin(angle * j)
  end do
end do
u = initial
do while (again())
  do i = 1, steps
    call diffuse(n, u, flux)
  end do
end do
! The initial grid is an eigenvector of a step.
call finish(all(abs(u - decay**(rounds * steps) * initial) < 1e-11_dp))
end
