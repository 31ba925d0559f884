// It finds on the device the array that Fortran has mapped.
void put_on_device(int *) __asm__("_QMgridPput_on_device");

int main(void) {
  int a[1000], last = 0;
  put_on_device(a);
#pragma acc serial present(a) copyout(last)
  last = a[999];
  return last != 1000;
}
