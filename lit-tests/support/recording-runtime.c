// A runtime that does nothing but print its arguments, one line for each call
// and one for each slot. It states the ABI's layouts and numbers again, so that
// a test notices when the compiler's change.
//
// Addresses are printed relative to the buffers that a test names with `watch`.
// The device address of a host address is a fixed distance away, and is never
// dereferenced.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  int32_t reserved[4];
  const char *source;
} Ident;

typedef struct {
  int32_t kind, padding;
  int8_t rank;
  int64_t elementSize;
  const int64_t *lower, *upper, *extents, *strides, *starts;
} Bounds;

enum { ReturnParam = 0x40, BoundsKind = 0x1000, MaxBuffers = 26 };
static const uintptr_t DeviceDistance = (uintptr_t)1 << 60;

static struct {
  uintptr_t start, size;
} buffers[MaxBuffers];
static int bufferCount;
static int32_t currentDeviceType = 11;

static void printAddress(const char *label, const void *pointer) {
  uintptr_t address = (uintptr_t)pointer;
  printf(" %s=", label);
  if (address >= DeviceDistance) {
    printf("device:");
    address -= DeviceDistance;
  }
  for (int i = 0; i < bufferCount; ++i) {
    if (address - buffers[i].start < buffers[i].size) {
      printf("%c+%" PRIuPTR, 'A' + i, address - buffers[i].start);
      return;
    }
  }
  printf(address ? "unknown" : "null");
}

static void printList(const char *label, const int64_t *values, int count) {
  printf(" %s=%s", label, values ? "[" : "null");
  for (int i = 0; values && i < count; ++i)
    printf("%s%" PRId64, i ? "," : "", values[i]);
  printf(values ? "]" : "");
}

static void printCall(const char *name, const Ident *ident) {
  for (int i = 0; i < 4; ++i)
    if (ident->reserved[i])
      abort();
  printf("%s %s", name, ident->source);
}

static void printDeviceCall(const char *name, const Ident *ident, int64_t flags,
                            int64_t deviceType) {
  printCall(name, ident);
  printf(" flags=%" PRId64 " type=%" PRId64, flags, deviceType);
}

static void printBounds(const Bounds *bounds) {
  if (bounds->kind != BoundsKind || bounds->padding)
    abort();
  printf(" element=%" PRId64, bounds->elementSize);
  printList("lower", bounds->lower, bounds->rank);
  printList("upper", bounds->upper, bounds->rank);
  printList("extents", bounds->extents, bounds->rank);
  printList("strides", bounds->strides, bounds->rank);
  printList("starts", bounds->starts, bounds->rank);
}

static void *onDevice(void *host) {
  return (void *)((uintptr_t)host + DeviceDistance);
}

#define DATA_CALL(name, returnsAddresses)                                      \
  void __tgt_acc_##name(const Ident *ident, int64_t flags, int64_t deviceType, \
                        int32_t count, void **bases, void **pointers,          \
                        const int64_t *sizes, const int64_t *types,            \
                        const char **names, void **mappers,                    \
                        const Bounds **descs, int64_t async) {                 \
    if (mappers)                                                               \
      abort();                                                                 \
    printDeviceCall(#name, ident, flags, deviceType);                          \
    printf(" async=%" PRId64 " slots=%d\n", async, count);                     \
    for (int i = 0; i < count; ++i) {                                          \
      printSlot(names ? names[i] : NULL, bases[i], pointers[i], sizes[i],      \
                types[i], descs[i]);                                           \
      if (returnsAddresses && (types[i] & ReturnParam))                        \
        bases[i] = onDevice(pointers[i]);                                      \
    }                                                                          \
  }

static void printSlot(const char *name, void *base, void *pointer, int64_t size,
                      int64_t type, const Bounds *bounds) {
  printf("slot '%s'", name ? name : "");
  printAddress("base", base);
  printAddress("pointer", pointer);
  printf(" size=%" PRId64 " map=0x%" PRIx64, size, type);
  if (bounds)
    printBounds(bounds);
  printf("\n");
}

DATA_CALL(data_begin, 1)
DATA_CALL(data_end, 0)
DATA_CALL(data_enter, 0)
DATA_CALL(data_exit, 0)
DATA_CALL(data_update, 0)

#define NUMBERED_DEVICE_CALL(name)                                             \
  void __tgt_acc_##name(const Ident *ident, int64_t flags, int64_t deviceType, \
                        int64_t number) {                                      \
    printDeviceCall(#name, ident, flags, deviceType);                          \
    printf(" number=%" PRId64 "\n", number);                                   \
  }

NUMBERED_DEVICE_CALL(init)
NUMBERED_DEVICE_CALL(shutdown)
NUMBERED_DEVICE_CALL(set_device_num)

void __tgt_acc_set_device_type(const Ident *ident, int64_t flags,
                               int64_t deviceType) {
  printDeviceCall("set_device_type", ident, flags, deviceType);
  printf("\n");
}

void __tgt_acc_set_default_async(const Ident *ident, int64_t async) {
  printCall("set_default_async", ident);
  printf(" async=%" PRId64 "\n", async);
}

int32_t __tgt_acc_wait(const Ident *ident, int64_t flags, int64_t deviceType,
                       int32_t number, int32_t count, const int64_t *queues,
                       int64_t async) {
  if (count && !queues)
    abort();
  printDeviceCall("wait", ident, flags, deviceType);
  printf(" number=%d", number);
  printList("queues", queues, count);
  printf(" async=%" PRId64 "\n", async);
  return 0;
}

void *__tgt_acc_get_deviceptr(const Ident *ident, void *base, int64_t type,
                              void *host) {
  printCall("get_deviceptr", ident);
  printAddress("base", base);
  printf(" map=0x%" PRIx64, type);
  printAddress("host", host);
  printf("\n");
  return onDevice(base);
}

int32_t acc_get_device_type(void) { return currentDeviceType; }

// The rest is for tests to call.

// Allocates a zeroed buffer. The first is called A, the second B, and so on.
void *watch(int64_t size) {
  if (bufferCount == MaxBuffers)
    abort();
  void *buffer = calloc(size, 1);
  buffers[bufferCount].start = (uintptr_t)buffer;
  buffers[bufferCount++].size = size;
  return buffer;
}

void pretend_device_type(int32_t type) { currentDeviceType = type; }

void mark(int32_t number) { printf("mark %d\n", number); }

void show(const void *pointer) {
  printf("show");
  printAddress("address", pointer);
  printf("\n");
}

// Prints how far the stack has grown since the first call.
void show_stack_growth(void) {
  static char *first;
  char *frame = __builtin_frame_address(0);
  if (!first)
    first = frame;
  printf("stack growth %td\n", first - frame);
}
