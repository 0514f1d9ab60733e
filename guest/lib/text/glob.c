// A plain pattern is a row of segments with stars between them. Each segment matches a fixed number
// of characters, so placing each as early, or as late, as it can go never needs undoing.
#include "lib/base/work.h"
#include "lib/text/glob_parts.h"

static bool is_ordinary(char byte) {
  return (unsigned char)byte < 0x80 && byte != '*' && byte != '?' && byte != '[' && byte != '\\';
}

// Whether the pattern's byte matches only itself.
static bool is_literal(char byte, unsigned flags) {
  return is_ordinary(byte) && !((flags & GLOB_FOLD_CASE) && ascii_is_alpha(byte));
}

static bool is_extended(Str pattern, unsigned flags) {
  return (flags & GLOB_EXTENDED) && glob_has_group(pattern);
}

bool glob_is_pattern(Str pattern, unsigned flags) {
  for (size_t i = 0; i < pattern.len; i++) {
    char byte = pattern.data[i];
    if (byte == '*' || byte == '?') return true;
    if (byte == '[' && (glob_item_size(str_drop(pattern, i), flags) > 1 || work.interrupted))
      return true;
    if (byte == '\\') i++;
  }
  return is_extended(pattern, flags);
}

void glob_escape(Buf *out, Str text) {
  for (size_t i = 0; i < text.len; i++) {
    char byte = text.data[i];
    if (byte && !ascii_is_word(byte) && strchr("\\*?[]()|!@+^-", byte)) buf_byte(out, '\\');
    buf_byte(out, byte);
  }
}

void glob_unescape(Buf *out, Str pattern) {
  for (size_t i = 0; i < pattern.len; i++) {
    if (pattern.data[i] == '\\' && i + 1 < pattern.len) i++;
    buf_byte(out, pattern.data[i]);
  }
}

// Moves the text before the next star from `pattern` to `segment`. False if there is no star.
static bool take_segment(Str *pattern, Str *segment) {
  size_t i = 0;
  while (i < pattern->len && pattern->data[i] != '*' && !work.interrupted)
    i += is_ordinary(pattern->data[i]) ? 1 : glob_item_size(str_drop(*pattern, i), 0);
  *segment = str_take(*pattern, i);
  bool star = i < pattern->len && pattern->data[i] == '*';
  while (i < pattern->len && pattern->data[i] == '*') i++;
  *pattern = str_drop(*pattern, i);
  work_spend((uint32_t)(1 + i / 8));
  return star;
}

static bool segment_starts(Str segment, Str text, unsigned flags, Str *match) {
  const char *start = text.data;
  while (segment.len) {
    if (!text.len || work_interrupted(1)) return false;
    if (is_literal(segment.data[0], flags)) {
      if (segment.data[0] != text.data[0]) return false;
      segment = str_drop(segment, 1);
      text = str_drop(text, 1);
    } else if (!glob_take_character(&segment, &text, flags)) {
      return false;
    }
  }
  *match = str_span(start, text.data);
  return true;
}

static size_t previous_character(Str text, size_t at, unsigned flags) {
  size_t start = at - 1;
  if ((unsigned char)text.data[start] < 0x80 || (flags & GLOB_BYTES)) return start;
  while (start > 0 && at - start < 4 && (text.data[start] & 0xC0) == 0x80) start--;
  return glob_next_character(text, start, flags) == at ? start : at - 1;
}

static bool segment_ends(Str segment, Str text, unsigned flags, Str *match) {
  size_t start = text.len;
  for (Str rest = segment; rest.len;) {
    if (start == 0 || work.interrupted) return false;
    start = previous_character(text, start, flags);
    rest = str_drop(rest, is_ordinary(rest.data[0]) ? 1 : glob_item_size(rest, flags));
  }
  return segment_starts(segment, str_drop(text, start), flags, match);
}

static bool segment_first(Str segment, Str text, unsigned flags, Str *match) {
  bool literal = segment.len && is_literal(segment.data[0], flags);
  for (size_t at = 0;; at = glob_next_character(text, at, flags)) {
    size_t from = at;
    while (literal && at < text.len && text.data[at] != segment.data[0]) at++;
    if (segment_starts(segment, str_drop(text, at), flags, match)) return true;
    if (at == text.len || work_interrupted((uint32_t)((at - from) / 16))) return false;
  }
}

static bool segment_last(Str segment, Str text, unsigned flags, Str *match) {
  for (size_t at = text.len;; at = previous_character(text, at, flags)) {
    if (segment_starts(segment, str_drop(text, at), flags, match)) return true;
    if (at == 0 || work.interrupted) return false;
  }
}

static Str after(Str text, Str match) {
  return str_span(match.data + match.len, text.data + text.len);
}

