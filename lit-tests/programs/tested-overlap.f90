! A loop in `kernels` that only overlap could stop is tested at run time.
! RUN: %self-check
! RUN: acc-flang -O2 -Minfo -c %s -o %t.o 2>&1 | FileCheck %s
program overlap
  implicit none
  integer, parameter :: n = 30
  integer, target :: got(n, 4 * n), expected(n, 4 * n)
  integer, pointer :: to(:, :), from(:, :)
  integer :: shift, step, i, j, back(n)

  back = [(n + 1 - i, i = 1, n)]
  do shift = -n, n, 15
    do step = -1, 1, 2
      got = reshape([(mod(i, 97), i = 1, size(got))], shape(got))
      expected = got
      to => expected(:, 2 * n + shift:3 * n + shift - 1)
      from => expected(:, 2 * n:2 * n + step * (n - 1):step)
      do j = 1, n
        do i = 1, n
          to(i, j) = from(back(i), j) + 1
        end do
      end do

      to => got(:, 2 * n + shift:3 * n + shift - 1)
      from => got(:, 2 * n:2 * n + step * (n - 1):step)
      !$acc data copy(got)
      !$acc kernels
      ! CHECK: [[@LINE+2]]: loop gang
      ! CHECK-NEXT: tested at run time
      do j = 1, n
        do i = 1, n
          to(i, j) = from(back(i), j) + 1
        end do
      end do
      !$acc end kernels
      !$acc end data
      if (any(got /= expected)) error stop 1
    end do
  end do
end program
