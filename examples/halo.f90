! Diffusion on a ring that is divided among MPI ranks. Each step exchanges the halo cells straight
! from device memory, through host_data.
!
!   acc-flang -O3 $(pkg-config --cflags-only-I mpich) halo.f90 -lmpichfort -lmpich -o halo
!   mpiexec -n 2 ./halo
program halo
  implicit none
  include 'mpif.h'
  integer, parameter :: n = 1000, steps = 200
  real(8), parameter :: pi = acos(-1d0)
  real(8) :: u(0:n + 1), next(n), start(n), angle
  integer :: rank, ranks, left, right, step, i, wrong, all_wrong, status

  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, status)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)

  angle = 2 * pi * 7 / (n * ranks)
  start = [(cos(angle * (rank * n + i)), i = 1, n)]
  u = [0d0, start, 0d0]

  !$acc data copy(u) create(next)
  do step = 1, steps
    !$acc host_data use_device(u)
    call MPI_Sendrecv(u(n), 1, MPI_REAL8, right, 0, u(0), 1, MPI_REAL8, left, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, status)
    call MPI_Sendrecv(u(1), 1, MPI_REAL8, left, 1, u(n + 1), 1, MPI_REAL8, right, 1, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, status)
    !$acc end host_data

    !$acc parallel loop present(u, next)
    do i = 1, n
      next(i) = (u(i - 1) + 2 * u(i) + u(i + 1)) / 4
    end do
    !$acc parallel loop present(u, next)
    do i = 1, n
      u(i) = next(i)
    end do
  end do
  !$acc end data

  ! A cosine keeps its shape, and each step scales it by cos(angle / 2)**2.
  wrong = n - count(abs(u(1:n) - start * cos(angle / 2)**(2 * steps)) < 1d-12)
  call MPI_Allreduce(wrong, all_wrong, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, status)
  if (rank == 0) print '(i0, a, i0, a)', ranks, ' ranks, ', all_wrong, ' wrong cells'
  call MPI_Finalize(status)
  if (all_wrong /= 0) error stop 'wrong result'
end program
