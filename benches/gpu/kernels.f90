! The GPU benchmarks. peer.cu has the same kernels, written by hand. Each line of output is a name and
! the best time in seconds. An argument divides the sizes, to test it where there is no GPU.
module kernels
  implicit none
contains
  subroutine triad(a, b, c, scale, n)
    integer :: n, i
    real(8) :: a(n), b(n), c(n), scale
    !$acc parallel loop default(present)
    do i = 1, n
      a(i) = b(i) + scale * c(i)
    end do
  end subroutine

  real(8) function dot(b, c, n)
    integer :: n, i
    real(8) :: b(n), c(n)
    dot = 0
    !$acc parallel loop default(present) reduction(+:dot)
    do i = 1, n
      dot = dot + b(i) * c(i)
    end do
  end function

  subroutine stencil(new, old, n)
    integer :: n, i, j, k
    real(8) :: new(n, n, n), old(n, n, n)
    !$acc parallel loop collapse(3) default(present)
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          new(i, j, k) = old(i - 1, j, k) + old(i + 1, j, k) + old(i, j - 1, k) + old(i, j + 1, k) &
            + old(i, j, k - 1) + old(i, j, k + 1) - 6 * old(i, j, k)
        end do
      end do
    end do
  end subroutine

  subroutine nbody(pull, x, n)
    integer :: n, i, j
    real :: pull(3, n), x(3, n), dx, dy, dz, fx, fy, fz, s
    !$acc parallel loop gang vector default(present)
    do i = 1, n
      fx = 0; fy = 0; fz = 0
      !$acc loop seq
      do j = 1, n
        dx = x(1, j) - x(1, i); dy = x(2, j) - x(2, i); dz = x(3, j) - x(3, i)
        s = 1 / sqrt(dx * dx + dy * dy + dz * dz + 1)
        s = s * s * s
        fx = fx + dx * s; fy = fy + dy * s; fz = fz + dz * s
      end do
      pull(:, i) = [fx, fy, fz]
    end do
  end subroutine
end module

program benchmarks
  use kernels
  implicit none
  character(8), parameter :: names(5) = [character(8) :: 'triad', 'dot', 'stencil', 'nbody', 'launch']
  character(20) :: argument
  real(8), allocatable :: a(:), b(:), c(:)
  real, allocatable :: pull(:, :), x(:, :)
  real(8) :: best, total
  integer(8) :: start, finish, rate
  integer :: shrink, side, n, bodies, launches, which, run, i

  call get_command_argument(1, argument)
  shrink = 1
  if (argument /= '') read (argument, *) shrink
  side = 512 / shrink; n = side**3; bodies = 131072 / shrink**2; launches = 1000 / shrink
  allocate(a(n), b(n), c(n), pull(3, bodies), x(3, bodies))
  b = 1; c = 2; x = 0; x(1, 1) = 1
  !$acc data copyin(b, c, x) create(a, pull)
  do which = 1, size(names)
    best = huge(best)
    do run = 1, 10
      call system_clock(start, rate)
      select case (which)
      case (1); call triad(a, b, c, 3d0, n)
      case (2); total = dot(a, c, n)
      case (3); call stencil(a, b, side)
      case (4); call nbody(pull, x, bodies)
      case (5)
        do i = 1, launches
          call triad(a, b, c, 3d0, 1)
        end do
      end select
      call system_clock(finish)
      best = min(best, real(finish - start, 8) / rate)
    end do
    print '(a, 1x, es10.3)', names(which), best
  end do
  !$acc update self(a, pull)
  !$acc end data
  if (total /= 14d0 * n .or. a(1) /= 7 .or. a(side**2 + side + 2) /= 0) error stop 'wrong arrays'
  if (.not. abs(pull(1, 2) - 0.5**1.5) <= 1e-6) error stop 'wrong forces'
end program
