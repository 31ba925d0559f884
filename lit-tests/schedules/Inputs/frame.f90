! What surrounds the loops of loops.test. The part between BEGIN and END is repeated for each.
module loops
  use iso_c_binding
  implicit none
  real(8), bind(c) :: g(0:63, 0:63, 0:1)
  real(8) :: last
  interface
    real(8) function next_number() bind(c)
    end function
  end interface
contains
  real(8) function square(x)
    real(8) :: x
    square = x * x
  end function

  subroutine bump(x)
    real(8) :: x
    x = x + 1
  end subroutine

  subroutine pass_on(a, i)
    real(8) :: a(0:4095)
    integer :: i
    a(i + 1) = a(i)
  end subroutine

  subroutine remember(x)
    real(8) :: x
    last = x
  end subroutine

  ! BEGIN
  subroutine fortran_NAME(n, m, h, a, b, list, u, v, at_p, at_q, results) bind(c)
    integer, value :: n, m, h
    real(8) :: a(0:4095), b(0:4095), u(0:m - 1, 0:n - 1), v(0:m - 1, 0:n - 1), results(4)
    integer(8) :: list(0:4095), c, k
    type(c_ptr), value :: at_p, at_q
    real(8), pointer :: p(:), q(:)
    real(8) :: s, t, w(0:3)
    integer :: i, j, l
    logical :: found, holds
    call c_f_pointer(at_p, p, [64])
    call c_f_pointer(at_q, q, [64])
    p(0:) => p
    q(0:) => q
    s = 1; c = 0; found = .false.; holds = .true.; w = 1
    ! LOOP
    results = [real(8) :: s, c, merge(1, 0, found), merge(1, 0, holds)]
  end subroutine
  ! END
end module
