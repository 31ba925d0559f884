! Gravity between all pairs, in single precision, with a reduction in the inner loop.
subroutine attract(n, x, y, z, mass, force)
  implicit none
  integer :: n, i, j
  real :: x(n), y(n), z(n), mass(n), force(3, n), fx, fy, fz, dx, dy, dz, square, weight
  !$acc parallel loop private(fx, fy, fz)
  !$omp parallel do private(fx, fy, fz, dx, dy, dz, square, weight)
  do i = 1, n
    fx = 0
    fy = 0
    fz = 0
    !$acc loop reduction(+:fx, fy, fz)
    !$omp simd reduction(+:fx, fy, fz) private(dx, dy, dz, square, weight)
    do j = 1, n
      dx = x(j) - x(i)
      dy = y(j) - y(i)
      dz = z(j) - z(i)
      square = dx * dx + dy * dy + dz * dz + 0.01
      weight = mass(j) / (square * sqrt(square))
      fx = fx + weight * dx
      fy = fy + weight * dy
      fz = fz + weight * dz
    end do
    force(:, i) = [fx, fy, fz]
  end do
end

use harness
implicit none
integer, parameter :: n = 8192
real, allocatable :: x(:), y(:), z(:), mass(:), force(:, :)
real(dp), allocatable :: weight(:)
logical :: is_right = .true.
integer :: i
x = scrambled([(i, i = 1, n)], 1000) / 1000.0
y = scrambled([(n + i, i = 1, n)], 1000) / 1000.0
z = scrambled([(2 * n + i, i = 1, n)], 1000) / 1000.0
mass = (1 + x) / n
allocate(force(3, n))
do while (again())
  call attract(n, x, y, z, mass, force)
end do
do i = 1, n, 97
  weight = mass / ((x - x(i))**2 + (y - y(i))**2 + (z - z(i))**2 + 0.01_dp)**1.5_dp
  is_right = is_right .and. all(abs(force(:, i) - &
    [sum(weight * (x - x(i))), sum(weight * (y - y(i))), sum(weight * (z - z(i)))]) < 1e-4)
end do
call finish(is_right)
end
