// Shared by the self-checking programs.

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                       \
  ((condition) ? (void)0                                                       \
               : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__,   \
                          #condition),                                         \
                  exit(1)))

#define PRAGMA(text) _Pragma(#text)
