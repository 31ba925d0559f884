! Jacobi sweeps for Laplace's equation, with the largest change as a max reduction.
subroutine sweep(n, a, next, change)
  use harness
  implicit none
  integer :: n, i, j
  real(dp) :: a(0:n + 1, 0:n + 1), next(0:n + 1, 0:n + 1), change
  change = 0
  !$acc parallel loop collapse(2) reduction(max:change)
  !$omp parallel do reduction(max:change)
  do j = 1, n
    !$omp simd reduction(max:change)
    do i = 1, n
      next(i, j) = 0.25_dp * (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1))
      change = max(change, abs(next(i, j) - a(i, j)))
    end do
  end do
end

use harness
implicit none
integer, parameter :: n = 1000, pairs = 10, sweeps = 2 * pairs * rounds
real(dp), parameter :: angle = 16 * acos(-1.0_dp) / (n + 1), decay = cos(angle)
real(dp), allocatable :: a(:, :), next(:, :), initial(:, :)
real(dp) :: change
integer :: i, j
allocate(initial(0:n + 1, 0:n + 1))
do j = 0, n + 1
  do i = 0, n + 1
    initial(i, j) = sin(angle * i) * sin(angle * j)
  end do
end do
allocate(a, next, source=initial)
do while (again())
  do i = 1, pairs
    call sweep(n, a, next, change)
    call sweep(n, next, a, change)
  end do
end do
! The initial grid is an eigenvector of a sweep.
call finish(all(abs(a - decay**sweeps * initial) < 1e-11_dp) .and. &
  abs(change - (1 - decay) * decay**(sweeps - 1) * maxval(abs(initial))) < 1e-11_dp)
end
