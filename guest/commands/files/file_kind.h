// Telling what a file holds, in the words of file(1), for the kinds that data work meets.
#pragma once

#include "lib/base/buf.h"

typedef struct {
  Buf description;
  const char *mime_type, *encoding;
} FileKind;

// `is_whole` is false if `data` is only the start of a stream.
FileKind file_kind(Heap *heap, Str data, bool is_whole);
