// What a mount hides. The patterns are those of .gitignore, without "!".
#include "mount/mount.h"

// A pattern's places are the bits of one word.
enum { PARTS_MAX = 62 };

static AmlaBytes without_last_slash(AmlaBytes pattern) {
  return (AmlaBytes){pattern.data, pattern.size - bytes_end(pattern, BYTES("/"))};
}

// Returns how many parts there are. A pattern with no slash in it may start at any depth.
static size_t split_pattern(AmlaBytes pattern, AmlaBytes parts[PARTS_MAX + 1]) {
  pattern = without_last_slash(pattern);
  size_t count = 0;
  if (!memchr(pattern.data, '/', pattern.size)) parts[count++] = BYTES("**");
  for (AmlaBytes part; count <= PARTS_MAX && bytes_split(&pattern, '/', &part);)
    if (part.size && !bytes_are(part, ".")) parts[count++] = part;
  return count;
}

bool exclusions_check(AmlaBytes patterns, AmlaError *error) {
  for (AmlaBytes pattern, parts[PARTS_MAX + 1]; bytes_split(&patterns, '\0', &pattern);) {
    size_t count = split_pattern(pattern, parts);
    bool is_valid = count && count <= PARTS_MAX && pattern.size && pattern.data[0] != '!' &&
                    (count > 1 || !bytes_are(parts[0], "**"));
    for (size_t i = 0; i < count; i++) is_valid = is_valid && name_is_plain(parts[i]);
    if (!is_valid)
      return fail(error, AMLA_ERROR_INVALID,
                  "cannot exclude '%.*s': give a name or a path within the mount, without ! or ..",
                  BYTES_ARG(bytes_clip(pattern, 200)));
  }
  return true;
}

// Bit N of `places` says that the names so far can have used up N parts.
static bool pattern_matches(AmlaBytes pattern, AmlaBytes inner) {
  AmlaBytes parts[PARTS_MAX + 1];
  size_t count = split_pattern(pattern, parts);
  uint64_t places = 1;
  for (AmlaBytes name; places && bytes_split(&inner, '/', &name);) {
    uint64_t next = 0;
    for (size_t i = 0; i < count; i++) {
      uint64_t here = places & UINT64_C(1) << i;
      if (here && bytes_are(parts[i], "**")) {
        places |= here << 1;
        next |= here | here << 1;
      } else if (here && name_matches(parts[i], name)) {
        next |= here << 1;
      }
    }
    if (next >> count) return true;
    places = next;
  }
  return false;
}

bool exclusions_match(AmlaBytes patterns, AmlaBytes inner) {
  for (AmlaBytes pattern; bytes_split(&patterns, '\0', &pattern);)
    if (pattern_matches(pattern, inner)) return true;
  return false;
}
