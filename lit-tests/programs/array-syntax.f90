! Array syntax in `kernels` is parallel, and gives what the same statements give without the directives.
! RUN: %self-check
! RUN: acc-flang -O0 -Minfo -J %t.dir -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not='array syntax runs' --implicit-check-not=': loop seq'
module checks
  use ieee_arithmetic
  implicit none
contains
  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, 'wrong: ', what
    error stop 1
  end subroutine

  ! CHECK-LABEL: kernels in wrap
  ! CHECK: loop gang
  subroutine wrap(a, n, h, from)
    integer, intent(in) :: n, h, from
    real :: a(1 - h:n + h, -1:20)
    real :: wanted(1 - h:n + h, -1:20)
    wanted = a
    wanted(1 - h:0, :) = wanted(from:from + h - 1, :)
    !$acc kernels
    a(1 - h:0, :) = a(from:from + h - 1, :)
    !$acc end kernels
    call expect(all(a == wanted), 'a halo')
  end subroutine

  ! CHECK-LABEL: kernels in add
  ! CHECK: loop gang
  subroutine add(p, q)
    real, pointer :: p(:), q(:)
    real :: wanted(size(p))
    wanted = p + 2 * q
    !$acc kernels
    p = p + 2 * q
    !$acc end kernels
    !$acc update self(p)
    call expect(all(p == wanted), 'pointers')
  end subroutine

  ! CHECK-LABEL: kernels in extremes
  ! CHECK-COUNT-4: loop gang
  subroutine extremes(x, mask)
    real(8) :: x(0:)
    logical :: mask(:)
    real(8) :: found(4), wanted(4)
    wanted = [maxval(x), minval(x), maxval(x, mask), minval(2 * x, mask=mask)]
    !$acc kernels
    found(1) = maxval(x)
    found(2) = minval(x)
    found(3) = maxval(x, mask)
    found(4) = minval(2 * x, mask=mask)
    !$acc end kernels
    call expect(all(found == wanted .or. ieee_is_nan(found) .and. ieee_is_nan(wanted)), 'extremes')
  end subroutine

  ! CHECK-LABEL: kernels in totals
  ! CHECK-COUNT-12: loop gang
  subroutine totals(k, z)
    integer :: k(:, :)
    complex :: z(:)
    integer :: n(6)
    logical :: l(4)
    complex :: c(2)
    !$acc kernels
    n(1) = count(k > 3)
    n(2) = sum(k, mask=k < 0)
    n(3) = product(sign(1, k))
    n(4) = maxval(k)
    n(5) = minval(k, mask=k > 0)
    n(6) = dot_product(k(:, 1), k(:, 2))
    l(1) = any(k == 4)
    l(2) = all(k < 99)
    l(3) = all(k < 5)
    l(4) = dot_product(k(:, 1) > 0, k(:, 2) < 0)
    c(1) = sum(z)
    c(2) = dot_product(z, z * (1, 2))
    !$acc end kernels
    call expect(all(n == [count(k > 3), sum(k, mask=k < 0), product(sign(1, k)), maxval(k), &
                          minval(k, mask=k > 0), dot_product(k(:, 1), k(:, 2))]), 'integers')
    call expect(all(l .eqv. [any(k == 4), all(k < 99), all(k < 5), dot_product(k(:, 1) > 0, k(:, 2) < 0)]), 'logicals')
    call expect(all(c == [sum(z), dot_product(z, z * (1, 2))]), 'complex numbers')
  end subroutine

  ! CHECK-LABEL: kernels in updates
  ! CHECK-COUNT-6: loop gang
  subroutine updates(n)
    integer, intent(in) :: n
    real, allocatable :: a(:), b(:), x(:), y(:)
    integer :: i
    allocate (a(0:n - 1), b(-3:n - 4))
    a(:) = [(mod(7 * i, 11) - 5, i = 1, n)]
    b(:) = [(mod(5 * i, 13) - 6, i = 1, n)]
    x = a
    y = b
    !$acc kernels
    a = a + b
    a(0:n - 2:2) = a(1:n - 1:2) - 1
    a(1:) = a(:n - 2)
    a = a(n - 1:0:-1) + a
    b = cshift(a, 3)
    where (a > maxval(b) / 2)
      a = a - b
      b = 2 * a
    elsewhere (b < 0)
      where (a /= 0) b = b * a
      a = 1
    elsewhere
      b = a
    end where
    !$acc end kernels
    x = x + y
    x(0:n - 2:2) = x(1:n - 1:2) - 1
    x(1:) = x(:n - 2)
    x = x(n - 1:0:-1) + x
    y = cshift(x, 3)
    where (x > maxval(y) / 2)
      x = x - y
      y = 2 * x
    elsewhere (y < 0)
      where (x /= 0) y = y * x
      x = 1
    elsewhere
      y = x
    end where
    call expect(all(a == x) .and. all(b == y) .and. lbound(b, 1) == -3, 'allocatables')
  end subroutine
end module

program array_syntax
  use checks
  implicit none
  integer, parameter :: n = 600
  real :: a(-19:n + 20, -1:20)
  real, target :: t(2 * n)
  real, pointer :: p(:), q(:)
  real(8) :: x(n), nan, inf
  logical :: mask(n)
  integer :: k(n, 3), i
  complex :: z(n)

  a = reshape([(i, i = 1, size(a))], shape(a))
  call wrap(a, n, 20, n - 19)
  call wrap(a, n, 20, -10)
  call wrap(a, n, 20, 0)

  t = [(mod(i, 17), i = 1, 2 * n)]
  !$acc data copy(t)
  p => t(2:n + 1)
  q => p
  call add(p, q)
  q => t(1:n)
  call add(p, q)
  q => t(2 * n:n + 1:-1)
  call add(p, q)
  p => t(:n)
  call add(p, q)
  !$acc end data

  nan = ieee_value(nan, ieee_quiet_nan)
  inf = ieee_value(inf, ieee_positive_inf)
  x = [(mod(37 * i, 101) - 50, i = 1, n)]
  mask = mod([(i, i = 1, n)], 3) == 1 .and. abs(x) < 40
  call extremes(x, mask)
  call extremes(x(:0), mask(:0))
  call extremes(x, mask .and. .false.)
  x([1, 300, n]) = nan
  call extremes(x, mask)
  where (mask) x = nan
  call extremes(x, mask)
  x = nan
  call extremes(x, mask)
  x(77) = -inf
  call extremes(x, mask)

  k = reshape([(mod(13 * i, 19) - 8, i = 1, 3 * n)], shape(k))
  z = cmplx(k(:, 1), k(:, 3))
  call totals(k, z)
  call totals(k(:0, :), z(:0))
  call updates(n)
end program
