! A mapping of a local variable ends with its procedure, so the next frame there does not find it.
! RUN: %self-check
program locals
  use openacc
  implicit none
  integer :: round
  do round = 1, 3
    call leak(round)
  end do
contains
  subroutine leak(value)
    integer :: value, a(100), b(100), total
    a = value
    b = value
    !$acc enter data copyin(a)
    call acc_copyin(b)
    !$acc serial present(a, b) copyout(total)
    total = a(1) + b(100)
    !$acc end serial
    if (total /= 2 * value) error stop 'stale data'
  end subroutine
end program
