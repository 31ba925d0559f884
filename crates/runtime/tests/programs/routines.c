/* Checks the header's constants and prototypes against the library, on
 * `discrete`. */
#include <assert.h>
#include <openacc.h>
#include <stdio.h>

static size_t property(acc_device_t type, acc_device_property_t which) {
  return acc_get_property(0, type, which);
}

int main(void) {
  double a[2] = {1, 2}, b[2] = {0, 0};
  size_t unused = property(acc_device_current, acc_property_free_memory);
  void *memory = acc_malloc(1000);

  assert(acc_get_device_type() == acc_device_discrete);
  assert(property(acc_device_discrete, acc_property_memory) == unused);
  assert(property(acc_device_discrete, acc_property_free_memory) ==
         unused - 1000);
  assert(!property(acc_device_discrete, acc_property_shared_memory_support));
  assert(property(acc_device_multicore, acc_property_shared_memory_support));
  assert(!acc_get_property_string(0, acc_device_host, acc_property_memory));
  acc_free(memory);

  acc_copyin_async(a, sizeof a, acc_async_noval);
  acc_create_async(b, sizeof b, acc_async_sync);
  acc_memcpy_d2d_async(b, a, sizeof a, 0, 0, acc_async_noval);
  acc_wait_async(acc_async_default, 5);
  acc_copyout_finalize_async(b, sizeof b, 5);
  acc_wait_device(5, 0);
  assert(b[0] == 1 && b[1] == 2);

  printf("%s by %s\n",
         acc_get_property_string(0, acc_device_discrete, acc_property_name),
         acc_get_property_string(0, acc_device_discrete, acc_property_vendor));
  return 0;
}
