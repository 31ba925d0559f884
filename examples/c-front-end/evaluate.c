// Calls the function that polyc has compiled.

#include <openacc.h>
#include <stdint.h>
#include <stdio.h>

void polynomial(double *x, int64_t n);

int main(void) {
  double x[] = {0, 1, 2, 10};
  acc_init(acc_get_device_type());
  polynomial(x, 4);
  printf("%g %g %g %g\n", x[0], x[1], x[2], x[3]);
}
