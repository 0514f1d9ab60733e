#include "commands/files/file_kind.h"

#include "commands/files/json_shape.h"
#include "commands/kit/file_info.h"
#include "lib/base/simd.h"
#include "lib/text/glob.h"
#include "lib/text/utf8.h"

enum { SAMPLE_SIZE = 64 << 10, LONG_LINE = 300, CSV_LINES = 10, MARKUP_SAMPLE_SIZE = 4096 };
enum { GZIP_HEADER = 10, GZIP_EXTRA = 4, GZIP_NAMED = 8, PNG_HEADER = 29 };

static uint32_t little_endian(const char *bytes, size_t size) {
  uint32_t number = 0;
  memcpy(&number, bytes, size);
  return number;
}

static void describe_gzip(Buf *out, Str data) {
  if (data.len < GZIP_HEADER + 8) return;
  Str name = str_drop(data, GZIP_HEADER);
  if ((data.data[3] & (GZIP_NAMED | GZIP_EXTRA)) == GZIP_NAMED)
    buf_printf(out, ", was \"%.*s\"", STR_ARG(str_take(name, VFS_NAME_MAX)));
  uint32_t time = little_endian(data.data + 4, 4);
  if (time) append_time(out, ", last modified: %c", &zone_utc, time * TIME_SECOND);
  if (data.data[8] == 2) buf_text(out, ", max compression");
  if (data.data[8] == 4) buf_text(out, ", max speed");
  if (data.data[9] == 3) buf_text(out, ", from Unix");
}

static void describe_png(Buf *out, Str data) {
  static const char *const colors[] = {" grayscale",  "", "/color RGB",  " colormap",
                                       " gray+alpha", "", "/color RGBA", ""};
  if (data.len < PNG_HEADER) return;
  buf_printf(out, ", %u x %u, %d-bit%s, %sinterlaced",
             __builtin_bswap32(little_endian(data.data + 16, 4)),
             __builtin_bswap32(little_endian(data.data + 20, 4)), data.data[24],
             colors[data.data[25] & 7], data.data[28] ? "" : "non-");
}

static void describe_gif(Buf *out, Str data) {
  if (data.len >= 10)
    buf_printf(out, ", version %.3s, %u x %u", data.data + 3, little_endian(data.data + 6, 2),
               little_endian(data.data + 8, 2));
}

static void describe_pdf(Buf *out, Str data) {
  buf_printf(out, ", version %.*s", STR_ARG(str_take(str_drop(data, 5), 3)));
}

static const struct {
  size_t offset;
  const char *magic, *description, *mime_type;
  void (*describe)(Buf *out, Str data);
} signatures[] = {
    {0, "\x1f\x8b", "gzip compressed data", "application/gzip", describe_gzip},
    {0, "PK\3\4", "Zip archive data", "application/zip", NULL},
    {0, "PK\5\6", "Zip archive data (empty)", "application/zip", NULL},
    {257, "ustar  ", "POSIX tar archive (GNU)", "application/x-tar", NULL},
    {257, "ustar", "POSIX tar archive", "application/x-tar", NULL},
    {4, "1AY&SY", "bzip2 compressed data", "application/x-bzip2", NULL},
    {0, "7z\xbc\xaf\x27\x1c", "7-zip archive data", "application/x-7z-compressed", NULL},
    {0, "!<arch>\n", "current ar archive", "application/x-archive", NULL},
    {0, "\3757zXZ", "XZ compressed data", "application/x-xz", NULL},
    {0, "\x28\xb5\x2f\xfd", "Zstandard compressed data (v0.8+)", "application/zstd", NULL},
    {0, "\x89PNG\r\n\x1a\n", "PNG image data", "image/png", describe_png},
    {0, "\xff\xd8\xff", "JPEG image data", "image/jpeg", NULL},
    {0, "GIF87a", "GIF image data", "image/gif", describe_gif},
    {0, "GIF89a", "GIF image data", "image/gif", describe_gif},
    {8, "WEBPVP8", "RIFF (little-endian) data, Web/P image", "image/webp", NULL},
    {0, "%PDF-", "PDF document", "application/pdf", describe_pdf},
    {0, "SQLite format 3", "SQLite 3.x database", "application/vnd.sqlite3", NULL},
    {0, "PAR1\x15", "Apache Parquet", "application/octet-stream", NULL},
    {0, "\177ELF", "ELF", "application/x-executable", NULL},
    {1, "asm\1", "WebAssembly (wasm) binary module version 0x1 (MVP)", "application/wasm", NULL},
};

