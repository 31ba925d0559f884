! Work on one queue keeps its order, waits order the queues, and values are taken when work is queued.
! RUN: %self-check
program queues
  use openacc
  implicit none
  integer, parameter :: n = 20000
  integer :: a(n), b(n), c(n), terms(2), step, i

  a = 0; b = 0
  !$acc data copy(a, b) copyout(c)
  do step = 1, 20
    terms = [step, -1]
    !$acc parallel loop async(1)
    do i = 1, n
      a(i) = a(i) + step
    end do
    !$acc parallel loop async(2) firstprivate(terms)
    do i = 1, n
      b(i) = b(i) + terms(1)
    end do
    call add_step(b, step)
  end do
  !$acc wait(1) async(3)
  !$acc parallel loop async(3) wait(2)
  do i = 1, n
    c(i) = a(i) + b(i)
  end do
  !$acc update self(c) async wait(3)
  !$acc wait
  if (any(c /= 630)) error stop 'order'
  !$acc end data

  !$acc data copyout(c)
  !$acc parallel loop async(4)
  do i = 1, n
    c(i) = i
  end do
  !$acc end data
  if (c(1) /= 1 .or. c(n) /= n) error stop 'the last copy waits'

  !$acc set default_async(7)
  if (acc_get_default_async() /= 7) error stop 'default_async'
  !$acc parallel loop async
  do i = 1, n
    a(i) = -1
  end do
  !$acc wait(7)
  if (any(a /= -1)) error stop 'the default queue'
contains
  ! Its frame is gone before the work runs.
  subroutine add_step(x, amount)
    integer :: x(n), amount, own, t, i
    own = amount
    !$acc kernels loop independent async(2)
    do i = 1, n
      t = x(i) + own
      x(i) = t
    end do
  end subroutine
end program
