! In a shared library. It maps the array that the other parts use.
module grid
  implicit none
  integer, parameter :: n = 1000
contains
  subroutine put_on_device(a)
    integer :: a(n), i
    !$acc enter data create(a)
    !$acc parallel loop present(a)
    do i = 1, n
      a(i) = i
    end do
  end subroutine
end module
