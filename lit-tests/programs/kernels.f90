! A kernels construct is a sequence of kernels, each of which sees all that those before it did.
! RUN: %self-check
program kernels
  implicit none
  integer, parameter :: n = 30000
  integer, allocatable :: a(:), b(:)
  integer :: limit(2), total, last, t, i

  allocate(a(n), b(n))
  limit = n
  total = 0
  !$acc kernels
  !$acc loop independent
  do i = 1, n
    a(i) = i
  end do
  !$acc loop independent reduction(+:total)
  do i = 1, n
    t = a(n + 1 - i)
    b(i) = t
    total = total + mod(t, 2)
  end do
  if (total > 0) then
    last = total
  else
    last = -1
  end if
  !$acc loop seq
  do i = 2, n
    b(i) = b(i - 1) + 1
  end do
  !$acc loop independent gang vector
  do i = 1, limit(1)
    call halve(b(i) + last, t)
    a(i) = t
    if (i == 1) limit(1) = 0
  end do
  !$acc end kernels
  if (total /= n / 2 .or. last /= n / 2) error stop 'scalars are copied back'
  if (any(a /= [((n + i - 1 + n / 2) / 2, i = 1, n)])) error stop 'sequence'

  ! A scalar that each iteration sets first ends with its last value.
  do total = 1, 2
    !$acc kernels loop independent
    do i = 1, n
      if (i <= 1000 .or. i == 20000) then
        last = 2 * i
        a(i) = last
      end if
    end do
    if (last /= 40000 .or. a(1000) /= 2000) error stop 'last value'
  end do
contains
  subroutine halve(x, half)
    !$acc routine seq
    integer :: x, half
    half = x / 2
  end subroutine
end program
