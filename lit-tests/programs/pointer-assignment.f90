! A pointer that a construct or routine assigns keeps its new target, for later kernels and for the host.
! RUN: %self-check
module levels
  implicit none
  integer, parameter :: n = 600
  type pair
    integer, pointer :: old(:) => null(), new(:) => null()
  end type
  integer, pointer :: now(:) => null()
  !$acc declare create(now)
contains
  subroutine aim(at)
    !$acc routine seq
    integer, target :: at(n)
    now => at
  end subroutine

  integer function first_of_now()
    !$acc routine seq
    first_of_now = now(1)
  end function

  subroutine swap(both)
    !$acc routine seq
    type(pair) :: both
    integer, pointer :: spare(:)
    spare => both%old
    both%old => both%new
    both%new => spare
  end subroutine

  subroutine aim_if(is_wanted, p, at)
    !$acc routine seq
    logical, value :: is_wanted
    integer, pointer :: p
    integer, target :: at
    if (is_wanted) p => at
  end subroutine

  integer function total(both)
    type(pair) :: both
    integer :: i, s
    s = 0
    !$acc parallel loop reduction(+:s)
    do i = 1, n
      s = s + both%old(i)
    end do
    total = s
  end function
end module

program pointer_assignment
  use levels
  implicit none
  integer, target :: a(n), b(n)
  call every_form()
  call swaps_in_kernels()
  call in_loops()
  call components()
  call by_routines()
  call declared()
