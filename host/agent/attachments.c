// What `show` has attached: its type, by its first bytes, and whether a model can take it.
#include "machine/journal.h"

// The least that OpenAI's, Anthropic's and Google's APIs take. Base 64 makes 5 MB of this size.
enum { SHOWN_SIZE_MAX = 3750000, SHOWN_SIDE_MAX = 8000 };

static bool has_at(AmlaBytes data, size_t at, AmlaBytes mark) {
  return data.size >= at && bytes_start(bytes_drop(data, at), mark);
}

static const char *type_of_text(AmlaBytes name) {
  static const char *const types[][2] = {
      {".csv", "text/csv"},     {".html", "text/html"},    {".json", "application/json"},
      {".md", "text/markdown"}, {".svg", "image/svg+xml"}, {".xml", "application/xml"}};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (bytes_end(name, bytes_from(types[i][0]))) return types[i][1];
  return "text/plain";
}

static const char *type_of(AmlaBytes name, AmlaBytes data) {
  if (bytes_start(data, BYTES("\x89PNG\r\n\x1A\n"))) return "image/png";
  if (bytes_start(data, BYTES("\xFF\xD8\xFF"))) return "image/jpeg";
  if (bytes_start(data, BYTES("GIF87a")) || bytes_start(data, BYTES("GIF89a"))) return "image/gif";
  if (bytes_start(data, BYTES("RIFF")) && has_at(data, 8, BYTES("WEBP"))) return "image/webp";
  if (bytes_start(data, BYTES("RIFF")) && has_at(data, 8, BYTES("WAVE"))) return "audio/wav";
  if (bytes_start(data, BYTES("%PDF-"))) return "application/pdf";
  if (bytes_start(data, BYTES("PK\3\4"))) return "application/zip";
  if (bytes_start(data, BYTES("\x1F\x8B"))) return "application/gzip";
  bool is_text = !memchr(data.data, '\0', data.size) && bytes_are_utf8(data);
  return is_text ? type_of_text(name) : "application/octet-stream";
}

// 0 if it is past the end.
static uint32_t big_endian(AmlaBytes data, size_t at, size_t size) {
  uint32_t value = 0;
  for (size_t i = 0; at + size <= data.size && i < size; i++)
    value = value << 8 | (uint8_t)data.data[at + i];
  return value;
}

static uint32_t little_endian(AmlaBytes data, size_t at) {
  return big_endian(data, at, 1) | big_endian(data, at + 1, 1) << 8;
}

static uint32_t longer_side_of_jpeg(AmlaBytes data) {
  for (size_t at = 2; big_endian(data, at, 1) == 0xFF;) {
    uint32_t mark = big_endian(data, at + 1, 1);
    if (mark >= 0xC0 && mark <= 0xC2)
      return MAX(big_endian(data, at + 5, 2), big_endian(data, at + 7, 2));
    at += mark == 0xFF ? 1 : 2 + big_endian(data, at + 2, 2);
  }
  return 0;
}

static uint32_t longer_side_of_webp(AmlaBytes data) {
  if (has_at(data, 12, BYTES("VP8 ")))
    return MAX(little_endian(data, 26) & 0x3FFF, little_endian(data, 28) & 0x3FFF);
  if (has_at(data, 12, BYTES("VP8X")))
    return 1 + MAX(little_endian(data, 24), little_endian(data, 27));
  uint32_t bits = little_endian(data, 21) | little_endian(data, 23) << 16;
  return has_at(data, 12, BYTES("VP8L")) ? 1 + MAX(bits & 0x3FFF, bits >> 14 & 0x3FFF) : 0;
}

// A provider refuses a whole conversation for one file that it cannot read.
static const char *obstacle_to(AmlaBytes type, AmlaBytes data) {
  uint32_t side = 1;
  if (bytes_are(type, "image/png"))
    side = bytes_contain(data, BYTES("IEND"))
               ? MAX(big_endian(data, 16, 4), big_endian(data, 20, 4))
               : 0;
  else if (bytes_are(type, "image/jpeg"))
    side = longer_side_of_jpeg(data);
  else if (bytes_are(type, "image/gif"))
    side = MAX(little_endian(data, 6), little_endian(data, 8));
  else if (bytes_are(type, "image/webp"))
    side = longer_side_of_webp(data);
  else if (!bytes_are(type, "application/pdf"))
    return "it is not a PNG, JPEG, GIF, WebP or PDF";
  else
    side = bytes_contain(data, BYTES("%%EOF"));
  return !side                        ? "it is damaged"
         : side > SHOWN_SIDE_MAX      ? "a side is longer than 8000 pixels"
         : data.size > SHOWN_SIZE_MAX ? "it is larger than 3.75 MB"
                                      : NULL;
}

bool amla_next_attachment(AmlaBytes *attached, AmlaAttachment *attachment) {
  Fields fields = fields_of(*attached);
  AmlaBytes name = bytes_clip(fields_next(&fields), 255), data = fields_next(&fields);
  *attached = fields_rest(fields);
  if (fields.broken) return false;
  const char *type = type_of(name, data);
  *attachment = (AmlaAttachment){name.size && bytes_are_utf8(name) ? name : BYTES("attachment"),
                                 data, type, obstacle_to(bytes_from(type), data)};
  return true;
}
