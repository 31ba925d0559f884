! A clause on `block(k)%v` names one component, but the code under it follows `k`.
! RUN: %self-check
program subscripted_components
  implicit none
  type patch
    integer, allocatable :: v(:)
    integer :: edge(0:1), tag
  end type
  type(patch), target :: block(3)
  type(patch), pointer :: node
  integer :: i, k, order(3) = [3, 1, 2]
  do k = 1, 3
    allocate(block(k)%v(4), source=0)
    block(k)%edge = 0
  end do

  ! Only the component is on the device, and the subscript stays.
  k = 2
  !$acc parallel loop copy(block(k)%v)
  do i = 1, 4
    block(k)%v(i) = k
  end do
  if (any(block(2)%v /= 2)) error stop 'fixed subscript'

  !$acc enter data copyin(block, block(1)%v, block(2)%v, block(3)%v)
  k = 1
  !$acc kernels loop present(block, block(k)%v, block(k)%edge, block(k)%tag)
  do k = 1, 3
    block(k)%v(1) = k
    block(k)%tag = k
  end do
  k = 1
  !$acc serial present(block(order(k))%v, block(k)%edge) copy(k)
  block(order(k))%v(2) = 7
  block(k)%edge(0) = 1
  k = k + 1
  block(order(k))%v(2) = 8
  block(k)%edge(0) = 2
  !$acc end serial
  node => block(1)
  !$acc serial present(block, node%v)
  node%v(3) = 5
  node => block(3)
  node%v(3) = 6
  !$acc end serial
  !$acc exit data copyout(block(1)%v, block(2)%v, block(3)%v)
  !$acc exit data copyout(block)
  if (any([(block(k)%v(1), block(k)%tag, k = 1, 3)] /= [1, 1, 2, 2, 3, 3])) error stop 'loop index'
  if (any([(block(k)%v(2), k = 1, 3)] /= [8, 2, 7])) error stop 'assigned subscript'
  if (any(block%edge(0) /= [1, 2, 0])) error stop 'lower bounds'
  if (any([(block(k)%v(3), k = 1, 3)] /= [5, 2, 6])) error stop 'assigned pointer'
end program
