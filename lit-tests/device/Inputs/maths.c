// Prints each function of libm that every device library has, for float and
// double. As a program it gives the answers that the kernel must give.

#define _GNU_SOURCE
#include <math.h>

int printf(const char *, ...);

#define REAL(name, ...)                                                        \
  printf(#name " %.4g %.11g\n", name##f(__VA_ARGS__), name(__VA_ARGS__));
#define WHOLE(name, ...)                                                       \
  printf(#name " %ld %ld\n", (long)name##f(__VA_ARGS__),                       \
         (long)name(__VA_ARGS__));

typedef float Pair __attribute__((ext_vector_type(2)));

// x is below 1, and y above.
void maths(float x, float y, int n) {
  // clang-format off
  REAL(acos, x) REAL(acosh, y) REAL(asin, x) REAL(asinh, x) REAL(atan, x)
  REAL(atanh, x) REAL(cbrt, y) REAL(ceil, y) REAL(cos, x) REAL(cosh, x)
  REAL(erf, x) REAL(erfc, x) REAL(exp, x) REAL(exp10, x) REAL(exp2, x)
  REAL(expm1, x) REAL(fabs, -x) REAL(floor, y) REAL(lgamma, y) REAL(log, y)
  REAL(log10, y) REAL(log1p, y) REAL(log2, y) REAL(logb, y) REAL(nearbyint, y)
  REAL(rint, y) REAL(round, y) REAL(sin, x) REAL(sinh, x) REAL(sqrt, y)
  REAL(tan, x) REAL(tanh, x) REAL(tgamma, y) REAL(trunc, -y)
  REAL(atan2, x, y) REAL(copysign, x, -y) REAL(fdim, y, x) REAL(fmax, x, y)
  REAL(fmin, x, y) REAL(fmod, y * 0x1p40f, x) REAL(hypot, x, y)
  REAL(nextafter, x, y) REAL(pow, x, y) REAL(remainder, y, x) REAL(fma, x, y, y)
  REAL(ldexp, x, n) REAL(scalbn, x, n) REAL(__builtin_powi, x, n)
  WHOLE(ilogb, y) WHOLE(lrint, y) WHOLE(llrint, -y) WHOLE(lround, y)
  WHOLE(llround, -y)
      // clang-format on

      int exponents[2],
      quotients[2];
  float narrow[3];
  double wide[3];
  printf("frexp %g %g\n", frexpf(y, exponents), frexp(x, exponents + 1));
  printf("remquo %g %g\n", remquof(y, 1, quotients),
         remquo(y, 0.5, quotients + 1));
  printf("modf %g %g\n", modff(y, narrow), modf(-y, wide));
  sincosf(x, narrow + 1, narrow + 2);
  sincos(y, wide + 1, wide + 2);
  printf("stored %d %d %d %d\n", exponents[0], exponents[1], quotients[0],
         quotients[1]);
  printf("stored %.4g %.4g %.4g\n", narrow[0], narrow[1], narrow[2]);
  printf("stored %.11g %.11g %.11g\n", wide[0], wide[1], wide[2]);

  Pair pair = __builtin_elementwise_pow((Pair){x, y}, (Pair){y, x});
  printf("vector %.4g %.4g\n", pair.x, pair.y);
}

#ifdef PROGRAM
int main(void) { maths(0.3f, 2.5f, -3); }
#endif
