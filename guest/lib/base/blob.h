// Counted buffers, which files, pipes and tool results share instead of copying.
#pragma once

#include "lib/base/str.h"

// At least this many bytes can be read, though not trusted, past the end of any view of a blob.
enum { BLOB_SLACK = 64 };

// While a blob has more than one holder, its first `used` bytes do not change or move.
typedef struct {
  uint32_t refs;
  bool pinned;
  size_t used, cap;
  char data[];
} Blob;

// A part of a blob, holding one count. All zero is empty.
typedef struct {
  Blob *blob;
  size_t start, len;
} Slice;

Blob *blob_create(size_t cap);
void blob_release(Blob *blob);

// Keeps the blob's bytes in place until the end of the current task's step.
void blob_pin(Blob *blob);
// Around each step. What stays in one step for long, as JavaScript does, also puts these around
// each of its reads, so that files that have since been replaced can be freed.
size_t blob_pins_begin(void);
void blob_pins_end(size_t mark);

Str slice_view(Slice slice);
Slice slice_retain(Slice slice);
// Leaves it empty.
void slice_release(Slice *slice);
// The part of `slice` that `view` shows, with a count of its own.
Slice slice_part(Slice slice, Str view);
// Makes the slice `extra` bytes longer, and returns them to be filled.
char *slice_extend(Slice *slice, size_t extra);
void slice_append(Slice *slice, Str data);
// The same, but without copying where it can.
void slice_append_shared(Slice *slice, Slice data);
// The slice's bytes, copied first if they are shared.
char *slice_edit(Slice *slice);
