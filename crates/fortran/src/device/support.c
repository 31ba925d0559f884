// The functions of flang's run-time library that kernels may call on a GPU.

#include "../../../../src/offload/support/complex.h"

// stop

static void append_number(struct Log *log, int64_t number, Context *context) {
  char digits[24], *first = digits + sizeof digits - 1;
  *first = 0;
  for (int64_t rest = number; rest || !*first; rest /= 10)
    *--first = '0' + (rest < 0 ? -(rest % 10) : rest % 10);
  if (number < 0)
    *--first = '-';
  CALL(__acclower_append, log, first, sizeof digits);
}

static struct Log *begin_stop(int status, bool is_error, bool is_quiet,
                              Context *context) {
  struct Log *log = CALL(__acclower_begin_stop, STOP_ASKED, status);
  if (!is_quiet)
    CALL(__acclower_append, log,
         is_error ? "Fortran ERROR STOP" : "Fortran STOP", 32);
  return log;
}

void DEVICE(_FortranAStopStatement, int code, bool is_error, bool is_quiet) {
  struct Log *log = begin_stop(code, is_error, is_quiet, context);
  if (code && !is_quiet) {
    CALL(__acclower_append, log, ": code ", 32);
    append_number(log, code, context);
  }
  CALL(__acclower_end_stop, log);
}

void DEVICE(_FortranAStopStatementText, const char *text, int64_t length,
            bool is_error, bool is_quiet) {
  struct Log *log = begin_stop(is_error, is_error, is_quiet, context);
  if (!is_quiet) {
    CALL(__acclower_append, log, ": ", 32);
    CALL(__acclower_append, log, text, length);
  }
  CALL(__acclower_end_stop, log);
}

void DEVICE(_FortranAReportFatalUserError, const char *message,
            const char *file, int line) {
  struct Log *log = CALL(__acclower_begin_stop, STOP_FAILED, 1);
  CALL(__acclower_append, log, message, 200);
  CALL(__acclower_append, log, ", on line ", 32);
  append_number(log, line, context);
  CALL(__acclower_end_stop, log);
}

// print *. A statement's handle is its line's number, above its unit.

void *DEVICE(_FortranAioBeginExternalListOutput, int unit, const char *file,
             int line) {
  if (unit != 0 && unit != 6)
    CALL(_FortranAReportFatalUserError,
         "a GPU can write only to the standard output and error", file, line);
  return (void *)(CALL(__acclower_begin_print) << 8 | (uint8_t)unit);
}

static bool put(void *handle, enum Item item, const void *data, uint64_t bytes,
                Context *context) {
  CALL(__acclower_print, (uint64_t)handle >> 8, item, data, bytes);
  return true;
}

#define OUTPUT(Name, Argument, Stored, item)                                   \
  bool DEVICE(_FortranAioOutput##Name, void *handle, Argument value) {         \
    Stored stored = value;                                                     \
    return put(handle, item, &stored, sizeof stored, context);                 \
  }
OUTPUT(Integer8, int8_t, int64_t, INTEGER)
OUTPUT(Integer16, int16_t, int64_t, INTEGER)
OUTPUT(Integer32, int32_t, int64_t, INTEGER)
OUTPUT(Integer64, int64_t, int64_t, INTEGER)
OUTPUT(Real32, float, float, REAL)
OUTPUT(Real64, double, double, REAL)
OUTPUT(Logical, bool, int64_t, LOGICAL)

#define OUTPUT_COMPLEX(Name, Real)                                             \
  bool DEVICE(_FortranAioOutput##Name, void *handle, Real x, Real y) {         \
    Real parts[] = {x, y};                                                     \
    return put(handle, COMPLEX, parts, sizeof parts, context);                 \
  }
OUTPUT_COMPLEX(Complex32, float)
OUTPUT_COMPLEX(Complex64, double)

bool DEVICE(_FortranAioOutputAscii, void *handle, const char *text,
            int64_t length) {
  return put(handle, TEXT, text, length, context);
}

int DEVICE(_FortranAioEndIoStatement, void *handle) {
  int64_t unit = (uint8_t)(uint64_t)handle;
  put(handle, END, &unit, sizeof unit, context);
  return 0;
}

// Inquiries that flang does not fold, as for an associate name or any `dim`.

struct Descriptor {
  char *base;
  uint64_t element_bytes;
  int32_t version;
  uint8_t rank;
  int8_t type;
  uint8_t attribute, extra;
  struct {
    int64_t lower, extent, stride;
  } axes[];
};

int64_t DEVICE(_FortranASize, const struct Descriptor *array, const char *file,
               int line) {
  int64_t size = 1;
  for (int axis = 0; axis < array->rank; axis++)
    size *= array->axes[axis].extent;
  return size;
}

int64_t DEVICE(_FortranASizeDim, const struct Descriptor *array, int dim,
               const char *file, int line) {
  if (dim >= 1 && dim <= array->rank)
    return array->axes[dim - 1].extent;
  CALL(_FortranAReportFatalUserError, "the array has no such dimension", file,
       line);
  return 0;
}

int64_t DEVICE(_FortranALboundDim, const struct Descriptor *array, int dim,
               const char *file, int line) {
  bool is_empty = !CALL(_FortranASizeDim, array, dim, file, line);
  return is_empty ? 1 : array->axes[dim - 1].lower;
}

