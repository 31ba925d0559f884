! A loop's limits are those from before it, even if it changes their variables or has copies of them.
! RUN: %self-check
program limits
  implicit none
  integer, parameter :: many = 3000
  integer :: n, first, step, i, j, counts(2), which, marks(2 * many), total
  integer, allocatable :: held

  n = many
  !$acc parallel loop num_gangs(16) reduction(+:n)
  do i = 1, n
    n = n + 1
  end do
  if (n /= 2 * many) error stop 'upper limit'

  !$acc parallel
  !$acc loop reduction(+:n)
  do i = 1, n
    n = n + 1
  end do
  !$acc end parallel
  if (n /= 4 * many) error stop 'a separate loop directive'

  first = 1
  step = 2
  !$acc parallel loop num_gangs(16) reduction(+:first) reduction(max:step) async
  do i = first, many, step
    first = first + 1
    step = max(step, i)
  end do
  !$acc wait
  if (first /= 1 + many / 2 .or. step /= many - 1) error stop 'lower limit and step'

  n = 50
  !$acc data copy(n)
  !$acc parallel loop collapse(2) num_gangs(16) reduction(+:n)
  do j = 1, n
    do i = 1, twice(n)
      n = n + 1
    end do
  end do
  !$acc kernels loop independent reduction(+:n)
  do i = 1, n
    n = n + 1
  end do
  !$acc kernels
  do i = 1, n
    n = n + 1
  end do
  !$acc end kernels
  !$acc end data
  if (n /= 4 * 5050) error stop 'on the device'

  counts = [0, many]
  which = 2
  held = many
  !$acc parallel num_gangs(16)
  !$acc loop gang reduction(+:counts, held)
  do i = 1, counts(which) + held
    if (mod(i, 2) == 0) cycle
    counts = counts + 1
    held = held + 1
  end do
  !$acc end parallel
  if (any(counts /= [many, 2 * many]) .or. held /= 2 * many) error stop 'array and allocatable'

  n = many
  marks = 0
  !$acc parallel loop num_gangs(16) copy(n)
  do i = 1, n
    marks(i) = 1
    !$acc atomic
    n = n + 1
  end do
  if (n /= 2 * many .or. sum(marks) /= many) error stop 'atomic'

  n = 50
  total = 0
  !$acc parallel loop collapse(2) private(n) reduction(+:total)
  do j = 1, n
    do i = 1, n
      n = i
      total = total + n
    end do
  end do
  if (total /= 50 * 1275) error stop 'private'

  n = 50
  !$acc parallel loop gang firstprivate(n) copy(marks)
  do j = 1, 4
    first = n
    !$acc loop vector reduction(+:first)
    do i = 1, first
      first = first + j
    end do
    marks(j) = first
  end do
  if (any(marks(:4) /= [100, 150, 200, 250])) error stop 'inner loop'

  n = 50
  !$acc parallel loop collapse(2) num_gangs(16) reduction(+:n)
  do j = 1, n
    do i = 1, n
      select case (i)
      case (:20)
        n = n + 1
      end select
    end do
  end do
  if (n /= 1050) error stop 'collapsed, with a branch'

  n = 50
  !$acc serial copy(n)
  !$acc loop seq reduction(+:n)
  do i = 1, n
    if (i > 60) exit
    n = n + 1
  end do
  !$acc end serial
  if (n /= 100) error stop 'with an exit'

  !$acc serial copy(total)
  i = 4
  do i = i + 1, 50
    if (mod(i, 4) == 0) exit
  end do
  total = i
  !$acc end serial
  if (total /= 8) error stop 'its own index'
contains
  integer function twice(x)
    !$acc routine seq
    integer, intent(in) :: x
    twice = 2 * x
  end function
end program
