#include "shell/data/text.h"

#include "lib/text/number.h"
#include "lib/text/utf8.h"

enum { ASCII_UNKNOWN, ASCII_ONLY, ASCII_AND_MORE };

Heap sh_heap = {.is_lasting = true};

static Text allocate(size_t len, size_t space) {
  TextHeader *header = heap_alloc(&sh_heap, size_add(sizeof *header + 1, space));
  *header = (TextHeader){.refs = 1, .len = (uint32_t)len};
  Text text = (Text)(header + 1);
  text[len] = '\0';
  return text;
}

void sh_text_free(Text text) { heap_free(&sh_heap, text_header(text)); }

Text sh_text(Str s) {
  Text text = allocate(s.len, s.len);
  if (s.len) memcpy(text, s.data, s.len);
  return text;
}

Text sh_text_from(const char *text) { return sh_text(str_from(text)); }

Text sh_text_int(int64_t value) {
  if ((uint64_t)value > UINT32_MAX) {
    char digits[NUMBER_TEXT_MAX];
    return sh_text((Str){digits, number_write_int(digits, value)});
  }
  uint32_t rest = (uint32_t)value;
  size_t len = 1;
  for (uint64_t bound = 10; rest >= bound; bound *= 10) len++;
  Text text = allocate(len, len);
  for (; len; rest /= 10) text[--len] = (char)('0' + rest % 10);
  return text;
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
    uint8_t ascii = header->ascii;
    if (ascii == ASCII_ONLY && utf8_ascii_prefix(more) < more.len) ascii = ASCII_AND_MORE;
    *header = (TextHeader){.refs = 1, .len = (uint32_t)len, .room = header->room, .ascii = ascii};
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
  if (!header->ascii)
    header->ascii = utf8_ascii_prefix(text_view(text)) == header->len ? ASCII_ONLY : ASCII_AND_MORE;
  return header->ascii == ASCII_ONLY;
}

size_t sh_name_length(Str s) {
  if (s.len == 0 || ascii_is_digit(s.data[0])) return 0;
  size_t len = 0;
  while (len < s.len && ascii_is_word(s.data[len])) len++;
  return len;
}

bool sh_has_any(Str s, const char *set) {
  for (size_t i = 0; i < s.len; i++)
    if (!ascii_is_word(s.data[i]) && is_one_of(s.data[i], set)) return true;
  return false;
}

bool sh_append_without_nuls(Buf *out, Str s) {
  size_t before = out->len, size = s.len;
  for (Str part; str_split(&s, '\0', &part);) buf_str(out, part);
  return out->len - before != size;
}

bool sh_parse_int(const char *text, int64_t *value) {
  return str_to_int(str_trim(str_from(text)), value);
}
