// Times the kernels of peer.cu as kernels.f90 times its own. It needs only the
// driver. Usage: peer PTX-FILE

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 512, N = SIDE * SIDE * SIDE, BODIES = 131072, THREADS = 256 };
static void *driver, *module;

#define CALL(name, signature, ...)                                             \
  do {                                                                         \
    static int(*function) signature;                                           \
    if (!function)                                                             \
      function = dlsym(driver, #name);                                         \
    int status = function ? function(__VA_ARGS__) : -1;                        \
    if (status)                                                                \
      fprintf(stderr, "peer: " #name " failed with %d\n", status), exit(1);    \
  } while (0)

// Zeros can be faster than other values, so arrays are filled with `word`.
static uint64_t allocate(size_t bytes, uint32_t word) {
  uint64_t address;
  CALL(cuMemAlloc_v2, (uint64_t *, size_t), &address, bytes);
  CALL(cuMemsetD32_v2, (uint64_t, uint32_t, size_t), address, word, bytes / 4);
  return address;
}

static void *find(const char *name) {
  void *kernel;
  CALL(cuModuleGetFunction, (void **, void *, const char *), &kernel, module,
       name);
  return kernel;
}

static void launch(void *kernel, int x, int y, int z, void **arguments) {
  CALL(cuLaunchKernel,
       (void *, int, int, int, int, int, int, int, void *, void **, void *),
       kernel, x, y, z, THREADS, 1, 1, 0, NULL, arguments, NULL);
  CALL(cuStreamSynchronize, (void *), NULL);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int count, char **arguments) {
  void *context;
  if (count != 2 || !(driver = dlopen("libcuda.so.1", RTLD_NOW)))
    return fprintf(stderr, "peer: there is no PTX file or no driver\n"), 1;
  CALL(cuInit, (int), 0);
  CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
  CALL(cuCtxSetCurrent, (void *), context);
  CALL(cuModuleLoad, (void **, const char *), &module, arguments[1]);
  enum { ABOUT_ONE = 0x3ff00000, ABOUT_TWO = 0x40000000 };
  uint64_t a = allocate(8ul * N, 0), b = allocate(8ul * N, ABOUT_ONE);
  uint64_t c = allocate(8ul * N, ABOUT_TWO), sum = allocate(8, 0);
  uint64_t pull = allocate(12 * BODIES, 0), x = allocate(12 * BODIES, 0);
  double scale = 3, total;
  int n = N, side = SIDE, bodies = BODIES, one = 1;

  const char *names[] = {"triad", "dot", "stencil", "nbody", "launch"};
  for (int which = 0; which < 5; which++) {
    void *kernel = find(names[which % 4]);
    double best = 1e9;
    for (int run = 0; run < 10; run++) {
      double start = now();
      if (which == 0)
        launch(kernel, N / THREADS, 1, 1, (void *[]){&a, &b, &c, &scale, &n});
      if (which == 1) {
        CALL(cuMemsetD8_v2, (uint64_t, char, size_t), sum, 0, 8);
        launch(kernel, 2048, 1, 1, (void *[]){&sum, &a, &c, &n});
        CALL(cuMemcpyDtoH_v2, (void *, uint64_t, size_t), &total, sum, 8);
      }
      if (which == 2)
        launch(kernel, SIDE / THREADS, SIDE - 2, SIDE - 2,
               (void *[]){&a, &b, &side});
      if (which == 3)
        launch(kernel, BODIES / THREADS, 1, 1, (void *[]){&pull, &x, &bodies});
      for (int i = 0; which == 4 && i < 1000; i++)
        launch(kernel, 1, 1, 1, (void *[]){&a, &b, &c, &scale, &one});
      double seconds = now() - start;
      best = seconds < best ? seconds : best;
    }
    printf("%s %.3e\n", names[which], best);
  }
}
