! Checks the module's constants and interfaces against the library, on `discrete`.
program routines
  use, intrinsic :: iso_c_binding
  use openacc
  implicit none
  character(20) :: name, vendor

  if (acc_get_device_type() /= acc_device_discrete .or. openacc_version /= 202211) error stop 1
  if (acc_on_device(acc_device_host) .neqv. .true.) error stop 2
  if (acc_get_property(0, acc_device_multicore, acc_property_shared_memory_support) /= 1) error stop 3
  call lengths()
  call sections()
  call pointers()
  call acc_get_property_string(0, acc_device_current, acc_property_name, name)
  call acc_get_property_string(0, acc_device_current, acc_property_vendor, vendor)
  print '(3a)', trim(name), ' by ', trim(vendor)

contains

  subroutine lengths()
    real(8), save :: a(4) = [1, 2, 3, 4], b(4) = 0, scalar = 5

    call acc_copyin(a(2), 16)
    if (.not. acc_is_present(a(2:3)) .or. acc_is_present(a)) error stop 10
    if (.not. acc_is_present(a(3), 8_8) .or. acc_is_present(a(3), 9)) error stop 11
    call acc_pcreate(b)
    call acc_memcpy_d2d(b, a(2), 16, 0, 0)
    call acc_copyout_async(b, 16_8, 1)
    if (acc_wait_any(2, [acc_async_sync, 1]) /= 2) error stop 12
    if (any(b /= [2, 3, 0, 0]) .or. acc_is_present(b)) error stop 13

    call acc_copyin_async(scalar, acc_async_noval)
    scalar = 0
    call acc_update_self_async(scalar, 8, acc_async_noval)
    call acc_wait_all()
    if (scalar /= 5 .or. .not. acc_async_test_all()) error stop 14
  end subroutine

  subroutine sections()
    integer, save :: a(3, 2) = reshape([1, 2, 3, 4, 5, 6], [3, 2])

    call acc_copyin(a)
    a = 0
    call acc_update_self(a(3:1:-2, :))
    if (any([a] /= [1, 0, 3, 4, 0, 6])) error stop 20
    call acc_delete(a(2:1, :))
    if (.not. acc_is_present(a)) error stop 21
    call acc_delete_finalize(a)
    if (acc_is_present(a)) error stop 22
  end subroutine

  subroutine pointers()
    type :: parent_t
      integer, pointer :: values(:)
      complex(8), allocatable :: more(:, :)
    end type
    type(parent_t), save, target :: parent
    type(parent_t), pointer :: copy

    allocate(parent%values(2:4), source=7)
    allocate(parent%more(2, 3), source=(1d0, 2d0))
    call acc_create(parent)
    call acc_copyin(parent%values)
    call acc_copyin(parent%more)
    call acc_attach(parent%values)
    call acc_attach_async(parent%more, 1)
    call acc_wait(1)
    parent%values = 0
    parent%more = 0

    ! Only on `discrete` can the host read device memory.
    call c_f_pointer(acc_deviceptr(parent), copy)
    if (lbound(copy%values, 1) /= 2 .or. sum(copy%values) /= 21) error stop 30
    if (sum(copy%more) /= (6d0, 12d0)) error stop 31
    call acc_detach(parent%values)
    if (.not. associated(copy%values, parent%values)) error stop 32
  end subroutine
end program
