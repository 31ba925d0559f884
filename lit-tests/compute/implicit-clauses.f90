! The clauses that a compute construct's variables get when it lists none.
! RUN: acc-flang --emit-acc=core %s -o %t.mlir
! RUN: acc-opt --acc-prepare %t.mlir | grep -E 'llvm.func|= acc.(copyin|create|present|nocreate)' \
! RUN:   | FileCheck %s --implicit-check-not='= acc.'

! An array is copied back only if it is written, and a scalar is passed by value.
! CHECK-LABEL: @arrays_
! CHECK-DAG: = acc.copyin {{.*}} {dataClause = #acc<data_clause acc_copy>, implicit = true, name = "a"}
! CHECK-DAG: = acc.copyin {{.*}} {implicit = true, name = "b"}
subroutine arrays(a, b, x)
  real :: a(9), b(9)
  !$acc parallel loop
  do i = 1, 9
    a(i) = x * b(i)
  end do
end

! `default(present)` leaves scalars alone, and `kernels` copies them.
! CHECK-LABEL: @defaults_
! CHECK-DAG: = acc.present {{.*}} name = "a"}
! CHECK-DAG: = acc.copyin {{.*}}acc_copy>, implicit = true, name = "x"}
subroutine defaults(a, x)
  real :: a(9)
  !$acc kernels default(present)
  x = a(1)
  !$acc end kernels
end

! Nothing says how much of an assumed-size array to copy.
! CHECK-LABEL: @assumed_size_
! CHECK-NEXT: = acc.present {{.*}} name = "a"}
subroutine assumed_size(a)
  real :: a(*)
  !$acc serial
  a(1) = 0
  !$acc end serial
end

! Only the components that the code names are mapped.
! CHECK-LABEL: @components_
! CHECK-NEXT: = acc.copyin {{.*}} name = "grid%cells"}
subroutine components()
  type :: mesh
    real, allocatable :: cells(:), unused(:)
  end type
  type(mesh), save :: grid
  !$acc serial
  grid%cells(1) = 0
  !$acc end serial
end
