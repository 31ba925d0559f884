! Routines at each level of parallelism, and `bind`.
! RUN: %self-check
module library
  implicit none
contains
  subroutine add_gang(a, n)
    !$acc routine gang
    integer :: n, a(n), i
    !$acc loop gang vector
    do i = 1, n
      a(i) = a(i) + 1
    end do
  end subroutine

  subroutine add_plane(a, n, m)
    !$acc routine gang(dim: 2)
    integer :: n, m, a(n, m), j
    !$acc loop gang(dim: 2)
    do j = 1, m
      call add_gang(a(:, j), n)
    end do
  end subroutine

  ! In a gang routine, a loop that names no level is the gangs'.
  subroutine add_implied(a, n)
    !$acc routine gang
    integer :: n, a(n), i
    !$acc loop
    do i = 1, n
      a(i) = a(i) + 1
    end do
  end subroutine

  subroutine row_sums(a, sums, n, m)
    !$acc routine worker
    integer :: n, m, a(n, m), sums(m), j
    !$acc loop worker
    do j = 1, m
      sums(j) = total(a(:, j), n)
    end do
  end subroutine

  integer function total(a, n)
    !$acc routine vector nohost
    integer :: n, a(n), i
    total = 0
    !$acc loop vector reduction(+:total)
    do i = 1, n
      total = total + a(i)
    end do
  end function

  integer function on_device()
    !$acc routine seq
    on_device = 2
  end function

  integer function by_name()
    !$acc routine seq bind(on_device)
    by_name = 1
  end function

  integer function by_string()
    !$acc routine seq device_type(multicore) bind("linker_name") device_type(radeon) bind("absent")
    by_string = 10
  end function

  integer function renamed() bind(C, name="linker_name")
    renamed = 20
  end function

  integer function indirect()
    !$acc routine seq
    indirect = by_name() + by_string()
  end function
end module

! Its callers do not know that it has a gang loop.
subroutine add_hidden(a, n)
  integer :: n, a(n), i
  !$acc loop gang
  do i = 1, n
    a(i) = a(i) + 1
  end do
end subroutine

program routines
  use library
  use openacc
  implicit none
  integer, parameter :: n = 1001, m = 37
  integer :: a(n, m), sums(m), j, which, expected

  a = 0
  !$acc data copy(a)
  !$acc parallel
  call add_gang(a, n * m)
  !$acc end parallel
  !$acc parallel num_gangs(7)
  call add_implied(a, n * m)
  !$acc end parallel
  !$acc parallel num_gangs(3, 2)
  call add_plane(a, n, m)
  !$acc end parallel
  !$acc parallel loop
  do j = 1, m
    call add_gang(a(:, j), n)
  end do
  !$acc parallel loop
  do j = 1, m
    call add_hidden(a(:, j), n)
  end do
  !$acc parallel num_gangs(3)
  call add_hidden(a, n * m)
  !$acc end parallel
  !$acc kernels
  call add_gang(a, n * m)
  !$acc end kernels
  !$acc end data
  call add_gang(a, n * m)
  if (any(a /= 8)) error stop 'each iteration runs once'

  !$acc parallel loop gang
  do j = 1, m - 1, 4
    call row_sums(a(:, j:j + 3), sums(j:j + 3), n, 4)
  end do
  if (any(sums(:m - 1) /= 8 * n)) error stop 'worker and vector'

  !$acc serial copyout(which)
  which = 100 * by_name() + indirect()
  !$acc end serial
  select case (acc_get_device_type())
  case (acc_device_host)
    expected = 111
  case (acc_device_multicore)
    expected = 222
  case default
    expected = 212
  end select
  if (which /= expected .or. indirect() /= 11) error stop 'bind'
end program
