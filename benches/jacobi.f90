! Jacobi sweeps for Laplace's equation on a square. Prints the seconds that they took.
program jacobi
  use iso_fortran_env, only: int64, real64
  implicit none
  integer, parameter :: n = 2048, sweeps = 50, waves = 64
  real(real64), parameter :: angle = waves * acos(-1.0_real64) / (n + 1)
  real(real64), allocatable :: a(:, :), next(:, :), initial(:, :)
  real(real64) :: change, decay
  integer :: i, j, sweep
  integer(int64) :: start, finish, rate

  allocate(initial(0:n + 1, 0:n + 1))
  do j = 0, n + 1
    do i = 0, n + 1
      initial(i, j) = sin(angle * i) * sin(angle * j)
    end do
  end do
  allocate(a, next, source=initial)

  call system_clock(start, rate)
  !$acc data copy(a) create(next)
  do sweep = 1, sweeps
    change = 0
    !$acc parallel loop collapse(2) reduction(max:change)
    do j = 1, n
      do i = 1, n
        next(i, j) = 0.25_real64 * (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1))
        change = max(change, abs(next(i, j) - a(i, j)))
      end do
    end do
    !$acc parallel loop collapse(2)
    do j = 1, n
      do i = 1, n
        a(i, j) = next(i, j)
      end do
    end do
  end do
  !$acc end data
  call system_clock(finish)

  ! The initial grid is an eigenvector of a sweep, so the exact result is known.
  decay = cos(angle)
  if (.not. all(abs(a - decay**sweeps * initial) < 1e-12_real64)) error stop 'wrong grid'
  if (.not. abs(change - (1 - decay) * decay**(sweeps - 1) * maxval(abs(initial))) < 1e-12_real64) &
    error stop 'wrong change'
  print '(f10.6)', real(finish - start, real64) / rate
end program
