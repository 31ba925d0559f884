! Loops whose independence turns on what Fortran says of sections, pointers, arguments and temporaries.
! Each is scheduled alike with and without optimisation, and gives the serial result.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: acc-flang -w -O0 -Minfo %s -o plain 2>&1 | FileCheck %s
! RUN: acc-flang -w -O2 -Minfo %s -o optimised 2>&1 | FileCheck %s
! RUN: flang %s -o serial && ./serial > wanted
! RUN: env ACC_DEVICE_TYPE=multicore ./plain | diff wanted -
! RUN: env ACC_DEVICE_TYPE=multicore ./optimised | diff wanted -
module parts
  implicit none
  integer, parameter :: n = 400
  type cell
    integer :: x(0:3), y
    integer, allocatable :: own(:)
  end type
  integer :: g(5, n)
contains
  pure integer function total(v)
    !$acc routine seq
    integer, intent(in) :: v(:)
    total = sum(v)
  end function

  integer function second(v)
    !$acc routine seq
    integer :: v(2)
    second = v(2)
  end function

  integer function twice(x)
    !$acc routine seq
    integer :: x
    twice = 2 * x
  end function

  pure subroutine fill(v, x)
    integer, intent(out) :: v(3)
    integer, intent(in) :: x
    v = x
  end subroutine

  subroutine columns(m, d, c, q)
    integer :: m, d(3, m), c(m, m), i
    type(cell) :: q(m)
    !$acc kernels
    ! CHECK: [[@LINE+1]]: loop gang
    do i = 1, m
      d(:, i) = [i, 2 * i, c(2, i)]
      c(1:3, i) = c(1:3, i) + d(:, i)
      q(i)%x(1:3) = q(i)%x(1:3) + d(:, i)
      q(i)%own(2:4) = 0
    end do
    ! CHECK: [[@LINE+1]]: loop gang
    do i = 1, m
      call fill(c(4:6, i), d(3, i))
    end do
    ! CHECK: [[@LINE+1]]: loop seq
    do i = 2, m
      d(1:2, i) = mod(d(2:3, i - 1) + i, 100)
    end do
    !$acc end kernels
  end subroutine

  ! A substring of a section reaches past the section's first element.
  subroutine substrings()
    character(4) :: long(3, n)
    character(1) :: short(3, n)
    integer :: i
    long = 'none'
    long(2, 1) = 'some'
    short = long
    !$acc kernels
    ! CHECK: [[@LINE+1]]: loop seq
    do i = 2, n
      long(:, i)(1:4) = long(2, i - 1)
    end do
    ! CHECK: [[@LINE+1]]: loop seq
    do i = 2, n
      short(:, i)(1:1) = short(2, i - 1)
    end do
    !$acc end kernels
    print *, count(long == 'some'), count(short == 's')
  end subroutine

  subroutine allocatable_scratch(b, c, m)
    integer :: m, b(n), c(m, n), j
    integer, allocatable :: v(:)
    allocate (v(m))
    !$acc parallel loop
    ! CHECK: [[@LINE+2]]: loop gang
    ! CHECK-NEXT: implicit private(v)
    do j = 1, n
      v = c(:, j)
      b(j) = b(j) + sum(v)
    end do
  end subroutine

  subroutine scratch(b, v, m)
    integer :: m, b(n), v(m, 3), j
    !$acc parallel loop copy(v)
    ! CHECK: [[@LINE+2]]: loop gang
    ! CHECK-NEXT: implicit private(v)
    do j = 1, n
      v = j
      b(j) = b(j) + sum(v)
    end do
  end subroutine

  subroutine show(values)
    integer, intent(in) :: values(:)
    integer :: i
    print *, sum([(int(values(i), 8) * i, i = 1, size(values))])
  end subroutine
end module

program subscripts
  use parts
  implicit none
  integer :: a(-2:n - 3, n), b(n), d(3, n), w(4, 3), i, j
  integer, target :: t(n, n)
  integer, pointer :: p(:)
  type(cell) :: q(n)

  a = reshape([(mod(7 * i, 23), i = 1, n * n)], shape(a))
  t = a
  b = a(:, 2)
  g = a(:2, :)
  do i = 1, n
    q(i) = cell(i, 2 * i, b)
  end do

  !$acc kernels
  ! CHECK: [[@LINE+1]]: loop gang
  do i = 2, n
    g(1, i) = g(2, i - 1) + twice(g(1, i)) + twice(i + 1)
  end do
  ! CHECK: [[@LINE+1]]: loop gang
  do i = 2, n
    q(i)%x(0) = q(i - 1)%x(1) + q(i - 1)%y
  end do
  ! CHECK: [[@LINE+1]]: loop seq
  do i = 2, n
    q(i)%x(1:2) = q(i - 1)%x(0:1) + 1
  end do
  ! An element that is passed as an array leads to those after it.
  ! CHECK: [[@LINE+1]]: loop seq
  do i = n - 1, 1, -1
    b(i) = b(i) + mod(second(b(i)), 5)
  end do
  ! CHECK: [[@LINE+1]]: loop gang
  do j = 1, n
    a(0, j) = total(a(:, j)) + maxval(a(1:, j)) + count(a(:, j) > 3)
  end do
  ! CHECK: [[@LINE+1]]: loop seq
  do j = 2, n
    a(1, j) = mod(total(a(1, :j)), 9)
  end do
  ! CHECK: [[@LINE+1]]: loop gang
  do j = 1, n
    a(2:, j) = a(1:n - 4, j)
  end do
  ! CHECK: [[@LINE+1]]: loop gang vector
  do j = 1, n
    block
      integer :: own(3), k
      k = 1 + mod(j, 3)
      own = j
      own(k) = b(j)
      b(j) = own(1) + own(2) * own(3)
    end block
  end do
  ! CHECK: [[@LINE+1]]: loop gang
  do j = 1, n
    w = 1
    w(3, 2) = j
    b(j) = b(j) + sum(w) + w(1 + mod(a(5, j), 4), 2)
  end do
  associate (odd => b(1::2), even => b(2::2), later => b(3::2))
    ! CHECK: [[@LINE+1]]: loop gang
    do i = 1, n / 2
      odd(i) = odd(i) + even(n / 2 + 1 - i)
    end do
    ! CHECK: [[@LINE+1]]: loop seq
    do i = 1, n / 2 - 1
      later(i) = mod(odd(i) + later(i), 1000)
    end do
  end associate
  !$acc end kernels

  ! The same subscript of a pointer is another element once the pointer has moved.
  !$acc kernels
  ! CHECK: [[@LINE+1]]: loop seq
  do j = 1, n / 2
    p => t(n / 2 + 1 - j:, 1)
    p(j) = p(j) + j
  end do
  !$acc end kernels
  !$acc parallel loop private(p)
  ! CHECK: [[@LINE+1]]: loop gang
  do j = 1, n
    p => t(:, j)
    p(1) = p(1) + j
    !$acc loop auto
    ! CHECK: [[@LINE+1]]: loop vector
    do i = 2, n
      p(i) = p(i) + i
    end do
  end do

  call scratch(b, w, 4)
  call allocatable_scratch(b, g, 5)
  call columns(n, d, a, q)
  call substrings()
  call show([d])
  call show([(q(i)%own, i = 1, n)])
  call show([a])
  call show(b)
  call show([g])
  call show([t])
  call show([(q(i)%x, i = 1, n)])
end program
