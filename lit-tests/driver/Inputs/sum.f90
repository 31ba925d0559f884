program sum_of_integers
  implicit none
  integer :: i, total
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 100
    total = total + i
  end do
  if (total /= 5050) error stop 'wrong sum'
  print '(a, i0)', 'sum ', total
end program
