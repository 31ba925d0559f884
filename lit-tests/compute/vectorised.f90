! Loops that LLVM vectorises only with the lowering's help, and array syntax with no temporary.
! RUN: acc-flang -O3 -S -emit-llvm %s -o %t.ll
! RUN: llvm-extract --rfunc='acc\.kernel' -S %t.ll -o - | FileCheck %s --implicit-check-not=@malloc

! CHECK-LABEL: define {{.*}} @assumed_shape_.acc.kernel
! CHECK: fmul {{.*}}<{{[0-9]+}} x double>
subroutine assumed_shape(a, b)
  real(8) :: a(:, :), b(:, :)
  !$acc parallel loop collapse(2)
  do j = 1, size(a, 2)
    do i = 1, size(a, 1)
      a(i, j) = 3 * b(i, j)
    end do
  end do
end

! CHECK-LABEL: define {{.*}} @reductions_.acc.kernel
! CHECK-DAG: @llvm.vector.reduce.fadd
! CHECK-DAG: @llvm.vector.reduce.fmax
subroutine reductions(a, n, total, top)
  real :: a(n)
  !$acc parallel loop reduction(+:total) reduction(max:top)
  do i = 1, n
    total = total + a(i)
    top = max(top, a(i))
  end do
end

! CHECK-LABEL: define {{.*}} @array_syntax_.acc.kernel
! CHECK: fadd {{.*}}<{{[0-9]+}} x float>
subroutine array_syntax(a, b, n)
  real :: a(n), b(n)
  !$acc kernels copy(a) copyin(b)
  a = a + b
  !$acc end kernels
end

! Only a kernel's maths goes to libmvec, and `-fveclib` overrules that.
! RUN: %if x86_64 %{ acc-flang -O3 -march=x86-64-v3 -S -emit-llvm %s -o %t.ll %}
! RUN: %if x86_64 %{ llvm-extract --rfunc=^maths_.acc.kernel -S %t.ll -o - | FileCheck %s --check-prefix=MATHS %}
! RUN: llvm-extract --func=maths_ -S %t.ll -o - | not grep 'call.*_ZGV'
! RUN: acc-flang -O3 -fveclib=NoLibrary -S %s -o - | not grep _ZGV
! MATHS-DAG: call {{.*}} @_ZGVdN4v_exp(
! MATHS-DAG: call {{.*}} @_ZGVdN4v_erf(
! MATHS-DAG: call {{.*}} @_ZGVdN4vv_atan2(
subroutine maths(a, n)
  real(8) :: a(n)
  a = exp(a)
  !$acc parallel loop
  do i = 1, n
    a(i) = atan2(exp(a(i)), erf(a(i)))
  end do
end

! RUN: %if x86_64 %{ acc-flang -O3 -march=skylake-avx512 -S %s -o - | not grep vgather %}
! RUN: %if x86_64 %{ acc-flang -O3 -march=sapphirerapids -S %s -o - | grep vgather %}
! RUN: %if x86_64 %{ acc-flang -O3 -march=rocketlake -Xflang -target-feature -Xflang +avx512fp16 -S %s -o - | grep vgather %}
subroutine indirect(a, b, place, n)
  real(8) :: a(n), b(n)
  integer :: place(n)
  !$acc parallel loop
  do i = 1, n
    a(i) = b(place(i))
  end do
end
