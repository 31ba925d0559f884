! The dot products of all pairs of columns: column j has j of them.
subroutine gram(m, n, a, g)
  use harness
  implicit none
  integer :: m, n, i, j, k
  real(dp) :: a(m, n), g(n, n), total
  !$acc parallel loop gang
  !$omp parallel do schedule(dynamic, 4) private(total)
  do j = 1, n
    !$acc loop seq
    do i = 1, j
      total = 0
      !$acc loop vector reduction(+:total)
      !$omp simd reduction(+:total)
      do k = 1, m
        total = total + a(k, i) * a(k, j)
      end do
      g(i, j) = total
    end do
  end do
end

use harness
implicit none
integer, parameter :: m = 200, n = 1000
real(dp), allocatable :: a(:, :), g(:, :)
logical :: is_right = .true.
integer :: i, j
a = reshape(scrambled([(i, i = 1, m * n)], 10), [m, n])
allocate(g(n, n))
do while (again())
  call gram(m, n, a, g)
end do
do j = 1, n
  is_right = is_right .and. all(g(:j, j) == matmul(a(:, j), a(:, :j)))
end do
call finish(is_right)
end
