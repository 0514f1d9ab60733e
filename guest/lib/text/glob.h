// Shell patterns, as bash matches them: *, ?, [...], backslash, and with GLOB_EXTENDED ?(a|b),
// *(...), +(...), @(...) and !(...). Text is UTF-8. Nothing is compiled, and no pattern takes
// exponential time. A match spends work, and gives any result once work_interrupted is true.
#pragma once

#include "lib/base/buf.h"

enum {
  GLOB_EXTENDED = 1,
  GLOB_FOLD_CASE = 2,
  GLOB_PERIOD = 4,   // for glob_match: only a literal "." matches a leading one
  GLOB_PATHNAME = 8, // for glob_match: only a literal "/" matches one
  GLOB_BYTES = 16    // as in the C locale: each byte is a character
};

// Whether the pattern has anything special in it, other than backslashes.
bool glob_is_pattern(Str pattern, unsigned flags);
// Appends a pattern that matches just `text`, also inside [...] and @(...).
void glob_escape(Buf *out, Str text);
// Appends the pattern without its backslashes.
void glob_unescape(Buf *out, Str pattern);

// Whether all of `text` matches.
bool glob_match(Str pattern, Str text, unsigned flags);
// For ${x#p} and ${x%p}: the shortest or the longest start or end of `text` that matches.
bool glob_match_prefix(Str pattern, Str text, unsigned flags, bool longest, Str *match);
bool glob_match_suffix(Str pattern, Str text, unsigned flags, bool longest, Str *match);
// For ${x/p/r}: the leftmost match, and the longest there. It may be empty.
bool glob_find(Str pattern, Str text, unsigned flags, Str *match);
