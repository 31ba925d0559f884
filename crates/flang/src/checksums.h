// Lets the `openacc` module grow.
//
// A module file records the checksum of each module that it uses, and flang
// refuses it if one has changed. A release only ever adds to `openacc`, and a
// module file names what it takes from there, so any later one will do.

#pragma once

#include "intercept.h"

#include "flang/Semantics/semantics.h"

/// flang does not install the header of its `ModFileReader`, which starts so.
struct ModuleReader {
  Fortran::semantics::SemanticsContext &context;
};

INTERCEPT("_ZN7Fortran9semantics13ModFileReader4ReadENS_6parser9CharBlockE"
          "St8optionalIbEPNS0_5ScopeEb",
          Fortran::semantics::Scope *, ReadModule, ModuleReader *reader,
          Fortran::parser::CharBlock name, std::optional<bool> isIntrinsic,
          Fortran::semantics::Scope *ancestor, bool isSilent) {
  if (name == "openacc" && !ancestor) {
    auto &required = reader->context.moduleDependences();
    required.intrinsicMap_.erase("openacc");
    required.nonIntrinsicMap_.erase("openacc");
  }
  return stockReadModule(reader, name, isIntrinsic, ancestor, isSilent);
}
