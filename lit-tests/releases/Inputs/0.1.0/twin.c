// The release gave the same names to the kernel and the variable, whatever
// VALUE is.

static int tens = 10 * VALUE;
#pragma acc declare copyin(tens)

#pragma acc routine seq
static int own(void) { return tens + VALUE; }

static int run(void) {
  int x = 0;
#pragma acc serial copyout(x) async(1)
  x = own();
#pragma acc wait(1)
  return x;
}

#ifdef CHECK
int main(void) { return run() != 11 * VALUE; }
#else
int NAME(void) { return run(); }
#endif
