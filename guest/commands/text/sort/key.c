#include "commands/text/sort/key.h"

#include "commands/kit/arguments.h"
#include "lib/base/for_size.h"
#include "lib/text/version_order.h"

FOR_SIZE static bool take_count(Task *task, const char **at, const char *where, int64_t *count) {
  if (take_digits(at, count)) return true;
  command_error(task, 2, "invalid number %s: invalid count at start of %s", where,
                quoted_value(task, *at));
  return false;
}

FOR_SIZE static void take_flags(const char **at, Key *key, unsigned blanks) {
  static const char letters[] = KEY_LETTERS;
  for (; **at == 'b' || (**at && strchr(letters, **at)); ++*at) {
    key->flags |= **at == 'b' ? blanks : 1u << (strchr(letters, **at) - letters);
  }
}

// FIELD[.BYTE]
FOR_SIZE static bool take_position(Task *task, const char **at, const char *where, int64_t *field,
                                   int64_t *byte) {
  if (!take_count(task, at, where, field)) return false;
  if (**at != '.') return true;
  ++*at;
  return take_count(task, at, "after '.'", byte);
}

FOR_SIZE bool key_parse(Task *task, const char *text, Key *key) {
  *key = (Key){.first_byte = 1};
  const char *at = text, *problem = NULL;
  if (!take_position(task, &at, "at field start", &key->first_field, &key->first_byte))
    return false;
  take_flags(&at, key, KEY_START_BLANKS);
  bool has_end = *at == ',';
  if (has_end) {
    at++;
    if (!take_position(task, &at, "after ','", &key->last_field, &key->last_byte)) return false;
    take_flags(&at, key, KEY_END_BLANKS);
  }
  if (*at) problem = "stray character in field spec";
  if (key->first_byte == 0) problem = "character offset is zero";
  if (key->first_field == 0 || (has_end && key->last_field == 0)) problem = "field number is zero";
  if (problem) {
    command_error(task, 2, "%s: invalid field specification %s", problem, quoted_value(task, text));
  }
  return !problem;
}

FOR_SIZE bool key_check(Task *task, const Key *key) {
  unsigned numeric = key->flags & (KEY_GENERAL | KEY_HUMAN | KEY_MONTH | KEY_NUMERIC);
  bool textual = key->flags & (KEY_VERSION | KEY_RANDOM | KEY_DICTIONARY | KEY_PRINTABLE);
  if (__builtin_popcount(numeric) + textual <= 1) return true;
  Buf letters = {.heap = &task->heap};
  for (size_t i = 0; i < sizeof KEY_LETTERS - 1; i++) {
    if (key->flags & ~KEY_REVERSE & 1u << i) buf_byte(&letters, KEY_LETTERS[i]);
  }
  command_error(task, 2, "options '-%s' are incompatible", buf_cstr(&letters));
  return false;
}

// The end of the `count`th field from `at`.
static inline const char *end_of_fields(const Key *key, const char *at, const char *end,
                                        int64_t count) {
  if (key->separator != NO_SEPARATOR) {
    return scan_nth(at, end, (char)key->separator, (uint64_t)count);
  }
  uint32_t in_field = 0;
  for (; at < end; at += SCAN_STEP) {
    Bytes16 bytes = simd_load(at);
    uint32_t blanks = simd_mask((Test16)((bytes == ' ') | (bytes == '\t') | (bytes == '\n')));
    for (uint32_t ends = blanks & (~blanks << 1 | in_field); ends; ends &= ends - 1) {
      if (--count == 0) return MIN(at + __builtin_ctz(ends), end);
    }
    in_field = ~blanks >> (SCAN_STEP - 1) & 1;
  }
  return end;
}

static inline const char *start_of_field(const Key *key, const char *at, const char *end,
                                         int64_t field) {
  if (field == 1) return at;
  at = end_of_fields(key, at, end, field - 1);
  return at + (at < end && key->separator != NO_SEPARATOR);
}

static inline const char *step_into(const char *at, const char *end, bool blanks, int64_t bytes) {
  if (blanks) at = key_skip_blanks(at, end);
  return at + MIN(bytes, end - at);
}

static Str rewrite(unsigned flags, Str text, Buf *store) {
  char *start = buf_reserve(store, text.len), *to = start;
  for (size_t i = 0; i < text.len; i++) {
    char byte = text.data[i];
    if (flags & KEY_DICTIONARY) {
      if (!ascii_is_alpha(byte) && !ascii_is_digit(byte) && !is_field_blank(byte)) continue;
    } else if (flags & KEY_PRINTABLE && (byte < ' ' || byte > '~')) {
      continue;
    }
    *to++ = (char)(flags & KEY_FOLD && byte >= 'a' && byte <= 'z' ? byte - ('a' - 'A') : byte);
  }
  store->len += (size_t)(to - start);
  return str_span(start, to);
}

static Str version_key(unsigned flags, Str text, Buf *store) {
  size_t start = store->len;
  // With room for both, the rewritten text does not move.
  buf_reserve(store, size_mul(text.len + 2, VERSION_KEY_GROWTH + 1));
  if (flags & KEY_REWRITES & ~KEY_VERSION) text = rewrite(flags, text, store);
  size_t middle = store->len;
  version_append_key(store, text);
  if (middle > start) memmove(store->data + start, store->data + middle, store->len - middle);
  store->len -= middle - start;
  return str_drop(buf_view(store), start);
}

Str key_text(const Key *key, Str line, Buf *store) {
  const char *end = line.data + line.len, *stop = end;
  const char *field = start_of_field(key, line.data, end, key->first_field);
  const char *start = step_into(field, end, key->flags & KEY_START_BLANKS, key->first_byte - 1);
  if (key->last_field) {
    bool same = key->last_field == key->first_field;
    stop = same ? field : start_of_field(key, line.data, end, key->last_field);
    stop = key->last_byte ? step_into(stop, end, key->flags & KEY_END_BLANKS, key->last_byte)
                          : end_of_fields(key, stop, end, 1);
  }
  Str text = str_span(start, MAX(start, stop));
  if (!(key->flags & KEY_REWRITES)) return text;
  bool is_version = (key->flags & (KEY_VERSION | KEY_RANDOM)) == KEY_VERSION;
  return is_version ? version_key(key->flags, text, store) : rewrite(key->flags, text, store);
}
