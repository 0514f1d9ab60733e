// Reading gzip data as it arrives, member after member.
#pragma once

#include "lib/codec/deflate.h"

// Start one as `Gunzip gunzip = {.heap = heap};`.
typedef struct {
  Heap *heap;
  bool allows_plain; // data that is not gzip passes unchanged
  const char *error; // in gzip's words
  bool has_garbage;  // something other than zeros follows the last member

  // The rest is its own.
  Inflater *inflater;
  bool seen_member, past_members;
  char magic[2];
  size_t magic_size;
} Gunzip;

// Appends a moderate amount, and drops what it used from `data`. False once there is an error.
bool gunzip_write(Gunzip *gunzip, Buf *out, Str *data);
// At the end of the input. It frees what it holds.
bool gunzip_finish(Gunzip *gunzip, Buf *out);
// Before gunzip_finish, where the rest is not wanted.
void gunzip_abandon(Gunzip *gunzip);
