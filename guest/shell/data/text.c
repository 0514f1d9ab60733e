#include "shell/data/text.h"

#include "lib/utf8.h"

Heap sh_heap;

static Text allocate(size_t len, size_t space) {
  TextHeader *header = heap_alloc(&sh_heap, size_add(sizeof *header + 1, space));
  *header = (TextHeader){.refs = 1, .len = (uint32_t)len};
  Text text = (Text)(header + 1);
  text[len] = '\0';
  return text;
}

Text sh_text(Str s) {
  Text text = allocate(s.len, s.len);
  if (s.len > 8) {
    memcpy(text, s.data, s.len);
  } else {
    for (size_t i = 0; i < s.len; i++) text[i] = s.data[i];
  }
  return text;
}

Text sh_text_from(const char *text) { return sh_text(str_from(text)); }

Text sh_text_int(int64_t value) {
  char digits[24];
  char *end = digits + sizeof digits, *start = end;
  uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
  do {
    *--start = (char)('0' + rest % 10);
    rest /= 10;
  } while (rest);
  if (value < 0) *--start = '-';
  return sh_text(str_span(start, end));
}

Text sh_text_take(Buf *buf) {
  Text text = sh_text(buf_view(buf));
  buf_free(buf);
  return text;
}

Text sh_text_append(Text text, Str more) {
  if (!text) return sh_text(more);
  TextHeader *header = text_header(text);
  size_t old_len = header->len, len = size_add(old_len, more.len);
  if (header->refs == 1 && header->room && len <= (size_t)1 << header->room) {
    memcpy(text + old_len, more.data, more.len);
    text[len] = '\0';
    *header = (TextHeader){.refs = 1, .len = (uint32_t)len, .room = header->room};
    return text;
  }
  uint8_t room = 4;
  while ((size_t)1 << room < len) room++;
  Text longer = allocate(len, (size_t)1 << room);
  text_header(longer)->room = room;
  memcpy(longer, text, old_len);
  memcpy(longer + old_len, more.data, more.len);
  text_release(text);
  return longer;
}

bool sh_text_is_ascii(Text text) {
  TextHeader *header = text_header(text);
  if (!header->ascii) header->ascii = utf8_ascii_prefix(text_view(text)) == header->len;
  return header->ascii;
}

size_t sh_name_length(Str s) {
  if (s.len == 0 || ascii_is_digit(s.data[0])) return 0;
  size_t len = 0;
  while (len < s.len && ascii_is_word(s.data[len])) len++;
  return len;
}

bool sh_append_without_nuls(Buf *out, Str s) {
  size_t before = out->len, size = s.len;
  for (Str part; str_split(&s, '\0', &part);) buf_str(out, part);
  return out->len - before != size;
}

bool sh_parse_int(const char *text, int64_t *value) {
  return str_to_int(str_trim(str_from(text)), value);
}
