! 100,000 launches in which every gang waits until all have started, so that each is on a thread of
! its own. The argument is the number of threads.
use harness
implicit none
integer, parameter :: launches = 100000
character(8) :: argument
integer :: threads, arrived, seen, launch, total = 0
call get_command_argument(1, argument)
read (argument, *) threads
do while (again())
  do launch = 1, launches
    arrived = 0
    !$acc parallel num_gangs(threads) copy(arrived) private(seen)
    !$acc atomic capture
    arrived = arrived + 1
    seen = arrived
    !$acc end atomic
    do while (seen < threads)
      !$acc atomic read
      seen = arrived
    end do
    !$acc end parallel
    total = total + arrived
  end do
end do
call finish(total == rounds * launches * threads)
end
