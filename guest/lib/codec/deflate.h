// Deflate compression, bare or in a zlib or gzip wrapper. It spends work, and fails when
// interrupted.
#pragma once

#include "lib/base/buf.h"

typedef enum {
  DEFLATE_RAW,
  DEFLATE_ZLIB,
  DEFLATE_GZIP,
  DEFLATE_DETECT // only for inflating: zlib or gzip
} DeflateFormat;

#define GZIP_MAGIC STR("\x1F\x8B")

// Levels go from 0 to 9.
enum { DEFLATE_DEFAULT_LEVEL = 6 };

typedef enum {
  INFLATE_DONE,
  INFLATE_SHORT, // the input ended before the stream did
  INFLATE_FULL,  // there is more output than the limit
  INFLATE_BAD
} InflateResult;

// These two append to `out`, and work in its heap.
void deflate_all(Buf *out, Str data, DeflateFormat format, int level);
// Reads gzip members one after another, and ignores what follows the last. Unless it is done, it
// sets `error` to a constant text in zlib's words. `limit` caps the output; SIZE_MAX for no cap.
InflateResult inflate_all(Buf *out, Str data, DeflateFormat format, size_t limit,
                          const char **error);
// For the guest's own data: deflating at boot, into the sandbox's heap, and inflating to the known
// size, which is never interrupted.
Str deflate_own(Str data);
void inflate_own(uint8_t *out, size_t size, Str data);

// The same, a piece at a time. Freeing is optional, since all comes from `heap`.
typedef struct Deflater Deflater;
typedef struct Inflater Inflater;

Deflater *deflater_create(Heap *heap, DeflateFormat format, int level);
// For a gzip header, before any writing. `name` may be NULL, and must last.
void deflater_describe(Deflater *deflater, const char *name, uint32_t modified);
void deflater_write(Deflater *deflater, Buf *out, Str data, bool last);
void deflater_free(Deflater *deflater);

Inflater *inflater_create(Heap *heap, DeflateFormat format);
// Reads one stream: drops what it uses from `data`, and appends at most `limit` bytes. Call it
// again after INFLATE_SHORT, with more input, and after INFLATE_FULL.
InflateResult inflater_write(Inflater *inflater, Buf *out, Str *data, size_t limit);
// Why the latest result was INFLATE_BAD.
const char *inflater_error(const Inflater *inflater);
void inflater_free(Inflater *inflater);
