// An atomic statement converts its values as the plain one does.
// RUN: %self-check
#include "Inputs/check.h"
#include <stdbool.h>

// Runs the statement on `x` and `v[1]`, on the device and on the host.
#define SAME(X, start, V, kind, ...)                                           \
  do {                                                                         \
    X x = start;                                                               \
    V v[3] = {1, 1, 1};                                                        \
    PRAGMA(acc serial copy(x, v)) { PRAGMA(acc atomic kind) __VA_ARGS__; }     \
    X got_x = x;                                                               \
    V got_v = v[1];                                                            \
    CHECK(v[0] == 1 && v[2] == 1);                                             \
    x = start, v[1] = 1;                                                       \
    __VA_ARGS__;                                                               \
    CHECK(got_x == x && got_v == v[1]);                                        \
  } while (0)

int main(void) {
  double half = 1.5;
  long big = 0x100000003;
  SAME(float, 2.5, double, read, v[1] = x);
  SAME(long, big, short, read, v[1] = x);
  SAME(unsigned char, 200, long, read, v[1] = x);
  SAME(double, 0.25, bool, read, v[1] = x);
  SAME(int, 0, int, write, x = half);
  SAME(double, 0, int, write, x = big);
  SAME(int, -3, int, update, x += half);
  SAME(int, 7, int, update, x = half * x);
  SAME(int, -8, int, update, x /= 3u);
  SAME(int, 9, int, update, x = big / x);
  SAME(float, 16777216, int, update, x -= half);
  SAME(unsigned char, 200, int, update, x >>= 1);
  SAME(signed char, -100, int, update, x = x / 3);
  SAME(int, 5, int, update, x = x + big % 7 - 2 * -half + 1);
  SAME(long, 5, int, capture, v[1] = x = x * (half + 0.5) * big);
  SAME(double, 0, int, update, x = x + 3u - 5u);
  SAME(long, 1, int, update, x = x * (int)(big / 4) * 64);
  SAME(long, -1, int, update, x = x & big & -2);
  SAME(bool, 1, int, update, x += 1);
  SAME(bool, 0, int, capture, v[1] = x--);
  SAME(int, 5, double, capture, v[1] = x++);
  SAME(unsigned char, 255, long, capture, v[1] = ++x);
  SAME(long, big, int, capture, v[1] = x *= half);
  SAME(short, 3, double, capture, v[1] = x = half - x);
  SAME(double, 2.75, char, capture, {
    v[1] = x;
    x = big;
  });
  SAME(unsigned, -1, long, capture, {
    v[1] = x;
    x += half * -2;
  });
  SAME(float, 0.5, long, capture, {
    x = x + 3;
    v[1] = x;
  });
}
