// What surrounds the loops of loops.test. The part between BEGIN and END is
// repeated for each.
#include <math.h>
#include <stdbool.h>

#define JOIN(language, name) language##_##name
#define IN(language, name) JOIN(language, name)

extern double g[2][64][64];
double next_number(void);
static double last;

static double square(double x) { return x * x; }
static void bump(double *x) { *x += 1; }
static void pass_on(double *a, int i) { a[i + 1] = a[i]; }
static void remember(double x) { last = x; }

// BEGIN
void IN(LANGUAGE, NAME)(int n, int m, int h, double *restrict a,
                        double *restrict b, long *restrict list,
                        double u[restrict n][m], double v[restrict n][m],
                        double *p, double *q, double *results) {
  double s = 1, t, w[4] = {1, 1, 1, 1};
  long c = 0, k;
  bool found = false, holds = true;
  // LOOP
  results[0] = s, results[1] = c, results[2] = found, results[3] = holds;
}
// END
