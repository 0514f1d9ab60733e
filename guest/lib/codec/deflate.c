#include "lib/codec/deflate.h"

#include "lib/base/work.h"

#include "zlib-ng.h"

// Inflating is slower for the first 32 KiB of each call, which can refer to the call before.
enum { INPUT_PIECE = 32 << 10, OUTPUT_PIECE = 128 << 10, FIRST_OUTPUT_PIECE = 1 << 10 };
enum { MEMORY_LEVEL = 8, SYSTEM_UNIX = 3 };

struct Deflater {
  zng_stream stream;
  zng_gz_header header;
};

struct Inflater {
  zng_stream stream;
};

static const int window_bits[] = {[DEFLATE_RAW] = -MAX_WBITS,
                                  [DEFLATE_ZLIB] = MAX_WBITS,
                                  [DEFLATE_GZIP] = MAX_WBITS + 16,
                                  [DEFLATE_DETECT] = MAX_WBITS + 32};

static void *allocate(void *heap, unsigned count, unsigned size) {
  return heap_alloc(heap, size_mul(count, size));
}

static void release(void *heap, void *block) { heap_free(heap, block); }

static zng_stream stream_in(Heap *heap) {
  return (zng_stream){.zalloc = allocate, .zfree = release, .opaque = heap};
}

// One call of deflate or inflate, on a piece of the input and a piece of the output.
static int pump(zng_stream *stream, int32_t (*run)(zng_stream *, int32_t), int flush, Buf *out,
                Str *data, size_t limit) {
  size_t room = MIN(limit, MIN(FIRST_OUTPUT_PIECE + 3 * stream->total_out, OUTPUT_PIECE));
  Str piece = str_take(*data, INPUT_PIECE);
  stream->next_in = (const uint8_t *)piece.data;
  stream->avail_in = (uint32_t)piece.len;
  stream->next_out = (uint8_t *)buf_reserve(out, room);
  stream->avail_out = (uint32_t)room;
  int result = run(stream, piece.len == data->len ? flush : Z_NO_FLUSH);
  size_t used = piece.len - stream->avail_in;
  size_t made = room - stream->avail_out;
  if (used) *data = str_drop(*data, used);
  out->len += made;
  return work_interrupted((uint32_t)(used + made / 8)) ? Z_STREAM_ERROR : result;
}

Deflater *deflater_create(Heap *heap, DeflateFormat format, int level) {
  Deflater *deflater = HEAP_NEW(heap, Deflater);
  deflater->stream = stream_in(heap);
  if (level < 0 || level > Z_BEST_COMPRESSION) level = DEFLATE_DEFAULT_LEVEL;
  zng_deflateInit2(&deflater->stream, level, Z_DEFLATED, window_bits[format], MEMORY_LEVEL,
                   Z_DEFAULT_STRATEGY);
  // Trying a quarter as many matches as zlib does saves a fifth of the time, for 1% more bytes.
  if (level == DEFLATE_DEFAULT_LEVEL) zng_deflateTune(&deflater->stream, 8, 16, 128, 32);
  if (format == DEFLATE_GZIP) deflater_describe(deflater, NULL, 0);
  return deflater;
}

void deflater_describe(Deflater *deflater, const char *name, uint32_t modified) {
  deflater->header = (zng_gz_header){.name = (uint8_t *)name, .time = modified, .os = SYSTEM_UNIX};
  zng_deflateSetHeader(&deflater->stream, &deflater->header);
}

void deflater_write(Deflater *deflater, Buf *out, Str data, bool last) {
  int result = Z_OK;
  while (result == Z_OK && (data.len || last)) {
    result =
        pump(&deflater->stream, zng_deflate, last ? Z_FINISH : Z_NO_FLUSH, out, &data, SIZE_MAX);
  }
}

void deflater_free(Deflater *deflater) {
  zng_deflateEnd(&deflater->stream);
  heap_free(deflater->stream.opaque, deflater);
}

Inflater *inflater_create(Heap *heap, DeflateFormat format) {
  Inflater *inflater = HEAP_NEW(heap, Inflater);
  inflater->stream = stream_in(heap);
  zng_inflateInit2(&inflater->stream, window_bits[format]);
  return inflater;
}

InflateResult inflater_write(Inflater *inflater, Buf *out, Str *data, size_t limit) {
  for (size_t start = out->len;;) {
    size_t room = limit - (out->len - start);
    int result = pump(&inflater->stream, zng_inflate, Z_NO_FLUSH, out, data, room);
    if (result == Z_STREAM_END) return INFLATE_DONE;
    if (result == Z_BUF_ERROR) return room == 0 ? INFLATE_FULL : INFLATE_SHORT;
    if (result != Z_OK) return INFLATE_BAD;
  }
}

const char *inflater_error(const Inflater *inflater) {
  return inflater->stream.msg ? inflater->stream.msg : "Missing dictionary";
}

void inflater_free(Inflater *inflater) {
  zng_inflateEnd(&inflater->stream);
  heap_free(inflater->stream.opaque, inflater);
}

void deflate_all(Buf *out, Str data, DeflateFormat format, int level) {
  Deflater *deflater = deflater_create(out->heap, format, level);
  deflater_write(deflater, out, data, true);
  deflater_free(deflater);
}

InflateResult inflate_all(Buf *out, Str data, DeflateFormat format, size_t limit,
                          const char **error) {
  Inflater *inflater = inflater_create(out->heap, format);
  bool has_members = format >= DEFLATE_GZIP && str_starts(data, GZIP_MAGIC);
  size_t start = out->len;
  InflateResult result;
  do {
    zng_inflateReset(&inflater->stream);
    result = inflater_write(inflater, out, &data, limit - (out->len - start));
  } while (result == INFLATE_DONE && has_members && str_starts(data, GZIP_MAGIC));
  if (result == INFLATE_BAD) *error = inflater_error(inflater);
  if (result == INFLATE_SHORT) *error = "unexpected end of file";
  if (result == INFLATE_FULL) *error = "the output is too large";
  inflater_free(inflater);
  return result;
}

Str deflate_own(Str data) {
  Heap scratch = {0};
  Buf out = {.heap = &scratch};
  deflate_all(&out, data, DEFLATE_RAW, Z_BEST_COMPRESSION);
  Str kept = {str_copy(&sandbox_heap, buf_view(&out)), out.len};
  heap_destroy(&scratch);
  return kept;
}

void inflate_own(uint8_t *out, size_t size, Str data) {
  // In one call zlib never uses its window, whose pages so stay untouched.
  zng_stream stream = stream_in(&sandbox_heap);
  zng_inflateInit2(&stream, window_bits[DEFLATE_RAW]);
  stream.next_in = (const uint8_t *)data.data;
  stream.avail_in = (uint32_t)data.len;
  stream.next_out = out;
  stream.avail_out = (uint32_t)size;
  if (zng_inflate(&stream, Z_FINISH) != Z_STREAM_END) amla_host_abort(AMLA_ABORT_BUG);
  zng_inflateEnd(&stream);
}
