#include "commands/archive/gunzip.h"

enum { OUTPUT_SIZE = 128 << 10 };

static void pass(Gunzip *gunzip, Buf *out, Str data) {
  gunzip->past_members = true;
  if (gunzip->allows_plain)
    buf_str(out, data);
  else if (!gunzip->seen_member)
    gunzip->error = "not in gzip format";
  else
    gunzip->has_garbage |= str_count(data, '\0') < data.len;
}

static void start_member(Gunzip *gunzip, Buf *out, Str *data) {
  for (; gunzip->magic_size < sizeof gunzip->magic; *data = str_drop(*data, 1)) {
    if (data->len == 0) return;
    gunzip->magic[gunzip->magic_size++] = data->data[0];
  }
  Str magic = {gunzip->magic, gunzip->magic_size};
  gunzip->magic_size = 0;
  if (!str_equal(magic, GZIP_MAGIC)) {
    pass(gunzip, out, magic);
    return;
  }
  gunzip->seen_member = true;
  gunzip->inflater = inflater_create(gunzip->heap, DEFLATE_GZIP);
  inflater_write(gunzip->inflater, out, &magic, OUTPUT_SIZE);
}

static const char *describe(const char *zlib_error) {
  if (strcmp(zlib_error, "incorrect data check") == 0) return "invalid compressed data--crc error";
  if (strcmp(zlib_error, "incorrect length check") == 0)
    return "invalid compressed data--length error";
  return "invalid compressed data--format violated";
}

static void end_member(Gunzip *gunzip) {
  if (gunzip->inflater) inflater_free(gunzip->inflater);
  gunzip->inflater = NULL;
}

bool gunzip_write(Gunzip *gunzip, Buf *out, Str *data) {
  if (!gunzip->inflater && !gunzip->past_members) start_member(gunzip, out, data);
  if (gunzip->past_members) {
    pass(gunzip, out, *data);
    *data = str_drop(*data, data->len);
  } else if (gunzip->inflater) {
    InflateResult result;
    // With no input left, the caller would not come back for what is pending.
    do result = inflater_write(gunzip->inflater, out, data, OUTPUT_SIZE);
    while (result == INFLATE_FULL && data->len == 0);
    if (result == INFLATE_BAD) gunzip->error = describe(inflater_error(gunzip->inflater));
    if (result == INFLATE_DONE) end_member(gunzip);
  }
  return !gunzip->error;
}

bool gunzip_finish(Gunzip *gunzip, Buf *out) {
  bool is_empty = !gunzip->seen_member && !gunzip->past_members && !gunzip->allows_plain;
  if (!gunzip->error && (gunzip->inflater || is_empty)) gunzip->error = "unexpected end of file";
  if (!gunzip->error) pass(gunzip, out, (Str){gunzip->magic, gunzip->magic_size});
  end_member(gunzip);
  return !gunzip->error;
}

void gunzip_abandon(Gunzip *gunzip) {
  end_member(gunzip);
  gunzip->past_members = true;
  gunzip->magic_size = 0;
}
