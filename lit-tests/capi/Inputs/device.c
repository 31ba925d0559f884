// Finishes a device module through the C API, and writes it as assembly.
// Usage: device FILE [OPTION VALUE]...

#include <acclower.h>
#include <stdio.h>
#include <string.h>

#define TEXT mlirStringRefCreateFromCString

static void output(MlirStringRef text, void *unused) {
  (void)unused;
  fwrite(text.data, 1, text.length, stdout);
}

static void note(MlirStringRef text, void *label) {
  fprintf(stderr, "%s %.*s\n", (char *)label, (int)text.length, text.data);
}

static AccLowerStatus load(AccLowerConfig config, const char *path,
                           AccLowerDeviceModule *module) {
  static char bytes[1 << 16];
  FILE *file = fopen(path, "rb");
  MlirStringRef input = {bytes, fread(bytes, 1, sizeof bytes - 1, file)};
  fclose(file);
  if (!strstr(path, ".mlir"))
    return acclowerDeviceModuleParse(config, input, TEXT(path), module);
  MlirContext context = acclowerContextCreate();
  MlirModule source = mlirModuleCreateParse(context, input);
  AccLowerStatus status = acclowerDeviceModuleTranslate(config, source, module);
  mlirModuleDestroy(source);
  mlirContextDestroy(context);
  return status;
}

int main(int argc, char **argv) {
  AccLowerConfig config = acclowerConfigCreate();
  AccLowerDeviceModule module = {NULL};
  int failed = 0;
  for (int index = 2; index + 1 < argc; index += 2)
    failed |= acclowerConfigSetOption(config, TEXT(argv[index]),
                                      TEXT(argv[index + 1]));
  failed = failed || load(config, argv[1], &module);
  for (size_t index = 0; index < 2; index++)
    failed = failed || acclowerGetAdaptedOpenCLType(config, module, TEXT("k"),
                                                    index, note, "adapted");
  failed = failed || acclowerInlineKernels(config, module, TEXT("")) ||
           acclowerAdaptOpenCLTypes(config, module) ||
           acclowerLowerPrintf(config, module) ||
           acclowerLinkDeviceLibrary(config, module, note, "linked");
  // Emitting leaves the module as it was.
  for (int round = 0; round < 2; round++)
    failed = failed ||
             acclowerDeviceModuleEmit(config, module, AccLowerFormatAssembly,
                                      output, NULL);
  acclowerDeviceModuleDestroy(module);
  acclowerConfigDestroy(config);
  return failed != 0;
}
