// A compiler of polynomials: `polyc OBJECT COEFFICIENT...`, highest power
// first. The object defines `void polynomial(double *x, int64_t n)`, which
// replaces each element by the polynomial's value there, in parallel.

#include <acclower.h>
#include <stdio.h>
#include <stdlib.h>

// The core form: a clause says which elements behind a pointer it covers.
static const char *const Head =
    "func.func @polynomial(%x: !llvm.ptr, %n: i64) {\n"
    "  %zero = arith.constant 0 : i64\n"
    "  %one = arith.constant 1 : i64\n"
    "  %all = acc.bounds lowerbound(%zero : i64) extent(%n : i64)\n"
    "  %on = acc.copyin varPtr(%x : !llvm.ptr) varType(f64) bounds(%all)\n"
    "    -> !llvm.ptr {dataClause = #acc<data_clause acc_copy>, name = \"x\"}\n"
    "  acc.parallel dataOperands(%on : !llvm.ptr) {\n"
    "    acc.loop gang vector control(%i : i64) = (%zero : i64)\n"
    "        to (%n : i64) step (%one : i64) {\n"
    "      %at = llvm.getelementptr %on[%i] : (!llvm.ptr, i64)\n"
    "        -> !llvm.ptr, f64\n"
    "      %element = llvm.load %at : !llvm.ptr -> f64\n"
    "      %sum0 = arith.constant 0.0 : f64\n";
static const char *const Tail =
    "      acc.yield\n"
    "    } attributes {independent = [#acc.device_type<none>]}\n"
    "    acc.yield\n"
    "  }\n"
    "  acc.copyout accPtr(%on : !llvm.ptr) bounds(%all)\n"
    "    to varPtr(%x : !llvm.ptr) varType(f64)\n"
    "    {dataClause = #acc<data_clause acc_copy>, name = \"x\"}\n"
    "  return\n"
    "}\n";

static void fail(const char *subject, const char *reason) {
  fprintf(stderr, "polyc: %s: %s\n", subject, reason);
  exit(1);
}

// Horner's rule, as MLIR text that the caller frees.
static char *generate(char **coefficients, int count) {
  char *text;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  fputs(Head, out);
  for (int i = 0; i < count; ++i) {
    char *end;
    double coefficient = strtod(coefficients[i], &end);
    if (*end || end == coefficients[i])
      fail(coefficients[i], "not a number");
    fprintf(out, "%%c%d = arith.constant %.17e : f64\n", i, coefficient);
    fprintf(out, "%%p%d = arith.mulf %%sum%d, %%element : f64\n", i, i);
    fprintf(out, "%%sum%d = arith.addf %%p%d, %%c%d : f64\n", i + 1, i, i);
  }
  fprintf(out, "llvm.store %%sum%d, %%at : f64, !llvm.ptr\n%s", count, Tail);
  fclose(out);
  return text;
}

static void report(const AccLowerDiagnostic *diagnostic, void *userData) {
  (void)userData;
  fprintf(stderr, "polyc: %.*s\n", (int)diagnostic->message.length,
          diagnostic->message.data);
}

static void save(MlirStringRef bytes, void *path) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes.data, 1, bytes.length, file) < bytes.length ||
      fclose(file))
    fail(path, "cannot be written");
}

int main(int argc, char **argv) {
  if (argc < 3)
    fail("usage", "polyc OBJECT COEFFICIENT...");
  MlirContext context = acclowerContextCreate();
  char *text = generate(argv + 2, argc - 2);
  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(text));
  free(text);

  AccLowerConfig config = acclowerConfigCreate();
  acclowerConfigSetDiagnosticCallback(config, report, NULL);
  AccLowerStatus status = acclowerConfigSetOption(
      config, mlirStringRefCreateFromCString("opt-level"),
      mlirStringRefCreateFromCString("3"));
  if (status == AccLowerStatusSuccess)
    status = acclowerLowerModule(config, module);
  if (status == AccLowerStatusSuccess)
    status =
        acclowerEmitModule(config, module, AccLowerFormatObject, save, argv[1]);

  acclowerConfigDestroy(config);
  if (!mlirModuleIsNull(module))
    mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return status != AccLowerStatusSuccess;
}
