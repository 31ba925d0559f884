! Array syntax reads all of its right side first, even through another name for the left side's data.
! RUN: %self-check
module shifts
contains
  subroutine shift(to, from)
    integer, target :: to(:), from(:)
    !$acc serial
    forall (i = 1:size(to)) to(i) = 2 * from(i)
    !$acc end serial
  end subroutine
end module

program overlapping_assignments
  use shifts
  implicit none
  type view
    integer, pointer :: p(:)
  end type
  integer, target :: a(8)
  integer, pointer :: later(:)
  type(view) :: record
  integer :: i
  later => a(2:)
  record%p => a(2:)

  call start()
  !$acc serial
  where (a(:7) > 0) later = 2 * a(:7)
  !$acc end serial
  call check('where, through a pointer')
  !$acc kernels
  forall (i = 1:7) later(i) = 2 * a(i)
  !$acc end kernels
  call check('forall, through a pointer')
  !$acc serial
  record%p(:) = 2 * a(:7)
  !$acc end serial
  call check('through a component')
  associate (rest => a(2:))
    !$acc serial
    where (a(:7) > 0) rest = 2 * a(:7)
    !$acc end serial
  end associate
  call check('through an associate name')
  !$acc data copy(a)
  call shift(a(2:), a(:7))
  !$acc end data
  call check('between two arguments')
contains
  subroutine start()
    a = [1, 2, 3, 4, 5, 6, 7, 8]
  end subroutine

  subroutine check(what)
    character(*) :: what
    if (any(a /= [1, 2, 4, 6, 8, 10, 12, 14])) error stop what
    call start()
  end subroutine
end program