// Matches what follows a star. `last` is where its last segment went.
static bool match_after_star(Str pattern, Str text, unsigned flags, GlobExtent extent, Str *last) {
  Str segment;
  while (take_segment(&pattern, &segment)) {
    if (!segment_first(segment, text, flags, last)) return false;
    text = after(text, *last);
  }
  if (extent == GLOB_WHOLE) return segment_ends(segment, text, flags, last);
  if (extent == GLOB_LONGEST) return segment_last(segment, text, flags, last);
  return segment_first(segment, text, flags, last);
}

static bool match_prefix(Str pattern, Str text, unsigned flags, GlobExtent extent, Str *match) {
  if (is_extended(pattern, flags)) return glob_extended_prefix(pattern, text, flags, extent, match);
  Str segment;
  bool star = take_segment(&pattern, &segment);
  if (!segment_starts(segment, text, flags, match)) return false;
  if (!star) return extent != GLOB_WHOLE || match->len == text.len;
  if (!match_after_star(pattern, after(text, *match), flags, extent, match)) return false;
  *match = str_span(text.data, match->data + match->len);
  return true;
}

static bool match_name(Str pattern, Str text, unsigned flags) {
  bool hidden = (flags & GLOB_PERIOD) && str_starts(text, STR("."));
  bool explicit = str_starts(pattern, STR(".")) || str_starts(pattern, STR("\\."));
  if (hidden && !explicit && !is_extended(pattern, flags)) return false;
  Str match;
  return match_prefix(pattern, text, flags, GLOB_WHOLE, &match);
}

bool glob_match(Str pattern, Str text, unsigned flags) {
  while (flags & GLOB_PATHNAME) {
    const char *text_slash = str_find(text, STR("/"));
    if (!text_slash) break;
    size_t size = 0;
    while (size < pattern.len && pattern.data[size] != '/' &&
           !str_starts(str_drop(pattern, size), STR("\\/")))
      size += glob_item_size(str_drop(pattern, size), flags);
    if (size == pattern.len) return false;
    if (!match_name(str_take(pattern, size), str_span(text.data, text_slash), flags)) return false;
    pattern = str_drop(pattern, size + glob_item_size(str_drop(pattern, size), flags));
    text = after(text, (Str){text_slash, 1});
  }
  return match_name(pattern, text, flags);
}

bool glob_match_prefix(Str pattern, Str text, unsigned flags, bool longest, Str *match) {
  return match_prefix(pattern, text, flags, longest ? GLOB_LONGEST : GLOB_SHORTEST, match);
}

static bool extended_suffix(Str pattern, Str text, unsigned flags, bool longest, Str *match) {
  size_t at = longest ? 0 : text.len;
  while (!glob_extended_prefix(pattern, str_drop(text, at), flags, GLOB_WHOLE, match)) {
    if (at == (longest ? text.len : 0) || work_interrupted(1)) return false;
    at = longest ? glob_next_character(text, at, flags) : previous_character(text, at, flags);
  }
  return true;
}

// Moves the text after the last star from `pattern` to `segment`. False if there is no star.
static bool take_last_segment(Str *pattern, Str *segment) {
  Str rest = *pattern;
  const char *last_star = NULL;
  while (take_segment(&rest, segment)) last_star = segment->data + segment->len;
  if (last_star) *pattern = str_span(pattern->data, last_star);
  return last_star != NULL;
}

bool glob_match_suffix(Str pattern, Str text, unsigned flags, bool longest, Str *match) {
  if (is_extended(pattern, flags)) return extended_suffix(pattern, text, flags, longest, match);
  Str segment;
  bool star = take_last_segment(&pattern, &segment);
  if (!segment_ends(segment, text, flags, match)) return false;
  while (star) {
    Str before = str_span(text.data, match->data);
    star = take_last_segment(&pattern, &segment);
    bool found = longest && !star ? segment_first(segment, before, flags, match)
                                  : segment_last(segment, before, flags, match);
    if (!found) return false;
  }
  *match = str_span(match->data, text.data + text.len);
  return true;
}

bool glob_find(Str pattern, Str text, unsigned flags, Str *match) {
  if (is_extended(pattern, flags)) {
    for (size_t at = 0;; at = glob_next_character(text, at, flags)) {
      if (glob_extended_prefix(pattern, str_drop(text, at), flags, GLOB_LONGEST, match))
        return true;
      if (at == text.len || work_interrupted(1)) return false;
    }
  }
  Str segment;
  bool star = take_segment(&pattern, &segment);
  if (!segment_first(segment, text, flags, match)) return false;
  if (!star) return true;
  Str last;
  if (!match_after_star(pattern, after(text, *match), flags, GLOB_LONGEST, &last)) return false;
  *match = str_span(match->data, last.data + last.len);
  return true;
}