contains
  subroutine every_form()
    integer, target :: x
    integer, pointer :: shifted(:), square(:, :), strided(:), one, scalar, gone(:)
    character(:), pointer :: word
    character(8), target :: text
    logical :: seen(4)
    integer :: i
    a = [(i, i = 1, n)]; b = 0; x = 1; text = 'pointers'
    gone => b
    !$acc serial async
    shifted(0:) => a
    square(1:2, 1:3) => a
    strided => a(9:1:-2)
    one => a(7)
    scalar => x
    scalar = 5
    word => text(2:4)
    seen(1) = associated(gone, b)
    nullify(gone)
    seen(2) = .not. associated(gone)
    seen(3) = associated(shifted, a)
    seen(4) = .not. associated(strided, a(1:5))
    !$acc end serial
    !$acc wait
    if (.not. all(seen) .or. associated(gone)) error stop 'status'
    if (.not. associated(shifted, a) .or. lbound(shifted, 1) /= 0) error stop 'lower bound'
    if (any(shape(square) /= [2, 3]) .or. square(2, 3) /= 6) error stop 'remapping'
    if (.not. associated(strided, a(9:1:-2))) error stop 'stride'
    if (.not. (associated(one, a(7)) .and. associated(scalar, x)) .or. x /= 5) error stop 'scalars'
    if (word /= 'oin') error stop 'string'
    !$acc serial if(x == 0)
    one => b(2)
    !$acc end serial
    if (.not. associated(one, b(2))) error stop 'on the host'
  end subroutine

  subroutine swaps_in_kernels()
    integer, pointer :: old(:), new(:), spare(:)
    integer :: step, i
    a = 0; b = 0
    old => a; new => b
    !$acc kernels
    do step = 1, 3
      !$acc loop independent
      do i = 1, n
        new(i) = old(i) + 1
      end do
      spare => old
      old => new
      new => spare
    end do
    !$acc end kernels
    if (.not. associated(old, b) .or. any(old /= 3) .or. any(new /= 2)) error stop 'kernels'

    ! Element 1 is not on the device.
    !$acc data copy(a(200:n), b(200:n))
    do step = 1, 3
      !$acc serial present(old(200:n), new(200:n)) private(spare)
      new(200:n) = old(200:n) + 1
      spare => old
      old => new
      new => spare
      !$acc end serial
    end do
    !$acc end data
    if (.not. associated(old, a) .or. any(a(200:) /= 6) .or. a(1) /= 2) error stop 'sections'
  end subroutine

  subroutine in_loops()
    integer, target :: table(4, n)
    integer, pointer :: column(:), last(:, :), found
    integer :: i
    a = [(i, i = 1, n)]
    !$acc kernels loop independent
    do i = 1, n
      column => table(:, i)
      column = i
    end do
    if (any(table(3, :) /= a)) error stop 'each iteration has its own'
    found => null()
    !$acc parallel loop
    do i = 1, n
      if (a(i) == 77) found => a(i)
      last => table(:, i:i)
      last(1, 1) = -i
    end do
    if (.not. associated(found, a(77)) .or. any(table(1, :) /= -a)) error stop 'one iteration'
    if (last(1, 1) /= -n) error stop 'the last iteration'
    !$acc parallel loop
    do i = 1, n
      call aim_if(i == 9, found, a(i))
    end do
    if (.not. associated(found, a(9))) error stop 'through an argument'
    !$acc kernels
    !$acc loop independent
    do i = 1, n
      if (a(i) == 300) found => a(i)
    end do
    found = 0
    !$acc end kernels
    if (a(300) /= 0 .or. a(9) /= 9) error stop 'after the loop'
  end subroutine

  subroutine components()
    type(pair) :: t, many(3)
    integer, pointer :: spare(:)
    integer :: k, seen
    a = 1; b = 2
    t = pair(a, b)
    !$acc enter data copyin(t)
    !$acc enter data copyin(t%old, t%new)
    !$acc serial present(t)
    spare => t%old
    t%old => t%new
    t%new => spare
    !$acc end serial
    if (total(t) /= 2 * n) error stop 'the next kernel'
    !$acc serial present(t)
    call swap(t)
    !$acc end serial
    if (total(t) /= n) error stop 'the device keeps its addresses'

    !$acc enter data copyin(many)
    !$acc parallel loop present(many, a, b)
    do k = 1, 3
      many(k)%old => a
      if (k == 2) many(k)%old => b
    end do
    if (any([(total(many(k)), k = 1, 3)] /= [n, 2 * n, n])) error stop 'array of records'
    !$acc exit data delete(many)

    !$acc serial present(t, t%old) copyout(seen)
    call swap(t)
    seen = t%old(1)
    !$acc end serial
    !$acc exit data copyout(t%old, t%new)
    !$acc exit data copyout(t)
    if (seen /= 2 .or. .not. (associated(t%old, b) .and. associated(t%new, a))) error stop 'copyout'
  end subroutine

  subroutine by_routines()
    type(pair) :: t, u, many(3)
    integer :: k
    t = pair(a, null())
    !$acc serial copy(t, t%old)
    call swap(t)
    !$acc end serial
    if (associated(t%old) .or. .not. associated(t%new, a)) error stop 'by a routine'
    !$acc serial copyin(t, t%new)
    u = t
    !$acc end serial
    if (associated(u%old) .or. .not. associated(u%new, a)) error stop 'with its record'
    !$acc parallel loop copy(many)
    do k = 1, 3
      many(k)%new => b(k:)
    end do
    if (.not. all([(associated(many(k)%new, b(k:)), k = 1, 3)])) error stop 'copied back'
  end subroutine

  subroutine declared()
    integer :: i, s, seen(2)
    a = 1; b = 2; s = 0
    !$acc data copyin(a, b)
    !$acc serial
    call aim(b)
    !$acc end serial
    !$acc parallel loop reduction(+:s)
    do i = 1, n
      s = s + now(i)
    end do
    if (s /= 2 * n) error stop 'declared, by a routine'
    !$acc serial
    call aim(a)
    seen(1) = now(1)
    now => b
    seen(2) = first_of_now()
    !$acc end serial
    if (any(seen /= [1, 2]) .or. .not. associated(now, b)) error stop 'both ways in one construct'
    now => a
    !$acc serial
    seen(1) = now(1)
    !$acc end serial
    if (seen(1) /= 1) error stop 'the host has the last word'
    !$acc end data
  end subroutine
end program
