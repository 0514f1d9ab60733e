#include "gate/name.h"

static bool is_name_byte(char byte) {
  return ((byte | 32) >= 'a' && (byte | 32) <= 'z') || (byte >= '0' && byte <= '9') ||
         byte == '_' || byte == '-' || byte == ':';
}

static bool is_segment(AmlaBytes segment, bool is_pattern) {
  if (is_pattern && (bytes_are(segment, "*") || bytes_are(segment, "**"))) return true;
  for (size_t at = 0; at < segment.size; at++)
    if (!is_name_byte(segment.data[at])) return false;
  return segment.size > 0;
}

bool name_normalize(Text *out, AmlaBytes name, bool is_pattern) {
  if (bytes_start(name, BYTES("mcp:"))) name = bytes_drop(name, 4);
  // A second prefix would give a name that means another when it is read again.
  if (name.size > NAME_SIZE_MAX || bytes_start(name, BYTES("mcp:"))) return false;
  for (size_t start = 0, at = 0; at <= name.size; at++) {
    if (at < name.size && name.data[at] != '.' && name.data[at] != '/') continue;
    AmlaBytes segment = {name.data + start, at - start};
    if (!is_segment(segment, is_pattern)) return false;
    if (start) text_char(out, '/');
    text_bytes(out, segment);
    start = at + 1;
  }
  return true;
}

void name_flatten(Text *out, AmlaBytes name) {
  for (size_t at = 0; at < name.size; at++) {
    char byte = name.data[at];
    text_char(out, byte == '/' || byte == '-' || byte == ':' ? '_' : byte);
  }
}

// On a mismatch, the latest "**" takes one more segment; an earlier one never needs to.
bool pattern_matches(AmlaBytes pattern, AmlaBytes name) {
  AmlaBytes retry_pattern = {0}, retry_name = {0}, wanted, segment;
  for (;;) {
    bool has_wanted = bytes_split(&pattern, '/', &wanted);
    if (has_wanted && bytes_are(wanted, "**")) {
      retry_pattern = pattern;
      retry_name = name;
      continue;
    }
    bool has_segment = bytes_split(&name, '/', &segment);
    if (!has_wanted && !has_segment) return true;
    if (has_wanted && has_segment && !bytes_are(segment, "**") &&
        (bytes_are(wanted, "*") || bytes_equal(wanted, segment)))
      continue;
    if (!bytes_split(&retry_name, '/', &segment)) return false;
    pattern = retry_pattern;
    name = retry_name;
  }
}
