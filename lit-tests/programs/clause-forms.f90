! Components in reductions, strides, common blocks, optional arguments and `default(none)`.
! RUN: %self-check
program clause_forms
  use openacc
  implicit none
  call reduced_components()
  call strides(10)
  call common_blocks()
  call optional_arrays(4)
  call default_none(4)
contains
  subroutine reduced_components()
    type inner
      integer :: most = 0
    end type
    type statistics
      integer :: total = 1, bins(3) = 0, weights(2) = 2
      integer, allocatable :: spare(:)
      type(inner) :: nested
    end type
    type(statistics) :: s
    type(inner) :: parts(2)
    integer :: i, j
    allocate (s%spare(0:1), source=0)
    !$acc parallel loop reduction(+:s%total, s%bins, s%spare(0:1)) reduction(max:s%nested%most)
    do i = 1, 300
      !$acc cache(s%weights(1:2))
      s%total = s % total + s%weights(2)
      s%bins(mod(i, 3) + 1) = s%bins(mod(i, 3) + 1) + 1
      s%spare(0) = s%spare(0) + 1
      s%nested%most = max(s%nested%most, i)
      block
        type own
          integer :: total
        end type
        type(own) :: s
        s%total = -1
      end block
    end do
    if (s%total /= 601 .or. any(s%bins /= 100) .or. s%nested%most /= 300) error stop 'components'
    if (any(s%spare /= [300, 0])) error stop 'an allocatable component'

    !$acc data copy(parts)
    !$acc parallel loop gang reduction(+:parts(1)%most, parts(2)%most)
    do j = 1, 10
      parts(2)%most = parts(2)%most + 1
      !$acc loop vector reduction(+:parts(1)%most)
      do i = 1, 10
        parts(1)%most = parts(1)%most + 1
      end do
    end do
    !$acc kernels
    !$acc loop independent reduction(+:parts(2)%most)
    do i = 1, 10
      parts(2)%most = parts(2)%most + 1
    end do
    !$acc end kernels
    !$acc end data
    if (any(parts%most /= [100, 20])) error stop 'components of elements'
  end subroutine

  subroutine strides(n)
    type box
      integer :: v(9)
    end type
    integer, parameter :: none = 0
    integer :: n, a(n), b(n), c(n), grid(2, 6), i
    type(box), pointer :: nothing
    logical :: is_separate
    a = 1
    !$acc data copyin(a) create(b(1:none))
    !$acc kernels
    a = 2
    !$acc end kernels
    is_separate = a(1) == 1
    !$acc update self(a(1:n:3))
    if (is_separate .and. sum(a) /= 14) error stop 'update with a stride'
    a = 5
    !$acc update device(a(::2), a(1:none))
    !$acc update self(a(n:1:-1))
    if (is_separate .and. sum(a) /= 35) error stop 'a stride with no limits'
    !$acc end data

    grid = 1
    nothing => null()
    !$acc data copyin(grid)
    !$acc kernels default(none) present(grid(2:1:-1, :))
    grid = 2
    !$acc end kernels
    !$acc update self(grid(2, 1:6:2))
    if (is_separate .and. sum(grid) /= 15) error stop 'a stride beside a subscript'
    !$acc update device(nothing%v(1:9:2)) if(associated(nothing))
    !$acc end data

    a = 0
    !$acc data copyout(a(2::2))
    !$acc parallel loop private(b, c(1:none))
    do i = 2, n, 2
      b(3) = i
      a(i) = b(3)
    end do
    !$acc end data
    if (any(a /= [0, 2, 0, 4, 0, 6, 0, 8, 0, 10])) error stop 'copyout with a stride'
  end subroutine

  subroutine common_blocks()
    integer :: a(4), i
    common /shared/ a
    a = 0
    !$acc enter data create(/shared/)
    !$acc update device(/shared/)
    !$acc parallel loop no_create(/shared/)
    do i = 1, 4
      a(i) = a(i) + i
    end do
    !$acc update self(/shared/)
    !$acc exit data delete(/shared/)
    if (sum(a) /= 10) error stop 'common block'
  end subroutine

  subroutine optional_arrays(n)
    integer :: n, a(n), b(n)
    b = 2
    call add(n, a)
    if (any(a /= 1)) error stop 'absent'
    call add(n, a, b)
    if (any(a /= 3)) error stop 'present'
  end subroutine

  subroutine add(n, a, b)
    integer :: n, a(n), i
    integer, optional :: b(0:n - 1)
    !$acc parallel loop copyout(a) copyin(b(0:n - 1))
    do i = 1, n
      a(i) = 1
      if (present(b)) a(i) = a(i) + b(i - 1)
    end do
    !$acc parallel loop private(b)
    do i = 1, n
      if (.not. present(b)) cycle
      b(1) = a(i)
      a(i) = b(1)
    end do
  end subroutine

  ! A subarray or a component counts as a clause on its variable, and a constant needs none.
  subroutine default_none(n)
    type record
      integer :: work(2) = 0, scale = 3
    end type
    integer, parameter :: weights(2) = [1, 2]
    integer :: n, a(n), b(n), i
    integer :: offset, k
    !$acc declare create(offset)
    type(record) :: r
    offset = 0
    !$acc update device(offset)
    b = 1
    !$acc data copyin(b(1:n))
    !$acc parallel default(none) copyout(a(1:n)) firstprivate(n) copyin(r%scale, r%work)
    !$acc loop gang private(r%work)
    rows: do i = 1, n
      r%work = i * weights
      a(i) = r%scale * r%work(2) + b(i) + offset
      !$acc loop seq
      do k = 1, 2
        if (k == 2) cycle rows
      end do
      a(i) = 0
    end do rows
    !$acc end parallel
    !$acc end data
    if (any(a /= [7, 13, 19, 25])) error stop 'default(none)'
  end subroutine
end program
