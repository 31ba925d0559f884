! OpenMP and OpenACC in one file, and OpenMP's threads each launching kernels.
! RUN: acc-flang -fopenmp %s -o %t && %each-device %t
! RUN: acc-flang -fopenmp -O3 -g %s -o %t && %each-device %t
program both
  use omp_lib
  implicit none
  integer :: a(1000, 4), i, j, team, total

  team = 0
  !$omp parallel do num_threads(4) reduction(max:team)
  do j = 1, 4
    team = omp_get_num_threads()
    call fill(a(:, j), j)
  end do
  if (team /= 4) error stop 1

  !$omp parallel do num_threads(4) private(i)
  do j = 1, 4
    !$acc parallel loop copy(a(:, j))
    do i = 1, 1000
      a(i, j) = a(i, j) + j
    end do
  end do

  total = 0
  !$acc parallel loop collapse(2) reduction(+:total)
  do j = 1, 4
    do i = 1, 1000
      total = total + a(i, j)
    end do
  end do
  if (total /= 10 * 500500 + 10000) error stop 2
contains
  subroutine fill(column, factor)
    integer :: column(1000), factor, i
    !$acc parallel loop copyout(column)
    do i = 1, 1000
      column(i) = i * factor
    end do
  end subroutine
end program
