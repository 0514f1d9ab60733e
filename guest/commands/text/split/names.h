// The names of the files that split makes: xaa, xab, and so on.
#pragma once

#include "lib/base/buf.h"

typedef struct {
  const char *alphabet, *ending;
  bool widens; // after yz comes zaaa, so that the names stay in order without end
  Buf name;
  size_t start, length; // of the counter in `name`
  bool used;
} Names;

// `alphabet`, `ending`, `widens` and `name.heap` are set. `first` may be NULL.
void names_begin(Names *names, const char *prefix, size_t length, const char *first);
// NULL once they run out.
const char *names_next(Names *names);
