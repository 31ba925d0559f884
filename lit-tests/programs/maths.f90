! Real and complex functions give what they give on the host, to within rounding.
! RUN: %self-check
program maths
  implicit none
  integer, parameter :: n = 200
  real(8) :: x(n), y(n)
  real :: single(n)
  complex(8) :: z(n), w(n)
  complex :: narrow(n)
  integer :: i
  x = [(0.037d0 * i, i = 1, n)]
  z = cmplx(x - 3, 2 - x / 2, 8)
  !$acc parallel loop
  do i = 1, n
    y(i) = of_real(x(i))
    single(i) = exp(-real(x(i))) + log(real(x(i)))**2 + real(x(i))**1.5
    w(i) = of_complex(z(i), i)
    narrow(i) = sqrt(cmplx(z(i))) / exp(cmplx(z(i)))
  end do
  do i = 1, n
    if (.not. abs(y(i) / of_real(x(i)) - 1) <= 1d-12) error stop 'real'
    if (.not. abs(single(i) / (exp(-x(i)) + log(x(i))**2 + x(i)**1.5d0) - 1) <= 1e-5) &
      error stop 'single'
    if (.not. abs(w(i) / of_complex(z(i), i) - 1) <= 1d-11) error stop 'complex'
    if (.not. abs(narrow(i) / (sqrt(z(i)) / exp(z(i))) - 1) <= 1e-5) error stop 'single complex'
  end do
contains
  real(8) function of_real(x)
    !$acc routine seq
    real(8), value :: x
    of_real = 9 + sin(x) + cos(x) * tanh(x) + atan2(x, 2d0) + erf(x) + sqrt(x) + x**nint(x) &
      + log10(x) + modulo(-x, 1.1d0) + floor(x) + sign(1d0, 3 - x) + gamma(x)
  end function

  complex(8) function of_complex(z, i)
    !$acc routine seq
    complex(8), value :: z
    integer, value :: i
    of_complex = 50 + merge(log(z), conjg(z), i > 90) + z**(mod(i, 5) - 2) + sin(z) / cos(z) &
      + abs(z) + z**(0.5d0, 0.1d0)
  end function
end program
