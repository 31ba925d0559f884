! An associate name for a pointer or an allocatable is an ordinary variable, and may be in any clause.
! RUN: %self-check
program associate_names
  implicit none
  type state
    integer, pointer :: u(:), count
    integer, allocatable :: v(:, :)
  end type
  type(state) :: s
  integer, target :: whole(20)
  integer, allocatable :: work(:)
  integer :: i
  whole = 0
  s%u(0:) => whole(::2)
  allocate(s%v(2:3, 10), s%count, work(2), source=0)
  associate (u => s%u, v => s%v, count => s%count, w => work)
    !$acc parallel loop copyout(u) private(w)
    do i = 0, 9
      w = i
      u(i) = sum(w)
    end do
    !$acc data copyin(u) copy(v(:, 2:9))
    !$acc parallel loop present(u, v(:, 2:9)) reduction(+:count)
    do i = 2, 9
      v(3, i) = u(i)
      count = count + 1
    end do
    !$acc end data
    !$acc enter data copyin(u)
    !$acc kernels present(u(1:2)) copy(count)
    u(1) = -count
    !$acc end kernels
    !$acc exit data copyout(u)
  end associate
  if (any(whole(:6) /= [0, 0, -8, 0, 4, 0]) .or. s%count /= 8) error stop 'pointers'
  if (sum(s%v) /= 88 .or. s%v(3, 9) /= 18) error stop 'allocatable'
end program
