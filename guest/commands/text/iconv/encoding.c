#include "commands/text/iconv/encoding.h"

#include "commands/kit/carry.h"
#include "lib/base/for_size.h"
#include "lib/text/utf8.h"
#include "lib/text/wasm_iconv.h"

#include <errno.h>

#define NO_CONVERTER ((iconv_t)(intptr_t)-1)
#define FAILED ((size_t)-1)
enum { GROWTH_MAX = 8, PART_SIZE = 32, HINTS = 1024 };
enum { PAIR_FIRST = 0xD800, PAIR_SECOND = 0xDC00, PAIRED_FROM = 0x10000 };

typedef uint16_t Units16 __attribute__((vector_size(32)));

// The upper half of an 8-bit encoding.
struct ByteTable {
  uint16_t codes[128];  // 0 for a byte that is not valid
  uint8_t hints[HINTS]; // by the low bits of a code, where it is likely to be in `codes`
};

// Appends to `out` what it converts, and moves `text` past that. Returns as iconv does.
FOR_SIZE static size_t call_iconv(iconv_t converter, Str *text, Buf *out) {
  char *from = (char *)text->data;
  size_t room = size_mul(text->len + 1, GROWTH_MAX);
  char *to = buf_reserve(out, room);
  size_t result = iconv(converter, &from, &text->len, &to, &room);
  text->data = from;
  out->len = (size_t)(to - out->data);
  return result;
}

FOR_SIZE static bool open_unicode(Encoding *encoding, Str name) {
  static const char forms[][6] = {"UTF16", "UCS2", "UTF32", "UCS4"};
  bool big = str_ends(name, STR("BE")), has_order = big || str_ends(name, STR("LE"));
  for (size_t i = 0; i < COUNT_OF(forms); i++) {
    if (!str_is(str_take(name, name.len - (has_order ? 2 : 0)), forms[i])) continue;
    *encoding = (Encoding){.unit = i < 2 ? 2 : 4,
                           .big_endian = big || str_is(name, "UCS4"),
                           .has_pairs = i == 0,
                           .has_mark = !has_order && i % 2 == 0};
    return true;
  }
  return false;
}

// Asks the library about the encoding, and makes a table if each character is a byte.
FOR_SIZE static void examine(Heap *heap, Encoding *encoding, const char *name, iconv_t reader) {
  Str probe = STR("Aa0 \\~\n"), rest = probe;
  Buf text = {.heap = heap};
  // ISO-2022 and UTF-7 give some ASCII a meaning of their own.
  encoding->keeps_ascii = !strstr(name, "2022") && !strstr(name, "UTF7") &&
                          call_iconv(reader, &rest, &text) == 0 &&
                          str_equal(buf_view(&text), probe);
  if (!encoding->keeps_ascii) return;
  struct ByteTable *table = HEAP_NEW(heap, struct ByteTable);
  for (int i = 0; i < 128; i++) {
    char byte = (char)(128 + i);
    text.len = 0;
    if (call_iconv(reader, &(Str){&byte, 1}, &text) == FAILED && errno == EILSEQ) continue;
    uint32_t code;
    if (text.len == 0 || utf8_decode(buf_view(&text), &code) < text.len || code > 0xFFFF) return;
    table->codes[i] = (uint16_t)code;
    table->hints[code % HINTS] = (uint8_t)i;
  }
  encoding->table = table;
  encoding->unit = 1;
}

FOR_SIZE const char *encoding_simple_name(Heap *heap, const char *name) {
  Buf simple = {.heap = heap};
  for (; *name; name++) {
    if (ascii_is_alpha(*name)) buf_byte(&simple, (char)(*name & ~32));
    if (ascii_is_digit(*name)) buf_byte(&simple, *name);
  }
  return buf_cstr(&simple);
}

