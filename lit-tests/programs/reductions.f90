! Reductions with each operator and type, at each level.
! RUN: %self-check
program reductions
  implicit none
  integer, parameter :: n = 5000
  call integers()
  call reals()
  call logicals()
  call nested()
  call arrays(6)
  call private_allocatables()
  call reproducible()
  call reproducible_arrays(4)
contains
  subroutine integers()
    integer :: i, total, low, both, either, odd
    integer(8) :: times
    integer(1) :: high
    total = 7; times = 3; low = huge(low); high = -128; both = -1; either = 0; odd = 5
    !$acc parallel loop reduction(+:total) reduction(*:times) reduction(min:low) reduction(max:high) &
    !$acc reduction(iand:both) reduction(ior:either) reduction(ieor:odd) num_gangs(3)
    do i = 1, n
      total = total + i
      if (mod(i, 500) == 0) times = times * 2
      low = min(low, i + 10)
      high = max(high, int(-100 - mod(i, 20), 1))
      both = iand(both, ior(i, 8192))
      either = ior(either, i)
      odd = ieor(odd, i)
    end do
    if (total /= 7 + n * (n + 1) / 2 .or. times /= 3072) error stop 'integer + and *'
    if (low /= 11 .or. high /= -100) error stop 'integer min and max'
    if (both /= 8192 .or. either /= 8191 .or. odd /= ieor(5, n)) error stop 'bits'
  end subroutine

  subroutine reals()
    integer :: i
    real :: high, x(n)
    real(8) :: total, low, times
    complex :: z
    complex(8) :: turn
    x = [(-real(i), i = 1, n)]
    high = -huge(high); low = 1d300; total = 0.5d0; times = 1; z = (1, 1); turn = (2, 0)
    !$acc parallel loop reduction(max:high) reduction(min:low) reduction(+:total, z) reduction(*:times, turn)
    do i = 1, n
      high = max(high, x(i))
      low = min(low, -dble(x(i)))
      total = total - x(i)
      times = times * merge(2d0, 0.5d0, i <= n / 2 + 2 .neqv. mod(i, 2) == 0)
      z = z + (1, -2)
      turn = turn * (0d0, 1d0)
    end do
    if (high /= -1 .or. low /= 1) error stop 'real min and max'
    if (total /= 0.5d0 + n * (n + 1) / 2 .or. times /= 1) error stop 'real + and *'
    if (z /= cmplx(n + 1, 1 - 2 * n) .or. turn /= (2, 0)) error stop 'complex'
  end subroutine

  subroutine logicals()
    integer :: i
    logical :: every, some, same
    logical(1) :: differ
    every = .true.; some = .false.; same = .true.; differ = .false.
    !$acc parallel num_gangs(4)
    !$acc loop reduction(.and.:every) reduction(.or.:some) reduction(.eqv.:same) reduction(.neqv.:differ)
    do i = 1, n
      every = every .and. i /= 4000
      some = some .or. i == 4000
      same = same .eqv. i > 3
      differ = differ .neqv. i > n - 3
    end do
    !$acc end parallel
    if (every .or. .not. some .or. same .or. .not. differ) error stop 'logical'
  end subroutine

  subroutine nested()
    integer :: i, j, row, rows(100), total
    total = 1
    !$acc parallel loop gang reduction(+:total)
    do j = 1, 100
      row = j
      !$acc loop vector reduction(+:row)
      do i = 1, 50
        row = row + i
      end do
      rows(j) = row
      !$acc loop vector reduction(+:total)
      do i = 1, 3
        total = total + 1
      end do
    end do
    if (any(rows /= [(1275 + j, j = 1, 100)]) .or. total /= 301) error stop 'nested'

    ! Only the inner loop names the variable.
    total = 0
    !$acc parallel loop gang
    do j = 1, 100
      !$acc loop vector reduction(+:total)
      do i = 1, 3
        total = total + 1
      end do
    end do
    if (total /= 300) error stop 'inner clause only'

    ! Two loops reduce one variable with different operators.
    total = 0
    !$acc parallel copy(total) num_gangs(3)
    !$acc loop gang reduction(max:total)
    do j = 1, 100
      total = max(total, j)
    end do
    !$acc loop gang reduction(ior:total)
    do j = 1, 100
      total = ior(total, 0)
    end do
    !$acc end parallel
    if (total /= 100) error stop 'two operators'

    ! The result stays on the device until it is asked for.
    total = 0
    !$acc data copy(total)
    do j = 1, 3
      !$acc parallel loop reduction(+:total) async(1)
      do i = 1, n
        total = total + 1
      end do
    end do
    !$acc wait(1)
    !$acc end data
    if (total /= 3 * n) error stop 'present variable'
  end subroutine

  subroutine arrays(m)
    integer, intent(in) :: m
    integer :: fixed(4), sized(0:m - 1, 2), part(10), i
    fixed = 1; sized = 0; part = -1
    !$acc parallel loop reduction(+:fixed, sized) reduction(max:part(3:5))
    do i = 1, 6000
      fixed(mod(i, 4) + 1) = fixed(mod(i, 4) + 1) + 1
      sized(mod(i, m), 2) = sized(mod(i, m), 2) + 2
      part(3 + mod(i, 3)) = max(part(3 + mod(i, 3)), i)
    end do
    if (any(fixed /= 1501) .or. any(sized(:, 1) /= 0) .or. any(sized(:, 2) /= 2000)) error stop 'arrays'
    if (any(part /= [-1, -1, 6000, 5998, 5999, -1, -1, -1, -1, -1])) error stop 'section'
  end subroutine

  subroutine private_allocatables()
    integer, allocatable :: bins(:), most, unused(:)
    integer :: found(4, 40), i, j
    allocate (bins(0:2), most)
    !$acc parallel loop gang num_gangs(12) private(bins, most, unused)
    do j = 1, 40
      bins = j; most = 0
      !$acc loop vector reduction(+:bins, unused) reduction(max:most)
      do i = 1, 300
        bins(mod(i, 3)) = bins(mod(i, 3)) + 1 + mod(i, 3)
        most = max(most, i * j)
      end do
      found(:3, j) = bins; found(4, j) = most
    end do
    if (any([found] /= [(100 + j, 200 + j, 300 + j, 300 * j, j = 1, 40)])) error stop 'private allocatables'
  end subroutine

  subroutine reproducible()
    real :: total, first
    integer :: i, run
    do run = 1, 50
      total = 0
      !$acc parallel loop reduction(+:total)
      do i = 1, 100000
        total = total + 1 / real(i)
      end do
      if (run == 1) first = total
      if (total /= first .or. .not. abs(total - 12.09) <= 0.01) error stop 'same bits in each run'
    end do
  end subroutine

  ! Only CPUs promise an order, so on GPUs only the values are checked.
  subroutine reproducible_arrays(bins)
    use openacc
    integer, intent(in) :: bins
    real :: whole(4), part(6), total, found(10), first(10)
    real, allocatable :: held
    integer :: i, run
    logical :: is_cpu
    is_cpu = all(acc_get_device_type() /= [acc_device_nvidia, acc_device_opencl])
    do run = 1, merge(200, 2, is_cpu)
      whole = 0.1; part = 0.1; held = 0.1; total = 0.1
      !$acc parallel loop reduction(+:whole) num_gangs(7)
      do i = 1, 20000
        whole(mod(i, 4) + 1) = whole(mod(i, 4) + 1) + 1 / real(i)
      end do
      !$acc parallel loop reduction(+:part(1:bins), held, total) num_gangs(7)
      do i = 1, 20000
        part(mod(i, bins) + 1) = part(mod(i, bins) + 1) + 1 / real(i)
        held = held + 1 / real(i)
        total = total + 1 / real(i)
      end do
      found = [whole, part(:bins), held, total]
      if (.not. all(abs([sum(whole) - 0.3, sum(part) - 0.5, held, total] - 10.581) <= 0.01)) &
        error stop 'sums'
      if (run == 1) first = found
      if (is_cpu .and. any(found /= first)) error stop 'same bits in arrays'
    end do
  end subroutine
end program
