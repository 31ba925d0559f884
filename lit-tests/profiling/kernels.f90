! Each kernel of a `kernels` construct is reported at its loop, also if that runs in order.
! RUN: acc-flang -w %s -o %t && env ACC_NOTIFY=1 %t 2>&1 | FileCheck %s
real :: a(1000)
!$acc kernels
! CHECK: kernels.f90:[[@LINE+1]] (main): launch
do i = 1, 1000
  a(i) = 1
end do
! CHECK-NEXT: kernels.f90:[[@LINE+1]] (main): launch gangs=1
do i = 2, 1000
  a(i) = a(i) + a(i - 1)
end do
!$acc end kernels
if (a(1000) /= 1000) error stop 'sums'
end
