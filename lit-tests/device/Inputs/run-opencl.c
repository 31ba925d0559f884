// Runs one work-item of a SPIR-V kernel on the first OpenCL device.
//
// Usage: run-opencl FILE KERNEL [ARGUMENT...], where an argument is one of
//   f:VALUE, d:VALUE, i:VALUE  a float, a double or an int
//   out:COUNT                  a buffer of floats, printed afterwards
//   image                      a 4 x 4 image; pixel (x, y) is 10 y + x, + 100 a
//                              channel
//   canvas                     the same, for writing; its first row is printed
//   sampler                    one that takes the nearest pixel, and clamps

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 4, CHANNELS = 4, MOST = 64 };

static cl_context context;
static cl_int status;

static void check(const char *step) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "%s failed with status %d\n", step, status);
    exit(1);
  }
}

static cl_program build(const char *path, cl_device_id device) {
  static char bytes[1 << 20];
  FILE *file = fopen(path, "rb");
  if (!file) {
    perror(path);
    exit(1);
  }
  size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  cl_program program = clCreateProgramWithIL(context, bytes, size, &status);
  check("loading");
  status = clBuildProgram(program, 1, &device, "", NULL, NULL);
  if (status != CL_SUCCESS) {
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof bytes,
                          bytes, NULL);
    fputs(bytes, stderr);
  }
  check("building");
  return program;
}

static cl_mem make_image(void) {
  float pixels[SIDE][SIDE][CHANNELS];
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE; x++)
      for (int channel = 0; channel < CHANNELS; channel++)
        pixels[y][x][channel] = 100 * channel + 10 * y + x;
  cl_image_format format = {CL_RGBA, CL_FLOAT};
  cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                         .image_width = SIDE,
                         .image_height = SIDE};
  return clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels,
                       &status);
}

// Returns the argument's memory, if it has any.
static cl_mem pass(cl_kernel kernel, int index, const char *text) {
  union {
    float f;
    double d;
    int i;
    cl_mem memory;
    cl_sampler sampler;
  } value;
  size_t size = sizeof value;
  cl_mem memory = NULL;
  if (sscanf(text, "f:%f", &value.f) || sscanf(text, "i:%d", &value.i))
    size = sizeof(float);
  else if (!strncmp(text, "out:", 4))
    value.memory = memory =
        clCreateBuffer(context, 0, MOST * sizeof(float), NULL, &status);
  else if (!strcmp(text, "image") || !strcmp(text, "canvas"))
    value.memory = memory = make_image();
  else if (!strcmp(text, "sampler"))
    value.sampler = clCreateSamplerWithProperties(
        context,
        (cl_sampler_properties[]){CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE,
                                  CL_SAMPLER_ADDRESSING_MODE,
                                  CL_ADDRESS_CLAMP_TO_EDGE, 0},
        &status);
  else if (!sscanf(text, "d:%lf", &value.d))
    status = CL_INVALID_VALUE;
  check(text);
  status = clSetKernelArg(kernel, index, size, &value);
  check(text);
  return memory;
}

static void show(cl_command_queue queue, cl_mem memory, const char *text) {
  float values[MOST];
  int count = SIDE * CHANNELS;
  if (sscanf(text, "out:%d", &count) && count <= MOST)
    status = clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof values,
                                 values, 0, NULL, NULL);
  else if (!strcmp(text, "canvas"))
    status =
        clEnqueueReadImage(queue, memory, CL_TRUE, (size_t[]){0, 0, 0},
                           (size_t[]){SIDE, 1, 1}, 0, 0, values, 0, NULL, NULL);
  else
    return;
  check("reading");
  printf("%s =", text);
  for (int index = 0; index < count; index++)
    printf(" %g", values[index]);
  puts("");
}

int main(int argc, char **argv) {
  if (argc < 3 || argc > MOST)
    return 2;
  cl_platform_id platform;
  cl_device_id device;
  status = clGetPlatformIDs(1, &platform, NULL);
  check("finding a platform");
  status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  check("finding a device");
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check("making a context");
  cl_command_queue queue =
      clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check("making a queue");
  cl_kernel kernel = clCreateKernel(build(argv[1], device), argv[2], &status);
  check("finding the kernel");

  cl_mem memories[MOST];
  for (int index = 3; index < argc; index++)
    memories[index] = pass(kernel, index - 3, argv[index]);
  status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){1}, NULL,
                                  0, NULL, NULL);
  check("launching");
  status = clFinish(queue);
  check("running");
  for (int index = 3; index < argc; index++)
    show(queue, memories[index], argv[index]);
  return 0;
}
