! Branches out of an inner loop, out of a data construct, and within `kernels`.
! RUN: %self-check
module searches
contains
  integer function first_above(a, n, limit)
    !$acc routine seq
    integer :: n, a(n), limit, k
    first_above = 0
    !$acc loop seq
    do k = 1, n
      first_above = k
      if (a(k) > limit) return
    end do
    first_above = -1
  end function
end module

program branches
  use searches
  implicit none
  integer, parameter :: n = 40
  integer :: a(n), expected(n), i
  expected = [(ceiling(sqrt(real(i))), i = 1, n)]
  call out_of_inner_loops()
  call loops_that_do_not_count()
  call in_kernels()
  call out_of_data(1)
  if (any(a /= 1)) error stop 'return from data'
  call out_of_data(2)
  if (any(a /= 3)) error stop 'goto out of data'
contains
  subroutine out_of_inner_loops()
    integer :: squares(9), work(2), i, j, k
    a = 0
    !$acc parallel loop
    rows: do i = 1, n
      !$acc loop seq private(work)
      do k = 1, 5
        work = k
        a(i) = work(2)
        if (k * k >= i) cycle rows
      end do
      a(i) = -1
    end do rows
    if (any(a /= merge(expected, -1, expected <= 5))) error stop 'cycle'

    !$acc parallel loop gang vector
    do i = 1, n
      !$acc loop seq
      do k = 1, 9
        !$acc loop seq
        do j = 1, k
          if (j * k - i) 5, 10, 10
5         continue
        end do
      end do
      k = -1
10    a(i) = k
    end do
    if (any(a /= expected)) error stop 'a branch out of two loops'

    !$acc kernels loop independent
    do i = 1, n
      search: block
        !$acc loop seq
        do k = 1, 9
          a(i) = -k
          if (k * k >= i) exit search
          goto (20), merge(1, 0, k == 6)
        end do
      end block search
      cycle
20    a(i) = 0
    end do
    if (any(a /= merge(-expected, 0, expected <= 6))) error stop 'exit, and a computed goto'

    squares = [(k * k, k = 1, 9)]
    !$acc parallel loop
    do i = 1, n
      a(i) = first_above(squares, 9, i - 1)
    end do
    if (any(a /= expected)) error stop 'return'
  end subroutine

  subroutine loops_that_do_not_count()
    integer :: i, k, t
    real :: x
    !$acc parallel loop
    do i = 1, n
      k = 1
      t = 1
      !$acc loop seq private(t)
      do while (k * k < i)
        t = k + 1
        k = t
      end do
      a(i) = k * t
      !$acc loop seq
      do
        k = k - 1
        if (k == 0) exit
      end do
      do x = 0.5, 2, 0.5
        k = k + int(2 * x)
      end do
      a(i) = a(i) + k
    end do
    if (any(a /= expected + 10)) error stop 'loops that do not count'
  end subroutine

  subroutine in_kernels()
    integer :: b(n), i, k, v, step
    !$acc kernels
    !$acc loop independent
    do i = 1, n
      do k = 1, 20
        if (k * k >= i) exit
      end do
      a(i) = k
    end do
    do i = 1, n
      select case (mod(i, 3))
      case (0)
        b(i) = 0
        cycle
      case (1)
        v = i
      case default
        v = 1
      end select
      do while (v > 4)
        v = v / 2
      end do
      b(i) = v
    end do
    !$acc end kernels
    if (any(a /= expected)) error stop 'a search in kernels'
    if (b(3) /= 0 .or. b(5) /= 1 .or. b(7) /= 3 .or. b(40) /= 2) error stop 'branches in kernels'

    !$acc kernels
    do step = 1, 100
      do i = 1, n
        a(i) = a(i) + 1
      end do
      if (a(1) == 4) exit
    end do
    !$acc end kernels
    if (any(a /= expected + 3) .or. step /= 3) error stop 'a loop around a kernel that ends early'
  end subroutine

  subroutine out_of_data(way)
    integer :: way
    a = way - 1
    !$acc data copy(a)
    !$acc kernels
    a = a + 1
    !$acc end kernels
    if (way == 1) return
    if (way == 2) goto 30
    !$acc end data
    a = 0
30  a = a + 1
  end subroutine
end program
