// Subscripts that wrap round or change through a pointer prove nothing.
// clang-format off
// RUN: acc-clang -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// RUN: acc-clang -fwrapv -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,WRAPV --implicit-check-not=warning:

#define KERNELS _Pragma("acc kernels")
// Only `kernels` tests overlap at run time.
#define AUTO _Pragma("acc parallel loop auto")
int table[99], total;
extern int other_name[99] __attribute__((alias("table")));

void unproved(int n, long step, signed char c, int *a, int *b) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) {
    int k = i, *at = &k;
    *at %= 4;
    a[k]++;
  }
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) a[i * 65536u * 65536u]++;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (unsigned i = 0; i < 1 << 20; i++) if (i % 65536 == 0) a[i * 65536]++;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} {{a part of 'a'|no bounds}}
  KERNELS for (long i = 0; i < n * step; i += step) a[(int)i]++;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (long i = 0; i < n; i++) a[(int)(i * 4294967296)]++;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (unsigned long i = 0; i < n; i++) a[i * 0x4000000000000000 * 4]++;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 1; i < n; i++) a[i + (unsigned char)c] = a[i + c];
  // WRAPV: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) a[i * 65536 * 65536]++;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} 'table' may overlap 'other_name'
  AUTO for (int i = 1; i < 99; i++) table[i] = other_name[i - 1];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} 'total' may overlap 'b'
  _Pragma("acc parallel loop auto copy(total)") for (int i = 0; i < 99; i++) total += b[n];

  static int rows[2000][64];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'rows'
  KERNELS for (int i = 64; i < 2000 * 64; i++) rows[0][i] = rows[0][i - 1];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'a'
  KERNELS for (int i = 0; i < n; i++) if ((int)(i * 32768u) == 0) a[0] += i;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} 'a' may overlap 'total'
  _Pragma("acc parallel loop auto copy(total)") for (int i = 0; i < 99; i++) if (i > total) a[i - n] = 7;

  union {
    int whole[50];
    short half[100];
    struct {
      int first, rest[49];
    };
  } u;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'u'
  KERNELS for (int i = 0; i < 50; i++) u.whole[i] = u.half[i];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} a part of 'u'
  KERNELS for (int i = 0; i < 49; i++) u.rest[i] = u.whole[i];

  int *fresh = __builtin_malloc(400);
  __builtin_memcpy(&fresh, &b, sizeof b);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} 'fresh' may overlap 'table'
  AUTO for (int i = 1; i < 99; i++) fresh[i] = table[i - 1];
}

static int twice(int x) { return 2 * x; }

void proved(unsigned n, unsigned m, int *restrict a, int *restrict ends) {
  KERNELS for (unsigned i = 0; i < n; i++) a[2 * i] = a[2 * i + 1];
  KERNELS for (unsigned i = 0; i < n; i++) {
    for (int j = 0; j < 1024; j++)
      a[i * 1024 + j] = j;
  }
  KERNELS for (int i = 0; i < n; i++) {
    for (int j = 0; j < total; j++)
      a[i * (unsigned)total + j] = j;
  }
  KERNELS for (int i = 0; i < 100; i++) a[i * 4096u] = i;
  KERNELS for (unsigned long i = 0; i < n; i += 1024) a[i] = i;
#pragma acc kernels loop
  for (int i = 0; i < total; i++)
    a[i] = twice(i);
#pragma acc kernels loop
  for (int i = 0; i < twice(ends[1]); i++)
    a[i] = i;
}
