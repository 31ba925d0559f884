C     openacc_lib.h in fixed form. It takes no name that a user might.
C     RUN: %self-check
      PROGRAM HEADER
      IMPLICIT NONE
      INCLUDE 'openacc_lib.h'
      INTEGER WHOLE(10), C_INT
C     The source is still in fixed form.
      WHOLE = 1
      CALL ACC_COPYIN(WHOLE)
      IF (.NOT. ACC_IS_PRESENT(WHOLE(1), 40)) ERROR STOP 'COPYIN'
!$ACC PARALLEL LOOP PRESENT(WHOLE)
      DO 10 C_INT = 1, 10
        WHOLE(C_INT) = WHOLE(C_INT) +
     &    C_INT
   10 CONTINUE
      CALL ACC_COPYOUT_ASYNC(WHOLE, 1)
      CALL ACC_WAIT(1)
      IF (SUM(WHOLE) .NE. 65) ERROR STOP 'COPYOUT'
      IF (OPENACC_VERSION .NE. 202211) ERROR STOP 'VERSION'
      END
