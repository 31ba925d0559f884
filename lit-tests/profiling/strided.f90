! The listing says that a region's version for strided arrays is scalar.
! RUN: acc-flang -O3 -Minfo -c %s -o %t.o 2>&1 | FileCheck %s
subroutine twice(a)
  real :: a(:)
  ! CHECK: vectorised for the CPU, {{[0-9]+}} wide; scalar if an array is strided
  !$acc parallel loop
  do i = 1, size(a)
    a(i) = 2 * a(i)
  end do
end
