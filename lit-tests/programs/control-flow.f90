! Loops whose bodies branch stay parallel, and sequential loops keep Fortran's meaning.
! RUN: %self-check
program control_flow
  implicit none
  integer, parameter :: n = 1000
  integer :: a(n), b(n), grid(30, 20), i, j, k, v, step
  integer(8) :: big

  step = 3
  a = 0
  !$acc parallel loop num_gangs(4)
  do big = n, 1, -step
    v = int(big)
    do while (v /= 1)
      v = merge(v / 2, 3 * v + 1, mod(v, 2) == 0)
      a(big) = a(big) + 1
    end do
  end do
  if (a(n) /= 111 .or. a(7) /= 16 .or. a(8) /= 0) error stop 'do while'

  !$acc parallel loop collapse(2)
  do j = 1, 20
    do i = 1, 30
      select case (mod(i + j, 3))
      case (0)
        grid(i, j) = 10
        cycle
      case (1)
        grid(i, j) = 20
      case default
        grid(i, j) = 30
      end select
      grid(i, j) = grid(i, j) + 1
    end do
  end do
  if (count(grid == 10) /= 200 .or. count(grid == 21) /= 200 .or. count(grid == 31) /= 200) error stop 'select case'

  ! The index of a sequential loop is readable after it.
  !$acc parallel loop
  do i = 1, n
    do k = 1, 20
      if (k * k >= i) exit
    end do
    a(i) = k
    do big = 1, i, 2
      b(i) = 0
    end do
    b(i) = int(big)
  end do
  do i = 1, n
    if (a(i) /= min(21, ceiling(sqrt(real(i))))) error stop 'exit'
    if (b(i) /= i + 1 + mod(i, 2)) error stop 'final index'
  end do

  ! Variables of a block are the iteration's own.
  !$acc parallel loop
  do i = 1, n
    block
      integer :: scratch(8), m
      do m = 1, 8
        scratch(m) = i * m
      end do
      a(i) = scratch(mod(i, 8) + 1)
    end block
  end do
  if (any(a /= [(i * (mod(i, 8) + 1), i = 1, n)])) error stop 'block'
end program
