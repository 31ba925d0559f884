module devices
  use, intrinsic :: openacc, only: acc_get_device_type, acc_device_kind
end module

module fields
  use openacc
  implicit none
  integer :: factor
  integer, allocatable :: field(:)
  !$acc declare create(factor, field)

  interface
    ! A later release compiles it.
    integer function newer(i)
      !$acc routine seq
      integer, value :: i
    end function
  end interface
contains
  integer function scaled(i)
    !$acc routine seq
    integer, value :: i
    scaled = factor * i
  end function

  subroutine add_scaled(row)
    !$acc routine vector
    integer :: row(:), i
    !$acc loop vector
    do i = 1, size(row)
      row(i) = row(i) + scaled(i)
    end do
  end subroutine

  subroutine fill(n)
    integer :: n, i
    allocate(field(n))
    factor = 3
    call acc_update_device(factor)
    !$acc parallel loop async(1)
    do i = 1, n
      field(i) = newer(i)
    end do
    call acc_wait(1)
  end subroutine

  integer function total(a)
    integer :: a(:, :), i, j
    total = 0
    !$acc parallel loop collapse(2) reduction(+:total) copyin(a)
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        total = total + a(i, j)
      end do
    end do
  end function
end module
