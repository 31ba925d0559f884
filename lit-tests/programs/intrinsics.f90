! Statements that flang compiles to library calls, or with temporaries, are safe on several gangs.
! RUN: %self-check
program intrinsics
  implicit none
  integer, parameter :: n = 3000
  real(8) :: got(n), a(4, n)
  character(8) :: labels(n)
  integer :: i
  a = reshape([(mod(7 * i, 11), i = 1, 4 * n)], shape(a))
  !$acc parallel loop num_gangs(5)
  do i = 1, n
    block
      real(8) :: square(2, 2), row(4)
      complex :: z
      row = a(4:1:-1, i)
      row(2:4) = row(1:3)
      square = reshape(row, [2, 2])
      z = cmplx(3, 4)**mod(i, 3) / cmplx(0, i)
      got(i) = sum(matmul(square, square)) + maxval(row) + dot_product(row, a(:, i)) &
        + modulo(real(i, 8), 7d0) + nint(abs(z) * i) + first(a(::2, i) + 1)
      labels(i) = 'n' // achar(48 + mod(i, 10))
    end block
  end do
  do i = 1, n
    associate (row => a([4, 4, 3, 2], i))
      if (got(i) /= (row(1) + row(2)) * (row(1) + row(3)) + (row(3) + row(4)) * (row(2) + row(4)) &
        + maxval(row) + sum(row * a(:, i)) + mod(i, 7) + 5**mod(i, 3) + a(1, i) + 1) error stop 'values'
    end associate
  end do
  if (labels(7) /= 'n7' .or. labels(2999) /= 'n9') error stop 'strings'

  !$acc parallel loop
  do i = 1, n
    associate (choices => [a(1, i), 20d0, real(i, 8)])
      got(i) = choices(1 + mod(i, 3))
    end associate
  end do
  if (any(got(2998:) /= [20d0, 2999d0, a(1, n)])) error stop 'constructor'
contains
  real(8) function first(x)
    !$acc routine seq
    real(8) :: x(:)
    first = x(1)
  end function
end program
