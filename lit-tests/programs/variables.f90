! Each kind of Fortran variable reaches a kernel without a clause.
! RUN: %self-check
module variables_data
  implicit none
  real, allocatable :: field(:, :)
  integer :: offset = 3
  integer, parameter :: table(3) = [10, 20, 30]
contains
  pure integer function twice(x)
    !$acc routine seq
    integer, intent(in) :: x
    twice = 2 * x
  end function

  subroutine fill(row, value)
    !$acc routine vector
    integer :: row(:), value, i
    !$acc loop vector
    do i = 1, size(row)
      row(i) = value
    end do
  end subroutine
end module

program variables
  use variables_data
  implicit none
  integer :: i, j, grid(40, 30), expected(40, 30)
  integer, target :: line(100)
  integer, pointer :: view(:)
  character(len=5) :: words(3)

  allocate(field(-1:8, 0:4))
  !$acc parallel loop collapse(2)
  do j = 0, 4
    do i = -1, 8
      field(i, j) = twice(i) + offset + table(mod(j, 3) + 1)
    end do
  end do
  if (field(-1, 0) /= 11 .or. field(8, 4) /= 39) error stop 'module variables'

  !$acc parallel loop gang
  do j = 1, 30
    call fill(grid(:, j), j)
  end do
  if (any(grid /= spread([(j, j = 1, 30)], 1, 40))) error stop 'routine'

  expected = grid
  call add_one(grid)
  call add_one(grid(40:1:-3, 2:30:5))
  call add_one(grid(:, 5:4))
  expected = expected + 1
  expected(40:1:-3, 2:30:5) = expected(40:1:-3, 2:30:5) + 1
  if (any(grid /= expected)) error stop 'assumed shape'

  line = 0
  view => line(2:100:2)
  !$acc parallel loop
  do i = 1, 50
    view(i) = i
    line(2 * i - 1) = line(2 * i) + 1
  end do
  if (line(100) /= 50 .or. line(99) /= 51) error stop 'pointer and target'

  associate (upper => line(51:100))
    !$acc parallel loop
    do i = 1, 50
      upper(i) = -i
      line(i) = line(i + 50)
    end do
  end associate
  if (line(7) /= -7 .or. line(57) /= -7) error stop 'associate'

  call scale(100, line, line, 2)
  if (line(7) /= -14) error stop 'one array under two names'
  call scale(3, line, table, 1)
  if (any(line(1:3) /= table)) error stop 'a constant as an argument'
  call assumed_size(line)
  if (any(line(4:8) /= [-8, 0, 0, 0, -16])) error stop 'assumed size'

  words = ['one  ', 'two  ', 'three']
  call capitalise(words)
  if (any(words /= ['One  ', 'Two  ', 'Three'])) error stop 'strings'
  call common_block()
contains
  subroutine add_one(a)
    integer :: a(0:, :), i, j
    !$acc parallel loop collapse(2)
    do j = 1, size(a, 2)
      do i = 0, ubound(a, 1)
        a(i, j) = a(i, j) + 1
      end do
    end do
  end subroutine

  subroutine scale(n, to, from, factor)
    integer :: n, to(n), from(n), factor, i
    !$acc parallel loop
    do i = 1, n
      to(i) = factor * from(i)
    end do
  end subroutine

  subroutine assumed_size(a)
    integer :: a(*), i
    !$acc data copy(a(5:7))
    !$acc parallel loop
    do i = 5, 7
      a(i) = 0
    end do
    !$acc end data
  end subroutine

  subroutine capitalise(list)
    character(len=*) :: list(3)
    integer :: i
    !$acc parallel loop
    do i = 1, 3
      list(i)(1:1) = achar(iachar(list(i)(1:1)) - 32)
    end do
  end subroutine

  subroutine common_block()
    integer :: count, values(10), i
    common /shared/ count, values
    count = 1
    !$acc data copy(/shared/)
    !$acc serial
    count = count + 1
    !$acc end serial
    !$acc parallel loop copy(/shared/)
    do i = 1, 10
      values(i) = count
    end do
    !$acc end data
    if (count /= 2 .or. any(values /= 2)) error stop 'common block'
  end subroutine
end program