static bool is_text_byte(unsigned char byte) {
  return byte >= ' ' ? byte != 127 : (byte >= '\a' && byte <= '\r') || byte == 26 || byte == 27;
}

static bool has_binary_byte(Str text) {
  for (size_t at = 0; at < text.len; at += 16) {
    uint32_t doubtful = 0xFFFF;
    if (at + 16 <= text.len) {
      Bytes16 bytes = simd_load(text.data + at);
      doubtful = simd_mask((Test16)(((bytes < ' ') & (bytes != '\n')) | (bytes == 127)));
    }
    for (size_t i = at; doubtful && i < text.len; i++, doubtful >>= 1)
      if (!is_text_byte((unsigned char)text.data[i])) return true;
  }
  return false;
}

// Keeps one byte for each unit, which is enough to find lines.
static Str narrow_utf16(Heap *heap, Str text, bool big_endian) {
  Buf out = {.heap = heap};
  for (size_t i = 2; i + 1 < text.len; i += 2)
    buf_byte(&out, text.data[i + !big_endian] ? 'x' : text.data[i + big_endian]);
  return buf_view(&out);
}

// The words for the encoding, or NULL if it is not text. Leaves `text` without any byte order mark.
static const char *find_encoding(Heap *heap, Str *text, bool is_cut, FileKind *kind) {
  bool big_endian = str_starts(*text, STR("\xfe\xff"));
  bool wide = big_endian || str_starts(*text, STR("\xff\xfe"));
  if (wide) *text = narrow_utf16(heap, *text, big_endian);
  if (has_binary_byte(*text)) return NULL;
  if (wide) {
    kind->encoding = big_endian ? "utf-16be" : "utf-16le";
    return big_endian ? "Unicode text, UTF-16, big-endian" : "Unicode text, UTF-16, little-endian";
  }
  kind->encoding = "us-ascii";
  if (utf8_ascii_prefix(*text) == text->len) return "ASCII";
  kind->encoding = "utf-8";
  if (utf8_valid_prefix(*text) + (is_cut ? 3 : 0) >= text->len) {
    if (!str_starts(*text, STR("\xef\xbb\xbf"))) return "Unicode text, UTF-8";
    *text = str_drop(*text, 3);
    return "Unicode text, UTF-8 (with BOM)";
  }
  bool has_controls = false;
  for (size_t i = 0; i < text->len; i++) {
    unsigned char byte = (unsigned char)text->data[i];
    has_controls = has_controls || (byte >= 0x80 && byte < 0xA0 && byte != 0x85);
  }
  kind->encoding = has_controls ? "unknown-8bit" : "iso-8859-1";
  return has_controls ? "Non-ISO extended-ASCII" : "ISO-8859";
}

// At least three lines, all with the same number of commas.
static bool is_csv(Str text) {
  size_t lines = 0;
  size_t commas = 0;
  size_t expected = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.len && lines < CSV_LINES; i++) {
    if (text.data[i] == '"') quoted = !quoted;
    commas += !quoted && text.data[i] == ',';
    if (quoted || text.data[i] != '\n') continue;
    if (lines++ == 0) expected = commas;
    if (!commas || commas != expected) return false;
    commas = 0;
  }
  return lines > 2;
}

static bool name_kind(FileKind *kind, const char *description, const char *mime_type) {
  buf_text(&kind->description, description);
  kind->mime_type = mime_type;
  return true;
}

static bool find_data_format(Str data, Str sample, FileKind *kind) {
  Str text = str_trim(data);
  size_t size = json_container_size(text);
  Str rest = str_trim(str_drop(text, size));
  if (size && !rest.len) return name_kind(kind, "JSON text data", "application/json");
  if (size && rest.data[0] == text.data[0] && json_container_size(rest))
    return name_kind(kind, "New Line Delimited JSON text data", "application/x-ndjson");
  return is_csv(sample) && name_kind(kind, "CSV text", "text/csv");
}

