! In a second shared library, with a variable that needs position-independent code.
#define ON_DEVICE present(a)
module scaling
  use grid
  implicit none
  integer :: factor = FACTOR
contains
  subroutine scale(a)
    integer :: a(n), i
#ifdef _OPENACC
    !$acc parallel loop ON_DEVICE
    do i = 1, n
      a(i) = a(i) * factor
    end do
#endif
  end subroutine
end module
