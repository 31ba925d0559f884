! A maximum or minimum skips NaN in the data, whichever way it is written.
! RUN: %self-check
program extrema
  use ieee_arithmetic
  implicit none
  integer, parameter :: n = 20000
  real(8) :: a(n), first, second, low, tested, each(2), nan
  real :: narrow
  integer :: i

  nan = ieee_value(nan, ieee_quiet_nan)
  a = [(mod(i, 10), i = 1, n)]
  a(3::7) = nan
  a(n) = nan
  a(1:2) = [100, -100]

  call reset()
  !$acc parallel loop reduction(max:first, second, tested, each, narrow) reduction(min:low)
  do i = 1, n
    first = max(first, a(i))
    second = max(a(i), second)
    low = min(low, a(i), 2 * a(i))
    narrow = max(narrow, real(a(i)))
    if (a(i) > tested) tested = a(i)
    each(1 + mod(i, 2)) = max(each(1 + mod(i, 2)), abs(a(i)))
  end do
  if (any([first, second, -low / 2, tested, each] /= 100) .or. narrow /= 100) error stop 'clauses'

  call reset()
  tested = nan
  first = nan
  !$acc kernels
  do i = 1, n
    first = max(first, a(i))
    low = min(a(i), low)
    tested = merge(a(i), tested, a(i) > tested)
  end do
  second = maxval(a)
  !$acc end kernels
  if (any([first, second, -low] /= 100) .or. .not. ieee_is_nan(tested)) error stop 'kernels'

  !$acc parallel loop gang
  do i = 1, 2
    call largest(a, each(i))
  end do
  if (any(each /= 100)) error stop 'routine'
contains
  subroutine reset()
    first = 0
    second = 0
    low = 0
    tested = 0
    each = 0
    narrow = 0
  end subroutine

  subroutine largest(x, result)
    !$acc routine vector
    real(8) :: x(n), result, top
    integer :: k
    top = 0
    !$acc loop vector reduction(max:top)
    do k = 1, n
      top = max(top, x(k))
    end do
    result = top
  end subroutine
end program
