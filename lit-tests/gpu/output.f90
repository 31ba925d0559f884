! `print *` writes whole lines, as the host would, and `stop` ends the program with its status.
! RUN: rm -rf %t && acc-flang %gpus=%t %s -o %t.exe
! RUN: env ACC_DEVICE_TYPE=host %t.exe | sort > %t.host
! RUN: %on-gpu opencl %t %t.exe | sort | diff - %t.host
! RUN: %on-gpu nvidia %t %t.exe | sort | diff - %t.host
! RUN: for gpu in opencl nvidia; do \
! RUN:   %fails %on-gpu $gpu %t %t.exe error | grep -x 'Fortran ERROR STOP: too large' || exit 1; \
! RUN:   %on-gpu $gpu %t %t.exe code 2> %t.err; test $? = 42 || exit 1; \
! RUN:   grep -x 'Fortran STOP: code 42' %t.err || exit 1; \
! RUN: done
program output
  character(5) :: how
  call get_command_argument(1, how)
  !$acc parallel loop async(1)
  do i = 1, 100
    if (how == 'error' .and. i == 70) error stop 'too large'
    if (how == 'code' .and. i == 70) stop 42
    if (how == '') print *, 'line', ' ', i, -2_8**40, i > 50, 0.25 * i, 1d20, (1.5, -0.01), 'end'
  end do
  !$acc wait
end program