// By patterns for the first line of a script, and for the start of anything else.
static const struct {
  const char *pattern, *description, *mime_type;
  bool executable;
} languages[] = {
    {"#!*[/ ]bash?( *)", "Bourne-Again shell script, ", "text/x-shellscript", true},
    {"#!*[/ ]sh?( *)", "POSIX shell script, ", "text/x-shellscript", true},
    {"#!*[/ ]python*", "Python script, ", "text/x-script.python", true},
    {"#!*[/ ]node*", "Node.js script executable, ", "application/javascript", false},
    {"#!*[/ ]awk*", "awk script, ", "text/x-awk", true},
    {"#!*", "script, ", "text/plain", true},
    {"<svg*", "SVG Scalable Vector Graphics image, ", "image/svg+xml", false},
    {"<?xml*<svg*", "SVG Scalable Vector Graphics image, ", "image/svg+xml", false},
    {"<?xml version=?1.0*", "XML 1.0 document, ", "text/xml", false},
    {"*<!doctype html*", "HTML document, ", "text/html", false},
    {"*<html[ >]*", "HTML document, ", "text/html", false},
    {"*<head[ >]*", "HTML document, ", "text/html", false},
    {"*<title[ >]*", "HTML document, ", "text/html", false},
    {"--- *\n+++ *\n@@*", "unified diff output, ", "text/x-diff", false},
    {"diff *", "diff output, ", "text/x-diff", false},
};

static void describe_lines(Buf *out, Str text, bool is_utf8) {
  static const char *const names[] = {"CRLF", "CR", "LF"};
  bool seen[3] = {false, false, false};
  size_t longest = 0;
  for (Str rest = text, line; str_split(&rest, '\n', &line);) {
    bool is_ended = line.data + line.len < rest.data, has_return = str_ends(line, STR("\r"));
    // The sample can end between a CR and its LF.
    if (has_return && (is_ended || text.len == SAMPLE_SIZE)) line.len--;
    if (is_ended) seen[has_return ? 0 : 2] = true;
    const char *end = line.data + line.len;
    for (Str part; str_split(&line, '\r', &part);) {
      seen[1] |= part.data + part.len < end;
      if (part.len > MAX(longest, LONG_LINE))
        longest = MAX(longest, is_utf8 ? utf8_length(part) : part.len);
    }
  }
  if (longest > LONG_LINE) buf_printf(out, ", with very long lines (%zu)", longest);
  if (seen[0] || seen[1] || !seen[2]) {
    const char *lead = ", with ";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
      if (!seen[i]) continue;
      buf_printf(out, "%s%s", lead, names[i]);
      lead = ", ";
    }
    buf_printf(out, "%s line terminators", seen[0] || seen[1] ? "" : ", with no");
  }
  if (str_find(text, STR("\033"))) buf_text(out, ", with escape sequences");
  if (str_find(text, STR("\b"))) buf_text(out, ", with overstriking");
}

static void describe_text(Str text, const char *encoding, FileKind *kind) {
  Str start = str_take(text, MARKUP_SAMPLE_SIZE);
  Str rest = start;
  if (str_starts(text, STR("#!"))) str_split(&rest, '\n', &start);
  start = str_trim(start);
  unsigned flags = GLOB_FOLD_CASE | (str_starts(start, STR("#!")) ? GLOB_EXTENDED : 0);
  bool executable = false;
  kind->mime_type = "text/plain";
  for (size_t i = 0; i < COUNT_OF(languages); i++) {
    if (!glob_match(str_from(languages[i].pattern), start, flags)) continue;
    name_kind(kind, languages[i].description, languages[i].mime_type);
    executable = languages[i].executable;
    break;
  }
  buf_printf(&kind->description, "%s text%s", encoding, executable ? " executable" : "");
  describe_lines(&kind->description, text, strcmp(kind->encoding, "utf-8") == 0);
}

FileKind file_kind(Heap *heap, Str data, bool is_whole) {
  FileKind kind = {.description.heap = heap, .encoding = "binary"};
  if (data.len == 0) name_kind(&kind, "empty", "inode/x-empty");
  if (data.len == 1) name_kind(&kind, "very short file (no magic)", "application/octet-stream");
  if (data.len < 2) return kind;
  Str sample = str_take(data, SAMPLE_SIZE);
  const char *encoding = find_encoding(heap, &sample, data.len > SAMPLE_SIZE, &kind);
  for (size_t i = 0; i < COUNT_OF(signatures); i++) {
    Str place = str_drop(data, MIN(signatures[i].offset, data.len));
    if (!str_starts(place, str_from(signatures[i].magic))) continue;
    name_kind(&kind, signatures[i].description, signatures[i].mime_type);
    if (signatures[i].describe) signatures[i].describe(&kind.description, data);
    if (signatures[i].describe == describe_gzip && is_whole && data.len >= GZIP_HEADER + 8)
      buf_printf(&kind.description, ", original size modulo 2^32 %u",
                 little_endian(data.data + data.len - 4, 4));
    return kind;
  }
  if (!encoding)
    name_kind(&kind, "data", "application/octet-stream");
  else if (!find_data_format(data, sample, &kind))
    describe_text(sample, encoding, &kind);
  return kind;
}
