// The kernels of kernels.f90, written by hand. They need none of CUDA's
// headers.

#include <__clang_cuda_builtin_vars.h>

#define KERNEL extern "C" __attribute__((global)) void
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL triad(double *__restrict a, const double *__restrict b,
             const double *__restrict c, double scale, int n) {
  int i = THREAD;
  if (i < n)
    a[i] = b[i] + scale * c[i];
}

static __attribute__((device)) double warp_sum(double sum) {
  for (int distance = 16; distance; distance /= 2) {
    long bits = __builtin_bit_cast(long, sum);
    unsigned low = __nvvm_shfl_sync_down_i32(-1, bits, distance, 31);
    long high = __nvvm_shfl_sync_down_i32(-1, bits >> 32, distance, 31);
    sum += __builtin_bit_cast(double, high << 32 | low);
  }
  return sum;
}

KERNEL dot(double *total, const double *__restrict b,
           const double *__restrict c, int n) {
  __attribute__((shared)) double sums[32];
  double sum = 0;
  for (int i = THREAD; i < n; i += gridDim.x * blockDim.x)
    sum += b[i] * c[i];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0)
    sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x < 32) {
    sum = warp_sum(threadIdx.x < blockDim.x / 32 ? sums[threadIdx.x] : 0);
    if (threadIdx.x == 0)
      __nvvm_atom_add_gen_d(total, sum);
  }
}

KERNEL stencil(double *__restrict next, const double *__restrict old, int n) {
  int i = THREAD + 1, j = blockIdx.y + 1, k = blockIdx.z + 1;
  long row = n, plane = row * n, at = k * plane + j * row + i;
  if (i < n - 1)
    next[at] = old[at - 1] + old[at + 1] + old[at - row] + old[at + row] +
               old[at - plane] + old[at + plane] - 6 * old[at];
}

KERNEL nbody(float *__restrict pull, const float *__restrict x, int n) {
  int i = THREAD;
  if (i >= n)
    return;
  float fx = 0, fy = 0, fz = 0;
  for (int j = 0; j < n; j++) {
    float dx = x[3 * j] - x[3 * i], dy = x[3 * j + 1] - x[3 * i + 1],
          dz = x[3 * j + 2] - x[3 * i + 2];
    float s = 1 / __nvvm_sqrt_rn_f(dx * dx + dy * dy + dz * dz + 1);
    s = s * s * s;
    fx += dx * s, fy += dy * s, fz += dz * s;
  }
  pull[3 * i] = fx, pull[3 * i + 1] = fy, pull[3 * i + 2] = fz;
}
