! A mapping mistake stops the program with the variable's name and the directive's position.
! RUN: acc-flang -O2 %s -o %t
! RUN: for n in 1 2 3 4 5; do %fails env ACC_DEVICE_TYPE=discrete %t $n || exit 1; done | FileCheck %s
! RUN: for n in 1 2 3 4 5; do env ACC_DEVICE_TYPE=multicore %t $n || exit 1; done
program mapping_errors
  real, allocatable :: a(:)
  character :: mistake
  allocate(a(10), source=0.0)
  call get_command_argument(1, mistake)

  if (mistake == '1') then
    ! CHECK: mapping-errors.f90:[[@LINE+1]]: 'a(2:5)' is not present on the device
    !$acc serial present(a(2:5))
    a(2) = 1
    !$acc end serial
  else if (mistake == '2') then
    ! CHECK: mapping-errors.f90:[[@LINE+1]]: 'a(1:10)' is not present on the device
    !$acc serial default(present)
    a(2) = 1
    !$acc end serial
  else if (mistake == '3') then
    ! CHECK: mapping-errors.f90:[[@LINE+1]]: 'a(1:10)' is not present on the device
    !$acc update self(a)
  else if (mistake == '4') then
    !$acc enter data copyin(a(3:4))
    ! CHECK: mapping-errors.f90:[[@LINE+1]]: 'a(1:10)' is only partly present on the device: it overlaps 'a(3:4)', mapped at {{.*}}mapping-errors.f90:[[@LINE-1]]
    !$acc enter data copyin(a)
  else
    ! CHECK: mapping-errors.f90:[[@LINE+1]]:{{.*}} is not present on the device
    !$acc host_data use_device(a)
    call random_number(a)
    !$acc end host_data
  end if
end program
