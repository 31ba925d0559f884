! Private and firstprivate variables of every kind, listed or not.
! RUN: %self-check
program privates
  implicit none
  integer, parameter :: n = 4000
  integer :: i, source(20)
  source = [(i, i = 1, 20)]
  call scalars()
  call fixed_arrays()
  call sized_arrays(9, source(20:1:-2))
  call allocatables()
  call pointers()
  call absent()
  call absent(2, source)
contains
  subroutine scalars()
    type pair
      integer :: x, y
    end type
    type(pair) :: p, q
    integer :: a(n), i, t, kept, listed
    kept = 5; listed = 6; t = -1; q = pair(1, 2)
    !$acc parallel firstprivate(listed, q) num_gangs(5)
    kept = kept + 1
    listed = listed + q%y
    q%x = 0
    !$acc loop private(p)
    do i = 1, n
      t = 2 * i
      p = pair(t, kept)
      a(i) = p%x + p%y + listed
    end do
    !$acc end parallel
    if (any(a /= [(2 * i + 14, i = 1, n)])) error stop 'scalars'
    if (kept /= 5 .or. listed /= 6 .or. t /= -1 .or. q%x /= 1) error stop 'the originals changed'
  end subroutine

  ! The index into the scratch array keeps it in memory, where vector lanes must not share it.
  subroutine fixed_arrays()
    integer :: a(n), pick(n), w(-1:6), large(20000), table(3), i, k
    pick = [(mod(7 * i, 8) - 1, i = 1, n)]
    table = [10, 20, 30]
    !$acc parallel loop gang vector private(w, large) firstprivate(table)
    do i = 1, n
      do k = -1, 6
        w(k) = i + k
      end do
      w(pick(i)) = w(pick(i)) + table(2)
      large(pick(i) + 2) = w(pick(i))
      a(i) = large(pick(i) + 2)
    end do
    if (any(a /= [(i, i = 1, n)] + pick + 20)) error stop 'fixed arrays'
  end subroutine

  subroutine sized_arrays(m, strided)
    integer, intent(in) :: m
    integer :: strided(0:)
    integer :: a(n), w(m, 2), part(10), i
    part = 3
    !$acc parallel loop private(w, part(5:10)) firstprivate(strided)
    do i = 1, n
      w = i
      part(5:10) = i
      strided(0) = i
      a(i) = sum(w) + part(10) + strided(0) + strided(9)
    end do
    if (any(a /= [((2 * m + 2) * i + 2, i = 1, n)])) error stop 'run-time sizes'
    if (strided(0) /= 20 .or. any(part /= 3)) error stop 'the originals changed'
  end subroutine

  subroutine allocatables()
    integer, allocatable :: w(:), start(:), unset(:)
    integer :: a(n), i
    allocate(w(-2:2), start(3:4))
    start = [7, 8]
    !$acc parallel loop private(w, unset) firstprivate(start) default(present) copyout(a)
    do i = 1, n
      w = i
      allocate(unset(mod(i, 3) + 1))
      unset = 1
      a(i) = w(-2) + lbound(w, 1) + start(4) + sum(unset)
      deallocate(unset)
    end do
    if (any(a /= [(i + 7 + mod(i, 3), i = 1, n)]) .or. allocated(unset)) error stop 'allocatables'
  end subroutine

  subroutine pointers()
    integer, target :: grid(3, n)
    integer, pointer :: column(:)
    integer :: i
    nullify(column)
    !$acc parallel loop private(column)
    do i = 1, n
      column => grid(:, i)
      column = i
    end do
    if (any(grid(3, :) /= [(i, i = 1, n)]) .or. associated(column)) error stop 'pointers'
  end subroutine

  subroutine absent(offset, table)
    integer, optional :: offset, table(:)
    integer :: a(n), b(n), i
    !$acc parallel loop
    do i = 1, n
      a(i) = 0
      if (present(offset)) a(i) = offset
      if (present(table)) a(i) = a(i) + table(3)
    end do
    !$acc parallel loop firstprivate(offset, table)
    do i = 1, n
      b(i) = 0
      if (present(offset)) b(i) = offset
      if (present(table)) b(i) = b(i) + table(3)
    end do
    if (any(a /= merge(5, 0, present(offset))) .or. any(a /= b)) error stop 'optional'
  end subroutine
end program
