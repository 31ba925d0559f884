// Stands in for a function that one of flang's object files calls in another.

#pragma once

/// Declares `stock##Name`, which is flang's function with the given mangled
/// name, and opens the definition of the one that is called in its place. The
/// build script gives the linker `--wrap` for each.
#define INTERCEPT(symbol, Result, Name, ...)                                   \
  Result stock##Name(__VA_ARGS__) __asm__("__real_" symbol);                   \
  Result own##Name(__VA_ARGS__) __asm__("__wrap_" symbol);                     \
  Result own##Name(__VA_ARGS__)