FOR_SIZE bool encoding_open(Heap *heap, Encoding *encoding, const char *name, bool for_reading) {
  const char *simple = encoding_simple_name(heap, name);
  if (!simple[0] || strcmp(simple, "UTF8") == 0 || open_unicode(encoding, str_from(simple))) {
    return true;
  }
  iconv_t converter = iconv_open("UTF-8", name);
  if (converter == NO_CONVERTER) return false;
  examine(heap, encoding, simple, converter);
  iconv_close(converter);
  if (encoding->table) return true;
  iconv_restore_tables();
  converter = for_reading ? iconv_open("UTF-8", name) : iconv_open(name, "UTF-8");
  if (converter != NO_CONVERTER) encoding->converter = converter;
  return encoding->converter;
}

void encoding_close(Encoding *encoding) {
  if (encoding->converter) iconv_close(encoding->converter);
}

static inline uint32_t load_unit(const Encoding *encoding, const char *at) {
  if (encoding->unit == 1) return (uint8_t)*at;
  if (encoding->unit == 2) {
    uint16_t unit;
    memcpy(&unit, at, 2);
    return encoding->big_endian ? (uint16_t)(unit << 8 | unit >> 8) : unit;
  }
  uint32_t unit;
  memcpy(&unit, at, 4);
  return encoding->big_endian ? __builtin_bswap32(unit) : unit;
}

// Writes 4 bytes, and returns the end of the unit.
static inline char *store_unit(const Encoding *encoding, char *to, uint32_t unit) {
  if (encoding->big_endian) unit = __builtin_bswap32(unit) >> (32 - 8 * encoding->unit);
  memcpy(to, &unit, 4);
  return to + encoding->unit;
}

FOR_SIZE size_t encoding_read_mark(Encoding *encoding, Str data) {
  enum { MARK = 0xFEFF };
  encoding->big_endian = true;
  encoding->big_endian = load_unit(encoding, data.data) == MARK;
  return load_unit(encoding, data.data) == MARK ? encoding->unit : 0;
}

static inline size_t ascii_count(Test16 others) {
  return (size_t)__builtin_ctz(simd_mask(others) | 1 << 16);
}

// These two convert 16 units of one or two bytes, and return how many at the start were ASCII.
static inline size_t read_ascii(const Encoding *encoding, const char *from, char *to) {
  Bytes16 bytes = simd_load(from);
  Test16 others = (Test16)bytes;
  if (encoding->unit == 2) {
    Units16 units;
    memcpy(&units, from, sizeof units);
    Bytes16 first = __builtin_convertvector(units, Bytes16);
    Bytes16 second = __builtin_convertvector(units >> 8, Bytes16);
    bytes = encoding->big_endian ? second : first;
    others = (Test16)bytes | ((encoding->big_endian ? first : second) != 0);
  }
  simd_store(to, bytes);
  return ascii_count(others);
}

static inline size_t write_ascii(const Encoding *encoding, const char *from, char *to) {
  Bytes16 bytes = simd_load(from);
  if (encoding->unit == 2) {
    Units16 units = __builtin_convertvector(bytes, Units16) << (encoding->big_endian ? 8 : 0);
    memcpy(to, &units, sizeof units);
  } else {
    simd_store(to, bytes);
  }
  return ascii_count((Test16)bytes);
}

static bool read_units(Encoding encoding, Str *data, Buf *text) {
  size_t unit = encoding.unit;
  const char *at = data->data, *end = at + data->len;
  char *to = buf_reserve(text, size_mul(data->len, 3));
  bool invalid = false;
  while (!invalid && (size_t)(end - at) >= unit) {
    uint32_t code = load_unit(&encoding, at);
    size_t size = unit;
    if (code < 0x80 && unit < 4 && end - at >= 32) {
      size_t count = read_ascii(&encoding, at, to);
      at += count * unit;
      to += count;
      continue;
    }
    if (code >= 0x80 && unit == 1) {
      code = encoding.table->codes[code - 128];
      invalid = code == 0;
    } else if (UNLIKELY(code >= PAIR_FIRST)) {
      if (encoding.has_pairs && code < PAIR_SECOND) {
        if (end - at < 4) break;
        uint32_t low = load_unit(&encoding, at + 2) - PAIR_SECOND;
        if (low < 0x400) code = PAIRED_FROM + ((code - PAIR_FIRST) << 10 | low);
        size = 4;
      }
      invalid = (code & ~0x7FFu) == PAIR_FIRST || code >= UTF8_STRAY;
    }
    if (invalid) break;
    to += utf8_encode_inline(to, code);
    at += size;
  }
  text->len = (size_t)(to - text->data);
  *data = str_span(at, end);
  return invalid;
}

