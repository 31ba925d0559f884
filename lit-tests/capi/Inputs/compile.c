// compile FORMAT FILE [OPTION VALUE]...
// Compiles a file on several threads at once, checks that they agree, and
// prints the result. Diagnostics and the status go to stderr.

#include <acclower.h>
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STRING mlirStringRefCreateFromCString
enum { Threads = 4 };

static AccLowerConfig config;
static AccLowerFormat format;
static MlirStringRef text, name;

typedef struct {
  char *bytes;
  size_t length;
  AccLowerStatus status;
} Result;

static void append(MlirStringRef part, void *stream) {
  fwrite(part.data, 1, part.length, stream);
}

static void *compile(void *data) {
  Result *result = data;
  FILE *stream = open_memstream(&result->bytes, &result->length);
  result->status =
      acclowerCompileText(config, text, name, format, append, stream);
  fclose(stream);
  return NULL;
}

static void report(const AccLowerDiagnostic *diagnostic, void *stream) {
  fprintf(stream, "severity %d at '%.*s' %u %u: %.*s\n", diagnostic->severity,
          (int)diagnostic->file.length, diagnostic->file.data, diagnostic->line,
          diagnostic->column, (int)diagnostic->message.length,
          diagnostic->message.data);
}

static void dropPrefix(MlirStringRef symbol, MlirStringCallback write,
                       void *writeData, void *prefix) {
  size_t length = strlen(prefix);
  if (symbol.length > length && !memcmp(symbol.data, prefix, length))
    write(mlirStringRefCreate(symbol.data + length, symbol.length - length),
          writeData);
}

int main(int argc, char **argv) {
  static char buffer[1 << 20];
  // No NUL follows the text.
  memset(buffer, '}', sizeof buffer);
  format = atoi(argv[1]);
  name = STRING(argv[2]);
  FILE *file = fopen(argv[2], "rb");
  text = mlirStringRefCreate(buffer, fread(buffer, 1, sizeof buffer, file));

  config = acclowerConfigCreate();
  acclowerConfigSetDiagnosticCallback(config, report, stderr);
  acclowerConfigSetDisplayNameCallback(config, dropPrefix, "_QMmP");
  Result first = {0};
  for (int i = 3; i < argc && !first.status; i += 2)
    first.status =
        acclowerConfigSetOption(config, STRING(argv[i]), STRING(argv[i + 1]));
  if (!first.status)
    compile(&first);
  if (first.status) {
    assert(first.length == 0);
    fprintf(stderr, "status %d\n", first.status);
    return 1;
  }

  pthread_t threads[Threads];
  Result results[Threads];
  for (int i = 0; i < Threads; ++i)
    pthread_create(&threads[i], NULL, compile, &results[i]);
  for (int i = 0; i < Threads; ++i) {
    pthread_join(threads[i], NULL);
    assert(!results[i].status && results[i].length == first.length);
    assert(!memcmp(results[i].bytes, first.bytes, first.length));
  }
  fwrite(first.bytes, 1, first.length, stdout);
  acclowerConfigDestroy(config);
}
