// The parts of a pattern that match one character each.
#include "lib/base/work.h"
#include "lib/text/glob_parts.h"
#include "lib/text/utf8.h"

#include <wctype.h>

static uint32_t take_code(Str *s, unsigned flags) {
  uint32_t code = 0;
  *s = str_drop(*s, utf8_decode_as(flags & GLOB_BYTES, *s, &code));
  return code;
}

static uint32_t fold(uint32_t code, unsigned flags) {
  if (!(flags & GLOB_FOLD_CASE) || code >= UTF8_STRAY) return code;
  if (code < 0x80) return ascii_is_alpha((int)code) ? code | 32 : code;
  return (uint32_t)towlower((wint_t)code);
}

// The size of a leading [:class:], [=c=] or [.c.], or 0.
static size_t named_size(Str s) {
  if (s.len < 4 || s.data[0] != '[') return 0;
  char kind = s.data[1];
  if (kind != ':' && kind != '=' && kind != '.') return 0;
  for (size_t i = 2; i + 1 < MIN(s.len, 32); i++)
    if (s.data[i] == kind && s.data[i + 1] == ']') return i + 2;
  return 0;
}

// The size of a leading bracket expression, or 0 if it is never closed.
static size_t bracket_size(Str pattern) {
  size_t i = 1;
  if (i < pattern.len && (pattern.data[i] == '!' || pattern.data[i] == '^')) i++;
  if (i < pattern.len && pattern.data[i] == ']') i++;
  while (i < pattern.len && pattern.data[i] != ']') {
    size_t named = pattern.data[i] == '[' ? named_size(str_drop(pattern, i)) : 0;
    if (named)
      i += named;
    else
      i += pattern.data[i] == '\\' ? 2 : 1;
  }
  work_spend((uint32_t)(i / 8));
  return i < pattern.len ? i + 1 : 0;
}

size_t glob_item_size(Str pattern, unsigned flags) {
  size_t size = pattern.data[0] == '[' ? bracket_size(pattern) : 0;
  if (size) return size;
  size_t escape = pattern.data[0] == '\\' && pattern.len > 1;
  return glob_next_character(pattern, escape, flags);
}

static bool in_class(Str name, uint32_t code) {
  if (code >= UTF8_STRAY) return false;
  if (str_is(name, "ascii")) return code < 0x80;
  if (str_is(name, "word")) return code == '_' || iswalnum((wint_t)code);
  char text[32];
  memcpy(text, name.data, name.len);
  text[name.len] = '\0';
  wctype_t class = wctype(text);
  return class && iswctype((wint_t)code, class);
}

// One end of a range, or a lone member.
static uint32_t take_member(Str *set, unsigned flags) {
  size_t named = named_size(*set);
  if (named && set->data[1] != ':') {
    Str name = {set->data + 2, named - 4};
    *set = str_drop(*set, named);
    return utf8_length(name) == 1 ? take_code(&name, flags) : UINT32_MAX;
  }
  if (set->data[0] == '\\' && set->len > 1) *set = str_drop(*set, 1);
  return take_code(set, flags);
}

static bool in_set(Str set, uint32_t code, unsigned flags) {
  bool negated = set.data[0] == '!' || set.data[0] == '^';
  if (negated) set = str_drop(set, 1);
  uint32_t folded = fold(code, flags);
  while (set.len) {
    size_t named = named_size(set);
    if (named && set.data[1] == ':') {
      if (in_class((Str){set.data + 2, named - 4}, code)) return !negated;
      set = str_drop(set, named);
      continue;
    }
    uint32_t low = fold(take_member(&set, flags), flags);
    uint32_t high = low;
    if (set.len > 1 && set.data[0] == '-') {
      set = str_drop(set, 1);
      high = fold(take_member(&set, flags), flags);
    }
    if (low <= folded && folded <= high) return !negated;
  }
  return negated;
}

bool glob_take_character(Str *pattern, Str *text, unsigned flags) {
  Str rest = *text;
  uint32_t code = take_code(&rest, flags);
  size_t bracket = pattern->data[0] == '[' ? bracket_size(*pattern) : 0;
  bool matches = true;
  if (bracket) {
    matches = in_set((Str){pattern->data + 1, bracket - 2}, code, flags);
    *pattern = str_drop(*pattern, bracket);
  } else if (pattern->data[0] == '?') {
    *pattern = str_drop(*pattern, 1);
  } else {
    if (pattern->data[0] == '\\' && pattern->len > 1) *pattern = str_drop(*pattern, 1);
    matches = fold(take_code(pattern, flags), flags) == fold(code, flags);
  }
  if (matches) *text = rest;
  return matches;
}
