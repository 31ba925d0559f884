! An atomic statement converts as an assignment does, and changes nothing beside its variables.
! RUN: %self-check
program atomic_conversions
  implicit none
  integer, parameter :: n = 500
  call reads()
  call writes()
  call tickets()
  call idle_updates()
contains
  subroutine reads()
    integer(1) :: tiny(3)
    integer :: whole(3)
    integer(8) :: wide
    real :: single(3)
    real(8), pointer :: double
    complex :: pair(3)
    complex(8) :: long_pair
    logical(1) :: flags(3)
    logical(8) :: flag
    allocate(double)
    tiny = 9; whole = -9; single = 9; pair = 9; flags = .false.
    wide = -5; double = 2.75; long_pair = (1.5, -2.5); flag = .true.
    !$acc serial copy(wide, long_pair)
    !$acc atomic read
    tiny(2) = wide
    !$acc atomic read
    wide = whole(1)
    !$acc atomic read
    whole(2) = double
    !$acc atomic read
    single(2) = long_pair
    !$acc atomic read
    pair(2) = long_pair
    !$acc atomic read
    long_pair = whole(1)
    !$acc atomic read
    double = single(1)
    !$acc atomic read
    flags(2) = flag
    !$acc end serial
    if (any(tiny /= [9, -5, 9]) .or. wide /= -9) error stop 'integer kinds'
    if (any(whole /= [-9, 2, -9]) .or. double /= 9) error stop 'reals'
    if (any(single /= [9.0, 1.5, 9.0]) .or. long_pair /= (-9, 0)) error stop 'real parts'
    if (any(pair /= [(9, 0), (1.5, -2.5), (9, 0)])) error stop 'complex kinds'
    if (any(flags .neqv. [.false., .true., .false.])) error stop 'logical kinds'
    deallocate(double)
  end subroutine

  subroutine writes()
    integer :: whole(4)
    complex :: pair(3)
    real(8) :: half
    complex(8) :: long_pair
    whole = 7; pair = (1, 1); half = 2.5; long_pair = (3, 4)
    !$acc serial
    !$acc atomic write
    whole(1) = half
    !$acc atomic update
    whole(2) = whole(2) * half
    !$acc atomic write
    whole(3) = long_pair
    !$acc atomic write
    pair(1) = half
    !$acc atomic update
    pair(2) = pair(2) + whole(4)
    !$acc atomic capture
    pair(3) = long_pair
    long_pair = (0, 1)
    !$acc end atomic
    !$acc end serial
    if (any(whole /= [2, 17, 3, 7]) .or. any(pair /= [(2.5, 0), (8, 1), (3, 4)])) error stop 'writes'
  end subroutine

  subroutine tickets()
    integer :: i, next, narrow(n + 1)
    integer(8) :: long_next, own
    real(8) :: before(n)
    next = 0; long_next = 0; narrow = -7
    !$acc parallel loop copy(next, long_next)
    do i = 1, n
      !$acc atomic capture
      before(i) = next
      next = next + 1
      !$acc end atomic
      !$acc atomic capture
      long_next = long_next + 1
      narrow(i) = long_next
      !$acc end atomic
    end do
    if (sum(before) /= n * (n - 1) / 2) error stop 'the value before'
    if (sum(narrow(:n)) /= n * (n + 1) / 2 .or. narrow(n + 1) /= -7) error stop 'the value after'

    next = 0; before = 0
    !$acc kernels loop independent private(own)
    do i = 1, n
      !$acc atomic capture
      next = next + 1
      own = next
      !$acc end atomic
      before(own) = 1
    end do
    if (any(before /= 1)) error stop 'kernels'
  end subroutine

  subroutine idle_updates()
    integer, parameter :: zero = 0
    integer :: x, seen(4)
    x = 5
    !$acc serial copy(x)
    !$acc atomic capture
    seen(1) = x
    x = x + zero
    !$acc end atomic
    !$acc atomic capture
    x = x - zero
    seen(2) = x
    !$acc end atomic
    !$acc atomic capture
    x = ior(x, not(zero))
    seen(3) = x
    !$acc end atomic
    !$acc atomic capture
    x = iand(x, zero)
    seen(4) = x
    !$acc end atomic
    !$acc end serial
    if (any(seen /= [5, 5, -1, 0]) .or. x /= 0) error stop 'updates that fold'
  end subroutine
end program
