! A histogram, with an atomic update for each sample.
subroutine tally(n, samples, bins, counts)
  implicit none
  integer :: n, bins, counts(0:bins - 1), i, bin
  real :: samples(n)
  !$acc parallel loop
  !$omp parallel do private(bin)
  do i = 1, n
    bin = int(samples(i) * bins)
    !$acc atomic update
    !$omp atomic update
    counts(bin) = counts(bin) + 1
  end do
end

use harness
implicit none
integer, parameter :: n = 2**21, bins = 1024
real, allocatable :: samples(:)
integer :: counts(0:bins - 1) = 0, expected(0:bins - 1) = 0, i
allocate(samples(n))
do i = 1, n
  samples(i) = (scrambled(i, bins) + 0.5) / bins
  expected(scrambled(i, bins)) = expected(scrambled(i, bins)) + rounds
end do
do while (again())
  call tally(n, samples, bins, counts)
end do
call finish(all(counts == expected))
end
