// Conversions through narrow types, which must also give valid SPIR-V.
// RUN: %self-check
#include "Inputs/check.h"
#include <stdint.h>

enum { N = 300, KINDS = 9 };

#pragma acc routine seq
static void convert(int64_t x, int64_t *out) {
  int32_t word = x;
  out[0] = (uint16_t)x + 1;
  out[1] = (uint8_t)x + 1;
  out[2] = (int8_t)x + (int16_t)x;
  out[3] = (uint16_t)(uint8_t)word;
  out[4] = (uint32_t)x;
  out[5] = (uint8_t)(uint32_t)x * 3u;
  out[6] = (float)(uint16_t)x;
  struct {
    uint64_t low : 1, middle : 11;
  } fields = {x, x >> 1};
  out[7] = fields.low + fields.middle;
  switch ((uint8_t)x) {
  case 200:
    out[8] = 1;
    break;
  case 7:
    out[8] = 5;
    break;
  default:
    out[8] = 0;
  }
}

int main(void) {
  int64_t out[N][KINDS], expected[KINDS];
#pragma acc parallel loop
  for (int64_t i = 0; i < N; i++)
    convert((i - 150) * 4000000007, out[i]);
  for (int64_t i = 0; i < N; i++) {
    convert((i - 150) * 4000000007, expected);
    for (int k = 0; k < KINDS; k++)
      CHECK(out[i][k] == expected[k]);
  }
}
