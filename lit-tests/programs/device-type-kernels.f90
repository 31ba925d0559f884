! A `kernels` construct that each type of device splits in its own way.
! RUN: %self-check
program variants
  implicit none
  integer :: a(24, 24), i, j, step, total
  a = 0
  total = 0
  !$acc kernels loop device_type(multicore) gang vector device_type(nvidia) gang(4) collapse(2)
  do j = 1, 24
    do i = 1, 24
      a(i, j) = i
    end do
  end do
  !$acc kernels loop device_type(host) seq device_type(*) tile(4, 4) async(1)
  do j = 1, 24
    do i = 1, 24
      a(i, j) = a(i, j) + j
    end do
  end do
  !$acc wait
  !$acc kernels device_type(multicore) num_gangs(2) device_type(nvidia) vector_length(32)
  do step = 1, 3
    if (a(1, 1) > 0) then
      !$acc loop reduction(+:total) device_type(multicore) independent device_type(*) gang
      do i = 1, 24
        total = total + a(i, step)
      end do
    end if
  end do
  !$acc end kernels
  if (total /= 3 * 300 + 24 * 6) error stop 'total'
end program
