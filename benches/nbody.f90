! Steps of an all-pairs n-body simulation in single precision. Prints the seconds that they took.
program nbody
  use iso_fortran_env, only: int64, real64
  implicit none
  integer, parameter :: n = 8192, steps = 4
  real, parameter :: dt = 0.01, softening = 0.01
  real, allocatable :: x(:), y(:), z(:), vx(:), vy(:), vz(:), mass(:)
  integer :: i, step
  integer(int64) :: start, finish, rate

  allocate(x(n), y(n), z(n), mass(n))
  allocate(vx(n), vy(n), vz(n), source=0.0)
  do i = 1, n
    x(i) = sin(1.0 * i)
    y(i) = sin(1.7 * i)
    z(i) = sin(2.9 * i)
    mass(i) = (1.5 + sin(0.3 * i)) / n
  end do

  call accelerate(n, x, y, z, mass, vx, vy, vz)
  call check_first_step()

  call system_clock(start, rate)
  !$acc data copy(x, y, z, vx, vy, vz) copyin(mass)
  do step = 1, steps
    !$acc parallel loop
    do i = 1, n
      x(i) = x(i) + dt * vx(i)
      y(i) = y(i) + dt * vy(i)
      z(i) = z(i) + dt * vz(i)
    end do
    call accelerate(n, x, y, z, mass, vx, vy, vz)
  end do
  !$acc end data
  call system_clock(finish)

  ! Forces are equal and opposite, so the total momentum stays zero.
  if (.not. abs(sum(mass * vx)) < 1e-4 * sum(mass * abs(vx))) error stop 'momentum has changed'
  print '(f10.6)', real(finish - start, real64) / rate

contains

  subroutine accelerate(n, x, y, z, mass, vx, vy, vz)
    integer, intent(in) :: n
    real, intent(in) :: x(n), y(n), z(n), mass(n)
    real, intent(inout) :: vx(n), vy(n), vz(n)
    real :: ax, ay, az, dx, dy, dz, distance2, pull
    integer :: i, j

    !$acc parallel loop gang copyin(x, y, z, mass) copy(vx, vy, vz)
    do i = 1, n
      ax = 0
      ay = 0
      az = 0
      !$acc loop vector reduction(+:ax, ay, az)
      do j = 1, n
        dx = x(j) - x(i)
        dy = y(j) - y(i)
        dz = z(j) - z(i)
        distance2 = dx * dx + dy * dy + dz * dz + softening
        pull = mass(j) / (distance2 * sqrt(distance2))
        ax = ax + dx * pull
        ay = ay + dy * pull
        az = az + dz * pull
      end do
      vx(i) = vx(i) + dt * ax
      vy(i) = vy(i) + dt * ay
      vz(i) = vz(i) + dt * az
    end do
  end subroutine

  ! Compares a sample of the velocities with serial sums in double precision.
  subroutine check_first_step()
    real(real64) :: expected(3), offset(3)
    integer :: i, j

    do i = 1, n, 127
      expected = 0
      do j = 1, n
        offset = [x(j) - x(i), y(j) - y(i), z(j) - z(i)]
        expected = expected + dt * mass(j) * offset / sqrt(sum(offset**2) + softening)**3
      end do
      if (.not. norm2([vx(i), vy(i), vz(i)] - expected) < 1e-4 * dt) error stop 'wrong velocity'
    end do
  end subroutine
end program