// `associated` with a target, which must have the same elements in the same
// order, and at least one.
bool DEVICE(_FortranAPointerIsAssociatedWith, const struct Descriptor *pointer,
            const struct Descriptor *target) {
  if (!target)
    return pointer->base;
  if (!pointer->base || pointer->base != target->base ||
      !target->element_bytes || pointer->rank != target->rank ||
      pointer->element_bytes != target->element_bytes)
    return false;
  for (int axis = 0; axis < pointer->rank; axis++) {
    int64_t extent = pointer->axes[axis].extent;
    if (extent == 0 || extent != target->axes[axis].extent ||
        (extent > 1 && pointer->axes[axis].stride != target->axes[axis].stride))
      return false;
  }
  return true;
}

// Assignment between arrays that flang cannot show to be apart.

HELPER char *element(const struct Descriptor *array, int64_t index) {
  char *address = array->base;
  for (int axis = 0; axis < array->rank; axis++) {
    address += index % array->axes[axis].extent * array->axes[axis].stride;
    index /= array->axes[axis].extent;
  }
  return address;
}

// It has the shape of `from` afterwards, unless that is a scalar.
static void reallocate(struct Descriptor *to, const struct Descriptor *from,
                       Context *context) {
  bool fits = to->base;
  for (int axis = 0; axis < from->rank; axis++)
    fits &= to->axes[axis].extent == from->axes[axis].extent;
  if (fits)
    return;
  int64_t bytes = to->element_bytes;
  for (int axis = 0; axis < from->rank; axis++) {
    to->axes[axis].lower = from->axes[axis].lower;
    to->axes[axis].extent = from->axes[axis].extent;
    to->axes[axis].stride = bytes;
    bytes *= from->axes[axis].extent;
  }
  CALL(free, to->base);
  to->base = CALL(malloc, bytes);
}

void DEVICE(_FortranAAssign, struct Descriptor *to,
            const struct Descriptor *from, const char *file, int line) {
  enum { ALLOCATABLE = 2, CHARACTER = 40, RECORD = 42 };
  if (to->type == RECORD)
    return CALL(_FortranAReportFatalUserError,
                "a GPU cannot assign these records", file, line);
  // The source may lie in the target, even in one that is about to be freed.
  uint64_t size = from->element_bytes;
  int64_t given = CALL(_FortranASize, from, file, line);
  char *values = CALL(malloc, given * size);
  for (int64_t i = 0; i < given; i++)
    __builtin_memcpy(values + i * size, element(from, i), size);

  if (to->attribute == ALLOCATABLE)
    reallocate(to, from, context);
  int64_t count = CALL(_FortranASize, to, file, line);
  uint64_t common = size < to->element_bytes ? size : to->element_bytes;
  for (int64_t i = 0; i < count; i++) {
    char *target = element(to, i);
    __builtin_memcpy(target, values + (from->rank ? i * size : 0), common);
    if (to->type == CHARACTER)
      __builtin_memset(target + common, ' ', to->element_bytes - common);
  }
  CALL(free, values);
}

void DEVICE(_FortranAAssignTemporary, struct Descriptor *to,
            const struct Descriptor *from, const char *file, int line) {
  CALL(_FortranAAssign, to, from, file, line);
}

int DEVICE(_FortranACharacterCompareScalar1, const unsigned char *x,
           const unsigned char *y, uint64_t x_length, uint64_t y_length) {
  for (uint64_t i = 0; i < x_length || i < y_length; i++) {
    int order = (i < x_length ? x[i] : ' ') - (i < y_length ? y[i] : ' ');
    if (order)
      return order < 0 ? -1 : 1;
  }
  return 0;
}

// Arithmetic, for one kind of real. `f` ends the names of libm's functions.

#define ARITHMETIC(Real, kind, f, divide, power)                               \
  Real fmod##f(Real, Real);                                                    \
  Real DEVICE(_FortranAModReal##kind, Real x, Real p, const char *file,        \
              int line) {                                                      \
    return fmod##f(x, p);                                                      \
  }                                                                            \
  Real DEVICE(_FortranAModuloReal##kind, Real x, Real p, const char *file,     \
              int line) {                                                      \
    Real rest = fmod##f(x, p);                                                 \
    return rest != 0 && (rest < 0) != (p < 0) ? rest + p : rest;               \
  }                                                                            \
                                                                               \
  Complex##kind DEVICE(power##k, Complex##kind z, int64_t n) {                 \
    Complex##kind result = 1;                                                  \
    for (uint64_t bits = n < 0 ? -(uint64_t)n : n; bits; bits >>= 1) {         \
      if (bits & 1)                                                            \
        result = times##kind(result, z);                                       \
      z = times##kind(z, z);                                                   \
    }                                                                          \
    return n < 0 ? CALL(divide, 1, 0, __real__ result, __imag__ result)        \
                 : result;                                                     \
  }                                                                            \
  Complex##kind DEVICE(power##i, Complex##kind z, int32_t n) {                 \
    return CALL(power##k, z, n);                                               \
  }

ARITHMETIC(float, 4, f, __divsc3, _FortranAcpow)
ARITHMETIC(double, 8, , __divdc3, _FortranAzpow)
