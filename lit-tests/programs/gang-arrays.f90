! Where all the threads of a GPU's block run the same code, each has its own copy of a private array.
! RUN: %self-check
module columns
contains
  subroutine accumulate(n, sums)
    !$acc routine vector
    integer :: n, i, k
    real(8) :: sums(n), work(5), levels(n)
    work = 0
    ! The second exit changes how PoCL compiles the barriers around the stores.
    do k = 1, n
      levels(k) = k
      work(1 + mod(k, 5)) = work(1 + mod(k, 5)) + levels(k)
      sums(k) = work(1 + mod(k, 5))
      if (sums(k) < 0) exit
      sums(k) = 2 * sums(k)
    end do
    !$acc loop vector
    do i = 1, n
      sums(i) = sums(i) + levels(i)
    end do
  end subroutine
end module

program gangs
  use columns
  implicit none
  real(8) :: sums(20, 4), expected(20)
  integer :: j
  call accumulate(20, expected)
  !$acc parallel loop gang
  do j = 1, 4
    call accumulate(20, sums(:, j))
  end do
  if (expected(20) /= 120 .or. any(sums /= spread(expected, 2, 4))) error stop 'private array'
end program
