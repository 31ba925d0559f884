! `declare` in modules and procedures, with routines that use the device's copies.
! RUN: %self-check
module state
  implicit none
  integer :: factor = 3, table(4) = [1, 2, 3, 4], scratch(4), resident(4), linked(100)
  integer, allocatable :: field(:), other(:)
  integer, pointer :: view(:)
  integer :: first, second(2)
  common /pair/ first, second
  !$acc declare copyin(factor, table) create(scratch, field, other, view, /pair/)
  !$acc declare device_resident(resident) link(linked)
contains
  integer function lookup(i)
    !$acc routine seq
    integer, value :: i
    lookup = factor * table(i) + helper()
  end function

  ! It has no directive, but a routine calls it.
  integer function helper()
    helper = first + second(2)
  end function

  subroutine fill(value)
    !$acc routine gang
    integer, value :: value
    integer :: i
    !$acc loop
    do i = lbound(field, 1), ubound(field, 1)
      field(i) = value + i
    end do
  end subroutine

  subroutine bump(i)
    !$acc routine seq
    integer, value :: i
    linked(i) = linked(i) + 1
  end subroutine
end module

program declare
  use openacc
  use state
  implicit none
  logical :: separate
  integer :: i, results(4), own

  separate = acc_get_property(0, acc_device_current, acc_property_shared_memory_support) == 0
  if (.not. (acc_is_present(table) .and. acc_is_present(resident))) error stop 'present at start'
  if (separate .and. acc_is_present(linked)) error stop 'link maps nothing'

  ! The device has the initial values until it is updated.
  factor = 5
  first = 100
  second = 10
  !$acc update device(/pair/)
  if (separate) first = -1
  !$acc parallel loop
  do i = 1, 4
    results(i) = lookup(i) + 1000 * factor
  end do
  if (any(results /= merge(3, 5, separate) * (table + 1000) + 110)) error stop 'initial values'
  if (lookup(1) /= 15 + first) error stop 'the host keeps its own'

  ! A declared scalar is shared, not firstprivate.
  !$acc serial
  factor = 7
  resident = 2
  !$acc end serial
  !$acc serial
  scratch = factor * resident
  !$acc end serial
  !$acc update self(factor, scratch)
  if (factor /= 7 .or. any(scratch /= 14)) error stop 'shared scalar'

  linked = 1
  !$acc parallel loop copy(linked(11:20)) async
  do i = 11, 20
    call bump(i)
  end do
  !$acc wait
  if (sum(linked) /= 110 .or. linked(11) /= 2) error stop 'link'

  allocate(field(-2:500))
  call check_field(1)
  deallocate(field)
  allocate(field(9000), stat=i)
  call check_field(2)
  field = [1, 2, 3]
  call check_field(3)
  call resize(field, 70)
  call check_field(4)

  field = 0
  call move_alloc(field, other)
  !$acc update self(other)
  if (separate .and. other(70) /= 74) error stop 'move_alloc keeps the copy'
  !$acc serial copyout(results(1:1))
  results(1) = count_allocated()
  !$acc end serial
  if (results(1) /= 1) error stop 'allocation status'

  allocate(view(30))
  if (.not. acc_is_present(view)) error stop 'pointer'
  call free_view

  ! A device that starts again has it all again.
  call acc_shutdown(acc_get_device_type())
  if (.not. (acc_is_present(table) .and. acc_is_present(other))) error stop 'after shutdown'

  results = 1
  own = 1
  call locals(results, own, 4)
  if (any(results /= [3, 4, 5, 6]) .or. own /= 2) error stop 'procedure'
  call locals(results, own, 0)
  if (separate .and. acc_is_present(results)) error stop 'early return'
  deallocate(other)
  call produce(other)
  if (any(other /= 8)) error stop 'dummy allocatable'
contains
  subroutine check_field(value)
    integer :: value, i
    !$acc parallel
    call fill(value)
    !$acc end parallel
    !$acc update self(field)
    if (any(field /= [(value + i, i = lbound(field, 1), ubound(field, 1))])) error stop 'field'
  end subroutine

  subroutine resize(a, n)
    integer, allocatable :: a(:)
    integer :: n
    deallocate(a)
    allocate(a(n))
  end subroutine

  integer function count_allocated()
    !$acc routine seq
    count_allocated = count([allocated(field), allocated(other)])
  end function

  subroutine free_view
    integer, pointer :: old(:)
    old => view
    deallocate(view)
    if (separate .and. acc_is_present(old)) error stop 'deallocation'
  end subroutine

  subroutine locals(a, scalar, n)
    integer :: a(:), scalar, n, i, work(n)
    integer, allocatable :: more(:)
    !$acc declare copy(a, scalar) create(work, more)
    if (n == 0) return
    allocate(more(n))
    !$acc parallel loop present(work, more)
    do i = 1, n
      work(i) = i
      more(i) = a(i)
    end do
    !$acc serial default(present)
    a = work + more + scalar
    scalar = 2
    !$acc end serial
    call nested(a, n)
  end subroutine

  subroutine nested(a, n)
    integer :: n, a(n)
    !$acc declare present(a)
    !$acc host_data use_device(a)
    call on_device(a)
    !$acc end host_data
  end subroutine

  subroutine on_device(a)
    integer :: a(4), seen
    !$acc declare deviceptr(a)
    !$acc serial copyout(seen)
    seen = a(4)
    !$acc end serial
    if (seen /= 6) error stop 'deviceptr'
  end subroutine

  subroutine produce(a)
    integer, allocatable :: a(:), own(:)
    call produce_in(own)
    a = own
  end subroutine

  subroutine produce_in(a)
    integer, allocatable :: a(:)
    !$acc declare copyout(a)
    allocate(a(5))
    !$acc kernels present(a)
    a = 8
    !$acc end kernels
  end subroutine
end program
