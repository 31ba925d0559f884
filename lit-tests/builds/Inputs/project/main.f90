program main
  use grid
  use scaling
  use report
  implicit none
  integer :: a(n)
  integer, external :: total
  call put_on_device(a)
  call scale(a)
  if (total(a) /= 1501500) error stop
  call show(total(a))
end program
