#include "lib/base64.h"

#include "lib/work.h"

#define SHARED_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static const char *alphabet_of(unsigned flags) {
  return flags & BASE64_URL ? SHARED_DIGITS "-_" : SHARED_DIGITS "+/";
}

void base64_encode(Buf *out, Str data, unsigned flags) {
  const char *digits = alphabet_of(flags);
  const uint8_t *in = (const uint8_t *)data.data;
  char *start = buf_reserve(out, size_mul(data.len / 3 + 1, 4));
  char *next = start;
  size_t left = data.len;
  for (; left >= 3; left -= 3, in += 3, next += 4) {
    uint32_t group = (uint32_t)in[0] << 16 | (uint32_t)in[1] << 8 | in[2];
    next[0] = digits[group >> 18];
    next[1] = digits[group >> 12 & 63];
    next[2] = digits[group >> 6 & 63];
    next[3] = digits[group & 63];
  }
  if (left) {
    uint32_t group = (uint32_t)in[0] << 16 | (left == 2 ? (uint32_t)in[1] << 8 : 0);
    for (size_t i = 0; i <= left; i++) *next++ = digits[group >> (18 - 6 * i) & 63];
    for (; left < 3 && !(flags & BASE64_NO_PADDING); left++) *next++ = '=';
  }
  out->len += (size_t)(next - start);
  work_spend((uint32_t)(data.len / 16));
}

// Whether `rest` is no padding at all, or just the right amount after `count` digits.
static bool ends_well(Str rest, size_t count, unsigned flags) {
  size_t padding = 0;
  for (size_t i = 0; i < rest.len; i++) {
    if (rest.data[i] == '=')
      padding++;
    else if (!(flags & BASE64_SKIP_SPACE) || !ascii_is_space(rest.data[i]))
      return false;
  }
  return count % 4 != 1 && (padding == 0 || padding == (4 - count % 4) % 4);
}

bool base64_decode(Buf *out, Str text, unsigned flags) {
  enum { NO_DIGIT = 64 };
  uint8_t values[256];
  memset(values, NO_DIGIT, sizeof values);
  const char *digits = alphabet_of(flags);
  for (uint8_t i = 0; i < 64; i++) values[(uint8_t)digits[i]] = i;
  bool forgiving = flags & BASE64_FORGIVING;
  if (forgiving) {
    values['+'] = values['-'] = 62;
    values['/'] = values['_'] = 63;
  }
  char *start = buf_reserve(out, text.len / 4 * 3 + 3);
  char *next = start;
  uint32_t bits = 0;
  size_t count = 0;
  size_t at = 0;
  for (; at < text.len; at++) {
    uint8_t byte = (uint8_t)text.data[at];
    if (UNLIKELY(values[byte] == NO_DIGIT)) {
      if (forgiving ? byte != '=' : (flags & BASE64_SKIP_SPACE) && ascii_is_space(byte)) continue;
      break;
    }
    bits = bits << 6 | values[byte];
    size_t place = count++ % 4;
    if (place) *next++ = (char)(bits >> (6 - 2 * place));
  }
  out->len += (size_t)(next - start);
  work_spend((uint32_t)(text.len / 8));
  return forgiving || ends_well(str_drop(text, at), count, flags);
}
