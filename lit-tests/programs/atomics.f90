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
  call additions(n)
end program

! On CPUs, a gang gathers additions to the start of an array, if nothing in the loop can tell.
subroutine additions(n)
  implicit none
  integer :: n, i, j, place, hits, wide(-5:n), own(n), echo(n)
  integer(8) :: grid(0:6, 3)
  real :: level(3)
  wide = 1; hits = 0; level = 0; grid = 0; own = 3

  !$acc parallel loop copy(hits)
  do i = 1, n
    place = n + 1 - i - merge(n, 0, i < 6)
    if (mod(i, 2) == 0) cycle
    !$acc atomic
    wide(place) = 2 + wide(place)
    !$acc atomic
    wide(1) = wide(1) - 1
    !$acc atomic
    hits = hits + 1
    !$acc atomic
    level(2) = level(2) - 0.25
  end do
  if (hits /= n / 2 .or. any(level /= [0, -n / 8, 0])) error stop 'scalar and real'
  if (any(wide(-5:2) /= [1, 3, 1, 3, 1, 3, 1 - n / 2, 3]) .or. sum(wide) /= n + 6 + n / 2) error stop 'wide'

  !$acc parallel loop gang
  do j = 1, 70
    !$acc loop vector
    do i = 1, 300
      !$acc atomic
      grid(mod(j, 7), 1 + mod(i, 3)) = grid(mod(j, 7), 1 + mod(i, 3)) + 2_8**33
    end do
  end do
  if (any(grid /= 1000 * 2_8**33)) error stop 'nested'

  !$acc parallel loop
  do i = 1, n
    !$acc atomic
    own(i) = own(i) + i
    echo(i) = own(i)
  end do
  if (any(echo /= [(3 + i, i = 1, n)])) error stop 'read back'

  !$acc parallel loop
  do i = 1, n
    !$acc loop seq
    do j = 1, 2
      echo(i) = own(i)
      !$acc atomic
      own(i) = own(i) - 1
    end do
  end do
  if (any(echo /= own + 1)) error stop 'read back in order'
end subroutine
