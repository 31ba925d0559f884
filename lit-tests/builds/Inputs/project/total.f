C     In a static library.
      INTEGER FUNCTION TOTAL(A)
      USE GRID
      INTEGER A(N), SUM
      SUM = 0
C$ACC PARALLEL LOOP PRESENT(A)
C$ACC&REDUCTION(+:SUM)
      DO 10 I = 1, N
         SUM = SUM + A(I)
   10 CONTINUE
      TOTAL = SUM
      END
