! What the kernels share: a program repeats its work while `again()` is true, and then checks it.
module harness
  use iso_fortran_env, only: int64, real64
  implicit none
  private
  public :: dp, again, rounds, finish, scrambled
  integer, parameter :: dp = real64, rounds = 8
  integer :: round = 0
  integer(int64) :: start, best = huge(best), rate
contains
  logical function again()
    integer(int64) :: now
    call system_clock(now, rate)
    if (round > 0) best = min(best, now - start)
    round = round + 1
    again = round <= rounds
    call system_clock(start)
  end function

  ! Prints the seconds of the fastest round.
  subroutine finish(is_right)
    logical, intent(in) :: is_right
    if (.not. is_right) error stop 'wrong result'
    print '(f12.9)', real(best, dp) / rate
  end subroutine

  ! A number in 0..limit-1 that looks random, and is the same with every compiler.
  elemental integer function scrambled(seed, limit)
    integer, intent(in) :: seed, limit
    integer(int64), parameter :: prime = 2147483647
    integer(int64) :: x
    x = mod(48271_int64 * seed + 11, prime)
    x = mod(x * x + seed, prime)
    scrambled = int(mod(x, int(limit, int64)))
  end function
end module
