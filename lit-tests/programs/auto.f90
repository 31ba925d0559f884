! Loops and array syntax that are parallel without being told so. Each would warn if it were not.
! RUN: %self-check
module shapes
  implicit none
  type row
    integer :: tag
    integer, allocatable :: cells(:)
  end type
contains
  pure integer function square(x)
    !$acc routine seq
    integer, intent(in) :: x
    square = x * x
  end function

  subroutine proved(a, b, grid, rows, n)
    integer :: n, a(2 * n), b(:), grid(:, :), i, j, t, last, total, top, bits
    type(row) :: rows(:)
    logical :: all_positive
    real(8) :: least

    total = 7
    top = -1
    bits = 0
    least = 1d9
    all_positive = .true.
    !$acc kernels
    do i = 1, n
      a(2 * i) = i
      a(2 * i - 1) = square(mod(i, 9))
    end do
    do i = n, 1, -1
      t = a(2 * i) + a(2 * i - 1)
      b(i) = t
      if (mod(i, 100) == 0) last = i
    end do
    do i = 1, n
      total = total + b(i) - 1
      top = max(top, b(i))
      bits = ieor(bits, b(i))
      least = min(sqrt(real(b(i), 8)), least)
      all_positive = all_positive .and. b(i) > 0
    end do
    do j = 1, size(grid, 2)
      t = 0
      do i = 1, size(grid, 1)
        t = t + i
        grid(i, j) = t + j
      end do
    end do
    do concurrent (i = 1:size(grid, 1), j = 1:size(grid, 2))
      grid(i, j) = grid(i, j) - j
    end do
    do j = 1, size(rows)
      rows(j)%tag = j
      rows(j)%cells(:) = rows(j)%tag
    end do
    !$acc end kernels
    if (any(b /= [(i + mod(i, 9)**2, i = 1, n)]) .or. last /= 100) error stop 'subscripts'
    if (total /= 7 + sum(b) - n .or. top /= maxval(b) .or. bits /= iparity(b)) error stop 'reductions'
    if (least /= sqrt(2d0) .or. .not. all_positive) error stop 'real and logical reductions'
    if (any(grid(:, 7) /= [(i * (i + 1) / 2, i = 1, size(grid, 1))])) error stop 'nests'

    !$acc parallel num_gangs(3)
    !$acc loop auto
    do i = 1, n
      b(i) = b(i) + 1
    end do
    !$acc end parallel
    if (b(n) /= n + mod(n, 9)**2 + 1) error stop 'auto in parallel'
  end subroutine

  subroutine allocatables(a, record)
    integer, allocatable :: a(:), own(:, :)
    type(row) :: record
    integer :: i, j
    allocate(a(500), own(500, 3), record%cells(500))
    !$acc kernels
    do j = 1, 3
      do i = 1, size(a)
        own(i, j) = i
      end do
    end do
    do i = 1, size(a)
      a(i) = own(i, 2)
      record%cells(i) = 2 * a(i)
    end do
    !$acc end kernels
    if (sum(record%cells) /= 500 * 501) error stop 'allocatables'
  end subroutine

  subroutine array_syntax(x, y, n)
    integer :: n, i
    real(8) :: x(:, :), y(n, n), total
    !$acc kernels
    x = 1
    y = x + 1
    x(2:, :) = x(:n - 1, :) + y(2:, :)
    y(1:n:2, :) = 5
    where (y > 4) x = -x
    forall (i = 1:n) y(i, i) = 0
    total = sum(x)
    !$acc end kernels
    if (x(1, 9) /= -1 .or. x(2, 9) /= 3 .or. x(3, n) /= -3) error stop 'array syntax'
    if (total /= sum(x) .or. y(3, 3) /= 0 .or. y(3, 4) /= 5) error stop 'sum'
    !$acc kernels
    x = matmul(y, y)
    !$acc end kernels
    if (x(2, 2) /= sum(y(2, :) * y(:, 2))) error stop 'matmul'
  end subroutine

  ! The host follows loops and branches around the kernels.
  subroutine control_flow(u, v, n, queue)
    integer :: n, u(n, n), v(n, n), queue, i, j, step, changed, rounds, scale
    u = 0
    rounds = 0
    !$acc kernels async(queue)
    !$acc loop seq
    do step = 1, 5
      scale = step * 2
      do j = 1, n
        do i = 1, n
          v(i, j) = u(i, j) + scale
        end do
      end do
      if (mod(step, 2) == 1) then
        !$acc loop independent
        do j = 1, n
          u(:, j) = v(:, n + 1 - j)
        end do
      else
        rounds = rounds + 1
      end if
    end do
    changed = 1
    do while (changed > 0)
      changed = 0
      !$acc loop independent reduction(+:changed)
      do j = 1, n
        if (u(1, j) < j) then
          u(1, j) = u(1, j) + 10
          changed = changed + 1
        end if
      end do
      rounds = rounds + 100
    end do
    !$acc end kernels
    !$acc wait
    if (any(u(2:, :) /= 18) .or. u(1, 18) /= 18 .or. u(1, 19) /= 28) error stop 'control flow'
    if (rounds /= 2 + 100 * (1 + (n - 18 + 9) / 10)) error stop 'rounds'
  end subroutine
end module

program auto
  use openacc
  use shapes
  implicit none
  integer, parameter :: n = 20000, m = 150
  integer :: a(2 * n), b(n), u(m, m), v(m, m), j
  real(8) :: x(m, m), y(m, m)
  type(row) :: rows(40), single
  integer, allocatable :: made(:)

  !$acc enter data copyin(rows)
  do j = 1, size(rows)
    allocate(rows(j)%cells(j))
    !$acc enter data create(rows(j)%cells)
  end do
  call proved(a, b, u, rows, n)
  !$acc update self(rows(40)%cells)
  if (any(rows(40)%cells /= 40)) error stop 'components'
  call allocatables(made, single)
  call array_syntax(x, y, m)
  call control_flow(u, v, m, acc_async_sync)
  call control_flow(u, v, m, 3)
end program
