! A seven-point stencil on assumed-shape arrays.
module stencils
  use harness
  implicit none
contains
  subroutine laplacian(u, v)
    real(dp), intent(in) :: u(:, :, :)
    real(dp), intent(inout) :: v(:, :, :)
    integer :: i, j, k
    !$acc parallel loop collapse(3)
    !$omp parallel do collapse(2)
    do k = 2, size(u, 3) - 1
      do j = 2, size(u, 2) - 1
        !$omp simd
        do i = 2, size(u, 1) - 1
          v(i, j, k) = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) &
            + u(i, j, k - 1) + u(i, j, k + 1) - 6 * u(i, j, k)
        end do
      end do
    end do
  end subroutine
end module

use stencils
implicit none
integer, parameter :: n = 120
real(dp), allocatable :: u(:, :, :), v(:, :, :)
integer :: i, j, k
allocate(u(n, n, n), v(n, n, n))
do concurrent (i = 1:n, j = 1:n, k = 1:n)
  u(i, j, k) = i**2 + 2 * j**2 + 3 * k**2
end do
do while (again())
  do i = 1, 10
    call laplacian(u, v)
  end do
end do
call finish(all(v(2:n - 1, 2:n - 1, 2:n - 1) == 12))
end
