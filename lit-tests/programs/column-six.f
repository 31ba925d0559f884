! In fixed form a zero in column 6 starts a directive, and any other mark continues one.
! RUN: %self-check
      PROGRAM COLUMN
      INTEGER A(10), S
      S = 0
!$ACC0PARALLEL LOOP
!$ACC1 COPYOUT(A)
!$ACC+ REDUCTION(+:S)
      DO 10 I = 1, 10
      A(I) = I
   10 S = S + I
!$ACC0END PARALLEL LOOP
C$ACC0 SERIAL COPY(A)
      A(1) = 11
*$acc0end serial
      IF (S .NE. 55 .OR. SUM(A) .NE. 65) ERROR STOP
      END
