! Estimates the area of the Mandelbrot set by counting the points of a grid that stay bounded.
!
!   acc-flang -O3 -march=native mandelbrot.f90 -o mandelbrot && ./mandelbrot
program mandelbrot
  use iso_fortran_env, only: int64, real64
  implicit none
  integer, parameter :: n = 1200, max_steps = 1000
  real(real64), parameter :: width = 2.5_real64, spacing = width / n
  real(real64) :: x, y, area
  complex(real64) :: z
  integer :: i, j, step, inside
  integer(int64) :: start, finish, rate

  call system_clock(start, rate)
  inside = 0
  !$acc parallel loop collapse(2) private(x, y, z) reduction(+:inside)
  do j = 1, n
    do i = 1, n
      x = (i - 0.5_real64) * spacing - 2
      y = (j - 0.5_real64) * spacing - width / 2
      z = 0
      do step = 1, max_steps
        if (real(z)**2 + aimag(z)**2 <= 4) z = z * z + cmplx(x, y, real64)
      end do
      if (real(z)**2 + aimag(z)**2 <= 4) inside = inside + 1
    end do
  end do
  call system_clock(finish)

  area = inside * spacing**2
  print '(a, f6.4, a, f5.2, a)', 'area ', area, ' in ', real(finish - start) / rate, ' s'
  if (.not. abs(area - 1.51_real64) <= 0.01_real64) error stop 'wrong area'
end program
