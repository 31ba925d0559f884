! Components of derived types: implicit, listed, and deep-copied by hand.
! RUN: %self-check
module shapes
  implicit none
  type mesh
    integer :: n
    character(4) :: name = 'fine', tags(2) = 'x'
    real :: weights(0:3)
    real, allocatable :: values(:)
    real, pointer :: view(:) => null()
  contains
    procedure :: double
  end type
  type model
    type(mesh) :: fine
    type(mesh), allocatable :: coarse
    procedure(), pointer, nopass :: hook => null()
  end type
contains
  subroutine double(this)
    class(mesh) :: this
    integer :: i
    !$acc parallel loop
    do i = 1, this%n
      if (this%name == 'fine' .and. this%tags(2)(1:1) == 'x') this%values(i) = 2 * this%values(i)
    end do
  end subroutine

  subroutine clear(any_kind)
    class(*) :: any_kind
    select type (any_kind)
    type is (mesh)
      !$acc serial copy(any_kind)
      any_kind%weights = 0
      !$acc end serial
    end select
  end subroutine

  pure real function first_value(m)
    !$acc routine seq
    type(mesh), intent(in) :: m
    first_value = m%values(1)
  end function
end module

program derived_types
  use shapes
  implicit none
  type(model) :: m
  type(mesh) :: many(3)
  real, target :: other(50)
  real :: seen
  integer :: i, k

  m%fine%n = 50
  m%fine%weights = [1, 2, 3, 4]
  allocate(m%fine%values(50))
  m%fine%view => other
  other = 1
  !$acc parallel loop
  do i = 1, m%fine%n
    m%fine%values(i) = m%fine%weights(mod(i, 4)) + m%fine%view(i)
    if (i > 50) m%coarse%values(i) = m%coarse%n
  end do
  if (any(m%fine%values(1:4) /= [3, 4, 5, 2])) error stop 'no clauses'

  !$acc data copy(m%fine%values)
  call m%fine%double()
  !$acc end data
  if (m%fine%values(1) /= 6) error stop 'only a component is mapped'

  !$acc enter data copyin(m)
  !$acc enter data copyin(m%fine%values)
  call m%fine%double()
  !$acc serial present(m) copyout(seen)
  seen = first_value(m%fine)
  m%fine%n = 10
  !$acc end serial
  !$acc exit data copyout(m%fine%values)
  !$acc exit data copyout(m)
  if (seen /= 12 .or. m%fine%values(1) /= 12 .or. m%fine%n /= 10) error stop 'deep copy'

  !$acc parallel loop copy(m%fine%weights, m%fine%values(2:3))
  do i = 2, 3
    m%fine%weights(i) = m%fine%n
    m%fine%values(i) = -1
  end do
  if (any(m%fine%weights /= [1, 2, 10, 10]) .or. any(m%fine%values(1:4) /= [12, -1, -1, 8])) error stop 'listed'

  call clear(m%fine)
  if (any(m%fine%weights /= 0)) error stop 'a selector in a clause'

  ! The components are allocated after their parent is mapped, so attaching must bring their bounds.
  !$acc enter data create(many)
  do k = 1, 3
    allocate(many(k)%values(k:2 * k))
    !$acc enter data create(many(k)%values)
  end do
  !$acc parallel loop gang present(many)
  do k = 1, 3
    !$acc loop vector
    do i = lbound(many(k)%values, 1), ubound(many(k)%values, 1)
      many(k)%values(i) = 10 * k + i
    end do
  end do
  do k = 1, 3
    !$acc exit data copyout(many(k)%values)
    if (any(many(k)%values /= [(10 * k + i, i = k, 2 * k)])) error stop 'array of records'
  end do

  !$acc enter data copyin(other)
  many(2)%view => other
  !$acc enter data attach(many(2)%view)
  !$acc serial present(many)
  many(2)%view(5) = 7
  !$acc end serial
  !$acc exit data detach(many(2)%view)
  !$acc exit data copyout(other) delete(many)
  if (other(5) /= 7) error stop 'attach'
end program
