! Scalars with no clause: reductions in every spelling, and temporaries that only some paths set.
! RUN: %self-check
! RUN: acc-flang -Minfo --offload-arch=spirv64 -J %t.dir -c %s -o %t.o 2>&1 \
! RUN:   | FileCheck %s --implicit-check-not='carries a value'
module columns
  implicit none
contains
  subroutine step(n, mode, a, total)
    !$acc routine vector
    integer :: n, mode, i
    real :: a(n), total, scale, peak
    !$acc loop vector
    do i = 1, n
      if (mode == 1) then
        scale = 2 * a(i)
      else if (a(i) > -1e6) then
        scale = 3 * a(i)
      end if
      a(i) = scale
    end do
    total = 0
    peak = 0
    ! CHECK: [[@LINE+3]]: loop vector
    ! CHECK-NEXT: implicit reduction(+:total)
    !$acc loop vector
    do i = 1, n
      total = total + a(i)
      if (peak < a(i)) peak = a(i)
    end do
    total = total + peak
  end subroutine

  subroutine tally(counter)
    !$acc routine seq
    integer :: counter
    !$acc atomic update
    counter = counter + 1
  end subroutine

  subroutine summarise(n, a, total, peak)
    integer :: n, i
    real :: a(n)
    real, optional :: total, peak
    !$acc parallel loop
    do i = 1, n
      if (present(total)) total = total + a(i)
    end do
    !$acc kernels loop
    do i = 1, n
      if (present(peak)) peak = max(peak, a(i))
    end do
  end subroutine
end module

program implicit_scalars
  use columns
  implicit none
  integer, parameter :: n = 6000
  type record
    integer :: total
  end type
  type(record) :: whole
  real :: a(n), b(n), grid(100, 8), totals(8), top, low, narrow, t
  real(8) :: half
  integer :: k(n), i, j, form, mode, hits, bits, turn, largest
  integer(2) :: short
  logical :: every, some, same, parity, found
  complex(8) :: wave, twist

  k = [(mod(37 * i, 201) - 100, i = 1, n)]
  a = k
  half = 0.5
  do form = 1, 2
    top = 0; low = 5; narrow = 1; short = 0; bits = 0; largest = -500; whole%total = 2
    every = .true.; some = .false.; same = .true.; parity = .false.; found = .false.
    wave = 1; twist = 2
    if (form == 1) then
      ! CHECK: [[@LINE+3]]: loop gang vector
      ! CHECK-NEXT: implicit reduction(max:top
      !$acc parallel loop
      do i = 1, n
        include 'Inputs/accumulations.inc'
      end do
    else
      !$acc kernels loop
      do i = 1, n
        include 'Inputs/accumulations.inc'
      end do
    end if
    if (.not. (top == 101 .and. low == -100 .and. narrow == 3001)) error stop 'reals'
    if (short /= sum(k) .or. bits /= iparity(k) .or. largest /= 99) error stop 'integers'
    if (whole%total /= 2 + count(k > 0)) error stop 'component'
    if (every .or. .not. (some .and. found) .or. same) error stop 'logicals'
    if (parity .neqv. mod(count(k > 7), 2) == 1) error stop 'parity'
    if (wave /= cmplx(1 + sum(k), n, 8) .or. twist /= -8) error stop 'complex'
  end do

  t = 2; top = 0
  call summarise(n, a, total=t)
  call summarise(n, a, peak=top)
  if (.not. (t == 2 + sum(k) .and. top == 100)) error stop 'optional arguments'

  hits = 0
  ! CHECK: 'hits' is shared, because it is used in 'atomic'
  !$acc parallel loop
  do i = 1, n
    call tally(hits)
  end do
  if (hits /= n) error stop 'atomic'

  mode = 1 + command_argument_count()
  grid = 1
  !$acc parallel loop gang
  do j = 1, 8
    call step(100, mode, grid(:, j), totals(j))
  end do
  if (.not. (all(grid == 2) .and. all(totals == 202))) error stop 'routine'

  b = 0
  !$acc kernels loop
  do i = 1, n
    if (k(i) > 0) t = 2 * a(i)
    b(i) = 1
    if (k(i) > 0 .and. mode > 0) b(i) = t
  end do
  if (.not. all(b == merge(2 * a, 1.0, k > 0))) error stop 'conditions that agree'

  do mode = 0, 1
    t = 7
    !$acc kernels loop
    do i = 1, n
      if (mode == 1) t = a(i)
      b(i) = t
    end do
    if (.not. (all(b == merge(a, 7.0, mode == 1)) .and. t == b(n))) error stop 'a fixed condition'
  end do

  b = 64
  !$acc parallel loop
  do i = 1, n
    do turn = 1, 50
      b(i) = b(i) / 2
      if (b(i) < 3) exit
    end do
  end do
  if (.not. all(b == 2)) error stop 'a search'
end program
