// The regular expressions of grep and log.
#pragma once

#include "lib/base.h"

#include <regex.h>

enum { PATTERN_BASIC, PATTERN_EXTENDED, PATTERN_FIXED, PATTERN_PERL };

typedef struct {
  Text needle; // what every match contains. It may be empty
  bool is_plain, ignores_case;
  regex_t regex; // unless it is plain
} Pattern;
typedef VEC(Pattern) Patterns;

Pattern pattern_compile(const char *source, int syntax, bool ignores_case);
Patterns patterns_compile(const Strings *sources, int syntax, bool ignores_case);
// Where in the text the needle first is, or NULL.
const char *pattern_find_needle(const Pattern *pattern, Text text);
// Looks from an offset on. ^ and $ match at each line.
bool pattern_find(const Pattern *pattern, Text text, size_t from, Text *match);
bool pattern_is_in(const Pattern *pattern, Text text);
