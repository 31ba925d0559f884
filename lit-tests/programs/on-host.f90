! A construct that `if` or `self` keeps on the host has the meaning that it has on a device.
! RUN: %self-check
program on_host
  implicit none
  call run(.true.)
  call run(.false.)
contains
  subroutine run(offload)
    logical :: offload
    integer :: a(100), table(2), kept, total, i
    a = 0; table = 3; kept = 5; total = 1
    !$acc parallel loop if(offload) firstprivate(table) reduction(+:total)
    do i = 100, 1, -3
      table(2) = i
      kept = 2 * i
      a(i) = table(1) + table(2) + kept
      total = total + 1
    end do
    if (a(100) /= 303 .or. a(1) /= 6 .or. a(2) /= 0 .or. total /= 35) error stop 'negative step'
    if (any(table /= 3) .or. kept /= 5) error stop 'a private write leaked'
    !$acc kernels self(.not. offload) default(none) copy(a)
    a = 2 * a
    !$acc end kernels
    if (a(1) /= 12) error stop 'self'
  end subroutine
end program
