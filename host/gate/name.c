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

static AmlaBytes take_last(AmlaBytes *pattern) {
  size_t start = pattern->size;
  while (start && pattern->data[start - 1] != '/') start--;
  AmlaBytes last = bytes_drop(*pattern, start);
  pattern->size = start - (start > 0);
  return last;
}

static bool segments_overlap(AmlaBytes a, AmlaBytes b) {
  return bytes_are(a, "*") || bytes_are(b, "*") || bytes_equal(a, b);
}

// Whether the segments at one end agree, as far as the first "**".
static bool ends_overlap(AmlaBytes a, AmlaBytes b, bool from_right) {
  for (AmlaBytes x, y; a.size && b.size;) {
    if (from_right) {
      x = take_last(&a);
      y = take_last(&b);
    } else {
      bytes_split(&a, '/', &x);
      bytes_split(&b, '/', &y);
    }
    if (bytes_are(x, "**") || bytes_are(y, "**")) return true;
    if (!segments_overlap(x, y)) return false;
  }
  return true;
}

// With `may_choose`, a "*" in `name` is whichever segment is wanted. On a mismatch, the latest "**"
// takes one more segment; an earlier one never needs to.
static inline bool match(AmlaBytes pattern, AmlaBytes name, bool may_choose) {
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
        (bytes_are(wanted, "*") || bytes_equal(wanted, segment) ||
         (may_choose && bytes_are(segment, "*"))))
      continue;
    if (!bytes_split(&retry_name, '/', &segment)) return false;
    pattern = retry_pattern;
    name = retry_name;
  }
}

bool pattern_matches(AmlaBytes pattern, AmlaBytes name) { return match(pattern, name, false); }

// If both have a "**", each can take in the middle of the other.
bool patterns_overlap(AmlaBytes a, AmlaBytes b) {
  if (!bytes_contain(b, BYTES("**"))) return match(a, b, true);
  if (!bytes_contain(a, BYTES("**"))) return match(b, a, true);
  return ends_overlap(a, b, false) && ends_overlap(a, b, true);
}
