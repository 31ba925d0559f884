! A gang that reduces into its own copy of a variable waits for no other.
! RUN: acc-flang -O2 -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not=__acclower_lock --implicit-check-not=__acclower_turn
! CHECK: define {{.*}}.acc.kernel.
subroutine rows(a, n)
  real :: a(n, n), fixed(2)
  real, allocatable :: held(:)
  allocate (held(2))
  !$acc parallel loop gang private(fixed, held)
  do j = 1, n
    fixed = 0; held = 0
    !$acc loop vector reduction(+:fixed, held)
    do i = 1, n
      fixed(1) = fixed(1) + a(i, j)
      held(2) = held(2) + a(i, j)**2
    end do
    a(1, j) = fixed(1) / held(2)
  end do
end