// The byte for a code beyond ASCII, or 0.
static inline uint32_t byte_for(const struct ByteTable *table, uint32_t code) {
  uint32_t index = table->hints[code % HINTS];
  if (LIKELY(table->codes[index] == code)) return 128 + index;
  if (table->codes[index] % HINTS != code % HINTS) return 0;
  for (index = 0; index < 128; index++) {
    if (table->codes[index] == code) return 128 + index;
  }
  return 0;
}

static void write_units(Encoding encoding, Str *text, Buf *data) {
  Str rest = *text;
  char *to = buf_reserve(data, size_mul(rest.len + 4, encoding.unit));
  while (rest.len > 0) {
    uint32_t code = (uint8_t)rest.data[0];
    if (code < 0x80 && encoding.unit < 4 && rest.len >= 16) {
      size_t count = write_ascii(&encoding, rest.data, to);
      rest = str_drop(rest, count);
      to += count * encoding.unit;
      continue;
    }
    size_t size = code < 0x80 ? 1 : utf8_decode_inline(rest, &code);
    if (code >= 0x80 && encoding.unit == 1) {
      code = byte_for(encoding.table, code);
      if (!code) break;
    } else if (UNLIKELY(code >= PAIRED_FROM) && encoding.unit == 2) {
      if (!encoding.has_pairs) break;
      to = store_unit(&encoding, to, PAIR_FIRST + ((code - PAIRED_FROM) >> 10));
      code = PAIR_SECOND + (code & 0x3FF);
    }
    to = store_unit(&encoding, to, code);
    rest = str_drop(rest, size);
  }
  data->len = (size_t)(to - data->data);
  *text = rest;
}

static void copy_ascii(const Encoding *encoding, Str *from, Buf *to) {
  Str plain = str_take(*from, encoding->keeps_ascii ? utf8_ascii_prefix(*from) : 0);
  buf_str(to, plain);
  *from = str_drop(*from, plain.len);
}

bool encoding_read(const Encoding *encoding, Str *data, Buf *text) {
  if (encoding->unit) return read_units(*encoding, data, text);
  if (!encoding->converter) {
    Str whole = str_take(*data, whole_characters(*data));
    size_t valid = utf8_valid_prefix(whole);
    buf_str(text, str_take(whole, valid));
    *data = str_drop(*data, valid);
    return valid < whole.len;
  }
  for (copy_ascii(encoding, data, text); data->len > 0; copy_ascii(encoding, data, text)) {
    Str part = str_take(*data, PART_SIZE);
    bool is_last = part.len == data->len;
    bool failed = call_iconv(encoding->converter, &part, text) == FAILED;
    *data = str_drop(*data, (size_t)(part.data - data->data));
    // A character that the end of this part cuts in two is left for the next part.
    if (failed && (errno != EINVAL || is_last)) return errno == EILSEQ;
  }
  return false;
}

void encoding_write(const Encoding *encoding, Str *text, Buf *data) {
  if (encoding->unit) {
    write_units(*encoding, text, data);
    return;
  }
  if (!encoding->converter) {
    buf_str(data, *text);
    *text = str_drop(*text, text->len);
  }
  for (copy_ascii(encoding, text, data); text->len > 0; copy_ascii(encoding, text, data)) {
    uint32_t code;
    size_t size = utf8_decode(*text, &code), before = data->len;
    if (call_iconv(encoding->converter, &(Str){text->data, size}, data) != 0) {
      data->len = before;
      return;
    }
    *text = str_drop(*text, size);
  }
}
