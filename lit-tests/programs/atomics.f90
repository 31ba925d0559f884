! Each form of the atomic construct.
! RUN: %self-check
program atomics
  implicit none
  integer, parameter :: n = 20000
  integer :: bins(0:3), next, tickets(n), flips, seen, i
  real(8) :: total, high
  logical :: odd
  complex :: z
  bins = 0; next = 0; total = 0; high = 0; flips = 1; odd = .false.; z = 0; seen = 0

  !$acc parallel loop copy(next, total, high, flips, odd, z, seen) num_gangs(8)
  do i = 1, n
    !$acc atomic
    bins(mod(i, 4)) = bins(mod(i, 4)) + 1
    !$acc atomic update
    total = total - 0.5d0
    !$acc atomic update
    high = max(high, dble(i))
    !$acc atomic update
    flips = 3 - flips
    !$acc atomic update
    odd = odd .neqv. i > 1
    !$acc atomic update
    z = z + (1, 2)
    !$acc atomic capture
    next = next + 1
    tickets(i) = next
    !$acc end atomic
    !$acc atomic write
    seen = 1
  end do
  if (any(bins /= n / 4) .or. total /= -n / 2 .or. high /= n .or. flips /= 1) error stop 'update'
  if (.not. odd .or. z /= cmplx(n, 2 * n)) error stop 'logical and complex'
  if (sum(tickets) /= n * (n + 1) / 2 .or. minval(tickets) /= 1 .or. seen /= 1) error stop 'capture and write'

  !$acc serial copy(next, seen, flips)
  !$acc atomic capture
  seen = next
  next = 0
  !$acc end atomic
  !$acc atomic read
  flips = next
  !$acc end serial
  if (seen /= n .or. flips /= 0) error stop 'swap and read'
end program
