! Numbers of more than 64 bits. No GPU has such reals.
! RUN: env ON_GPUS= %self-check
! RUN: %fails acc-flang --offload-arch=sm_90 -c %s -o %t.o | FileCheck %s
program wide_kinds
  implicit none
  integer, parameter :: wide = selected_real_kind(18)
  real(wide) :: total, counted
  integer(16) :: large
  integer :: i
  total = 0; counted = 0; large = 0
  ! CHECK: wide-kinds.f90:[[@LINE+1]]:{{.*}} error: a real of {{80|128}} bits cannot be used on sm_90
  !$acc parallel loop reduction(+:total, large) copy(counted) num_gangs(4)
  do i = 1, 1002
    total = total + i
    large = large + 2_16**70
    !$acc atomic
    counted = counted + 1
  end do
  if (total /= 502503 .or. large /= 1002 * 2_16**70 .or. counted /= 1002) error stop 'wide numbers'
end program
