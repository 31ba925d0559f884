! gdb stops on a source line inside a kernel.
! RUN: acc-flang -g %s -o %t
! RUN: ACC_DEVICE_TYPE=host gdb --batch -nx -ex 'break debugger.f90:14' -ex run -ex next -ex backtrace %t \
! RUN:   | FileCheck %s
! RUN: acc-flang -g -O2 %s -o %t
! RUN: gdb --batch -nx -ex 'break debugger.f90:15' -ex run %t | grep 'Breakpoint 1.* at .*debugger.f90:15'
program debugger
  integer :: a(100), b(100), i
  !$acc parallel loop copyout(a, b)
  do i = 1, 100
    ! CHECK: Breakpoint 1, {{.*}}acc.kernel{{.*}}debugger.f90:14
    ! CHECK: #0 {{.*}}acc.kernel{{.*}}debugger.f90:15
    ! CHECK: () at {{.*}}debugger.f90:9
    a(i) = i * i
    b(i) = 2 * i
  end do
  print *, a, b
end program
