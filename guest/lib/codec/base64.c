#include "lib/codec/base64.h"

#include "lib/base/simd.h"
#include "lib/base/work.h"

// Each lane is a group: three bytes as one number, or its four digits.
typedef uint32_t Groups __attribute__((vector_size(16)));

// The two digits that follow A to Z, a to z and 0 to 9.
static const char *last_digits(unsigned flags) { return flags & BASE64_URL ? "-_" : "+/"; }

// Encodes the first 12 bytes.
static inline Test16 encode_vector(Bytes16 bytes, Test16 digit62, Test16 digit63) {
  Groups groups = (Groups)__builtin_shufflevector(bytes, bytes, 2, 1, 0, 0, 5, 4, 3, 3, 8, 7, 6, 6,
                                                  11, 10, 9, 9);
  Test16 values = (Test16)((groups >> 18 & 0x3F) | (groups >> 4 & 0x3F00) |
                           (groups << 10 & 0x3F0000) | (groups << 24 & 0x3F000000));
  Bytes16 plain = (Bytes16)values + 'A' + (Bytes16)((values > 25) & ('a' - 26 - 'A')) +
                  (Bytes16)((values > 51) & ('0' - 52 - ('a' - 26)));
  return ((Test16)plain & (values < 62)) | ((values == 62) & digit62) | ((values == 63) & digit63);
}

void base64_encode(Buf *out, Str data, unsigned flags) {
  Test16 digit62 = (Test16)simd_splat((uint8_t)last_digits(flags)[0]);
  Test16 digit63 = (Test16)simd_splat((uint8_t)last_digits(flags)[1]);
  char *next = buf_reserve(out, size_add(size_mul(data.len / 3, 4), 16));
  for (size_t at = 0; at < data.len; at += 12, next += 16) {
    Bytes16 bytes;
    if (LIKELY(data.len - at >= sizeof bytes)) {
      bytes = simd_load(data.data + at);
    } else {
      char last[sizeof bytes] = {0};
      bytes = simd_load(memcpy(last, data.data + at, data.len - at));
    }
    simd_store(next, (Bytes16)encode_vector(bytes, digit62, digit63));
  }
  size_t left = data.len % 3;
  out->len += data.len / 3 * 4 + left + (left > 0);
  if (left && !(flags & BASE64_NO_PADDING)) buf_repeat(out, '=', 3 - left);
  work_spend((uint32_t)(data.len / 32));
}

// Decodes groups of 16 digits, up to one that holds anything else. Returns how many digits it took.
// Writes up to 4 bytes too many.
static size_t decode_vectors(char *out, Str text, const char *last) {
  Test16 digit62 = (Test16)simd_splat((uint8_t)last[0]);
  Test16 digit63 = (Test16)simd_splat((uint8_t)last[1]);
  size_t at = 0;
  for (; at + 16 <= text.len; at += 16, out += 12) {
    Bytes16 bytes = simd_load(text.data + at);
    Test16 digits = (Test16)bytes;
    Test16 upper = (digits >= 'A') & (digits <= 'Z'), lower = (digits >= 'a') & (digits <= 'z');
    Test16 decimal = (digits >= '0') & (digits <= '9');
    Test16 is62 = digits == digit62, is63 = digits == digit63;
    if (simd_mask(upper | lower | decimal | is62 | is63) != 0xFFFF) break;
    Groups values =
        (Groups)((upper & (Test16)(bytes - 'A')) | (lower & (Test16)(bytes - 'a' + 26)) |
                 (decimal & (Test16)(bytes - '0' + 52)) | (is62 & 62) | (is63 & 63));
    Groups pairs = (values & 0x3F003F) << 6 | (values >> 8 & 0x3F003F);
    Bytes16 groups = (Bytes16)(pairs << 12 | pairs >> 16);
    simd_store(out, __builtin_shufflevector(groups, groups, 2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12,
                                            0, 0, 0, 0));
  }
  return at;
}

// -1 for what is not a digit.
static int value_of(char byte, unsigned flags) {
  if (ascii_is_alpha(byte)) return byte < 'a' ? byte - 'A' : byte - 'a' + 26;
  if (ascii_is_digit(byte)) return byte - '0' + 52;
  const char *own = last_digits(flags);
  const char *other = flags & BASE64_FORGIVING ? last_digits(flags ^ BASE64_URL) : own;
  if (byte == own[0] || byte == other[0]) return 62;
  return byte == own[1] || byte == other[1] ? 63 : -1;
}

// Whether `rest` is no padding at all, or just the right amount after `held` digits of a group.
static bool ends_well(Str rest, size_t held) {
  if (held == 1) return false;
  return rest.len == 0 || (rest.len == (4 - held) % 4 && str_count(rest, '=') == rest.len);
}

bool base64_decode(Buf *out, Str text, unsigned flags) {
  char *start = buf_reserve(out, text.len / 4 * 3 + 4);
  char *next = start;
  uint32_t bits = 0;
  size_t held = 0;
  size_t at = 0;
  for (; at < text.len; at++) {
    if (held == 0) {
      size_t taken = decode_vectors(next, str_drop(text, at), last_digits(flags));
      next += taken / 4 * 3;
      at += taken;
      if (at == text.len) break;
    }
    int value = value_of(text.data[at], flags);
    if (value < 0 && (flags & BASE64_FORGIVING) && text.data[at] != '=') continue;
    if (value < 0) break;
    bits = bits << 6 | (uint32_t)value;
    if (held) *next++ = (char)(bits >> (6 - 2 * held));
    held = (held + 1) % 4;
  }
  out->len += (size_t)(next - start);
  work_spend((uint32_t)(text.len / 32));
  return (flags & BASE64_FORGIVING) || ends_well(str_drop(text, at), held);
}
