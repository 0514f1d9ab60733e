// Binary data is a stretch that is thick with bytes that text does not have. A few are let through,
// since `find -print0` and a file in Latin-1 are still readable.
#include "agent/binary_output.h"

enum { ODD_COUNT_LEAST = 12, ODD_PERCENT_LEAST = 30, GAP_MAX = 1024, SIGNATURE_MAX = 8 };

// The size of the character at the start, or 0 if text would not have it.
static size_t character_size(AmlaBytes rest) {
  uint8_t byte = (uint8_t)rest.data[0];
  if (byte < 0x80) return byte >= ' ' || (byte >= '\a' && byte <= '\r') || byte == 0x1B;
  size_t size = byte >= 0xF0 ? 4 : byte >= 0xE0 ? 3 : 2;
  return size <= rest.size && bytes_are_utf8((AmlaBytes){rest.data, size}) ? size : 0;
}

// The next stretch that starts and ends with an odd byte, and has no long gap between them.
static AmlaBytes find_stretch(AmlaBytes rest, size_t *odd_count) {
  size_t start = rest.size, end = rest.size;
  *odd_count = 0;
  for (size_t at = 0; at < rest.size && at <= end + GAP_MAX;) {
    size_t size = character_size(bytes_drop(rest, at));
    if (!size && (*odd_count)++ == 0) start = at;
    if (!size) end = at + 1;
    at += MAX(size, 1);
  }
  return (AmlaBytes){rest.data + start, end - start};
}

void write_without_binary(Text *out, AmlaBytes output) {
  while (output.size) {
    size_t odd_count;
    AmlaBytes stretch = find_stretch(output, &odd_count);
    size_t before = (size_t)(stretch.data - output.data);
    text_add(out, output.data, before);
    output = bytes_drop(output, before + stretch.size);
    if (odd_count < ODD_COUNT_LEAST || odd_count * 100 < stretch.size * ODD_PERCENT_LEAST) {
      text_bytes(out, stretch);
      continue;
    }
    // A format's first bytes are often letters, as in "GIF89a".
    size_t lead = 0;
    while (lead < before && out->data[out->size - 1 - lead] != '\n') lead++;
    if (lead > SIGNATURE_MAX) lead = 0;
    out->size -= lead;
    if (out->size && out->data[out->size - 1] != '\n') text_char(out, '\n');
    text_printf(out,
                "[%zu bytes of binary data; `show FILE` attaches a file, and `xxd` prints it]\n",
                lead + stretch.size);
  }
}
