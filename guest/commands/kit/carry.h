// For filters that get blocks but work on characters, which a block's end can cut in two.
#pragma once

#include "commands/kit/scan.h"

// What was left over, followed by `data`.
static inline Str carry_join(Buf *carry, Str data) {
  if (carry->len == 0) return data;
  buf_str(carry, data);
  return scan_view(carry);
}

// Leaves `rest`, the end of what carry_join gave, for the next block.
static inline void carry_keep(Buf *carry, Str rest) {
  carry->len = 0;
  if (rest.len > 0) memmove(buf_reserve(carry, rest.len), rest.data, rest.len);
  carry->len = rest.len;
}

// The size of `data` without a UTF-8 character that it only begins.
static inline size_t whole_characters(Str data) {
  for (size_t back = 1; back <= MIN(data.len, 3); back++) {
    unsigned char byte = (unsigned char)data.data[data.len - back];
    if (byte < 0x80) break;
    if (byte < 0xC0) continue;
    size_t size = 2 + (byte >= 0xE0) + (byte >= 0xF0);
    return back < size ? data.len - back : data.len;
  }
  return data.len;
}
