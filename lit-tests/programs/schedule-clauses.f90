! The clauses that shape a loop, and `do concurrent`.
! RUN: %self-check
program schedule_clauses
  implicit none
  call static_chunks(5)
  call forced_collapse()
  call tiles_and_cache()
  call concurrent()
  call three_dimensions()
  call loop_that_may_stop(-1)
contains
  ! Each gang notes its own count, so the pattern shows how the iterations were dealt.
  subroutine static_chunks(size)
    integer :: size, seen(103), again(103), first(40, 30), second(2, 40, 30), mine, i, j, k
    !$acc parallel num_gangs(3) private(mine)
    mine = 0
    !$acc loop gang(static: size)
    do i = 1, 103
      mine = mine + 1
      seen(i) = mine
    end do
    !$acc loop gang(static: size)
    do i = 1, 103
      again(i) = seen(i)
    end do
    !$acc end parallel
    if (any(seen /= [((i / 15) * 5 + mod(i, 5) + 1, i = 0, 102)])) error stop 'chunks'
    if (any(again /= seen)) error stop 'the same gang gets the same iterations'

    !$acc parallel num_gangs(7)
    !$acc loop gang(static: *) vector collapse(2)
    do j = 1, 30
      do i = 1, 40
        first(i, j) = i * j
      end do
    end do
    !$acc loop gang(static: *) collapse(2)
    do j = 1, 30
      do i = 1, 40
        !$acc loop vector
        do k = 1, 2
          second(k, i, j) = first(i, j)
        end do
      end do
    end do
    !$acc end parallel
    if (any(second(2, :, :) /= first)) error stop 'whatever the lanes do'
  end subroutine

  subroutine forced_collapse()
    integer :: a(10, 20), t, trips, i, j, k
    a = 0
    trips = 0
    !$acc parallel loop collapse(force: 2) private(t) num_gangs(7)
    do j = 1, 20
      t = 2 * j
      do i = 1, 10
        a(i, j) = a(i, j) + t
      end do
    end do
    if (any(a /= spread([(2 * j, j = 1, 20)], 1, 10))) error stop 'collapse(force:)'
    !$acc parallel loop collapse(force: 3) reduction(+:trips)
    do k = 1, 3
      do j = 1, 20
        do i = 10, 1, -2
          trips = trips + 1
        end do
      end do
    end do
    if (trips /= 300) error stop 'collapse(force:) of a tight nest'
  end subroutine

  subroutine tiles_and_cache()
    integer :: a(0:41, 30), b(40, 30), i, j
    a = spread([(i, i = 0, 41)], 2, 30)
    !$acc parallel loop tile(8, 4) gang vector copyin(readonly: a) copyout(b)
    do j = 1, 30
      do i = 1, 40
        !$acc cache(readonly: a(i - 1:i + 1, j))
        b(i, j) = a(i - 1, j) + a(i + 1, j)
      end do
    end do
    if (any(b /= 2 * a(1:40, :))) error stop 'tile and cache'
  end subroutine

  subroutine concurrent()
    integer :: a(100, 3), i, j
    !$acc parallel loop num_gangs(4)
    do concurrent (i = 1:100, j = 1:3)
      a(i, j) = i
    end do
    !$acc kernels
    do concurrent (i = 1:100:2, j = 1:3)
      a(i, j) = 0
    end do
    !$acc end kernels
    !$acc parallel
    do concurrent (i = 1:100)
      a(i, 1) = a(i, 1) + 1
    end do
    !$acc end parallel
    if (sum(a) /= 3 * 2550 + 100) error stop 'do concurrent'
  end subroutine

  subroutine three_dimensions()
    integer :: a(5, 6, 7), gangs, i, j, k
    a = 0
    gangs = 0
    !$acc parallel num_gangs(2, 3, 4) reduction(+:gangs)
    gangs = gangs + 1
    !$acc loop gang(dim: 3)
    do k = 1, 7
      !$acc loop gang(dim: 2)
      do j = 1, 6
        !$acc loop gang(dim: 1) vector
        do i = 1, 5
          a(i, j, k) = a(i, j, k) + 1
        end do
      end do
    end do
    !$acc end parallel
    if (gangs /= 24 .or. any(a /= 1)) error stop 'three dimensions'
  end subroutine

  subroutine loop_that_may_stop(forbidden)
    integer :: forbidden, a(100), i
    !$acc parallel loop num_gangs(3)
    do i = 1, 100
      if (i == forbidden) error stop 'forbidden'
      if (i == -2 + forbidden) stop 3
      a(i) = i
    end do
    if (sum(a) /= 5050) error stop 'stop'
  end subroutine
end program
