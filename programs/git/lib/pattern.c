#include "lib/pattern.h"

#include <ctype.h>
#include <wchar.h>

// This replaces the C library's, which its matcher calls for each character. A search then goes on
// past bytes that are not UTF-8, and can be stopped.
int mbtowc(wchar_t *restrict character, const char *restrict bytes, size_t size) {
  wchar_t unused;
  if (!bytes) return 0;
  if (!character) character = &unused;
  program_work(4);
  *character = (unsigned char)*bytes;
  if (*character < 0x80) return *character != 0;
  int used = (int)mbrtowc(character, bytes, size, &(mbstate_t){0});
  if (used < 0) *character = 0xFFFD;
  return LARGER(used, 1);
}

static const char *skip_brackets(const char *at) {
  at += 1 + (at[1] == '^');
  for (at += *at == ']'; *at && *at != ']'; at++)
    if (after(at, "[:") && strstr(at, ":]")) at = strstr(at, ":]") + 1;
  return at + (*at == ']');
}

// Perl's syntax is taken as far as it means the same as the extended one.
static void check_perl(const char *source) {
  for (const char *at = source; *at;) {
    const char *next = *at == '[' ? skip_brackets(at) : at + 1 + (*at == '\\' && at[1]);
    bool differs = *at == '[' ? memchr(at, '\\', next - at) != NULL
                   : *at == '\\'
                       ? (isalpha(at[1]) && !strchr("bBdDsSwWt", at[1])) || strchr("<>", at[1])
                       : strchr("(*+?}", *at) && *next && strchr("?+", *next);
    if (differs)
      die("'%s' uses Perl syntax that is not supported here: use -E, or `git ls-files -z | xargs "
          "-0 "
          "grep -P`",
          source);
    at = next;
  }
}

// The longest run of plain characters that a match cannot do without.
static Text find_needle(const char *source, bool is_basic) {
  Text best = {0}, run = {0};
  int depth = 0;
  for (const char *at = source;;) {
    bool is_escaped = at[0] == '\\' && at[1];
    char symbol = at[is_escaped];
    bool is_operator = !symbol || (strchr("(){}|+?", symbol) ? is_escaped == is_basic
                                   : is_escaped ? isalnum(symbol) || strchr("<>`'", symbol)
                                                : strchr(".*[^$", symbol) != NULL);
    if (is_operator && symbol == '|' && !depth) return (Text){0};
    if (is_operator && symbol && strchr("*?{", symbol))
      while (run.size && (run.data[--run.size] & 0xC0) == 0x80) {
      }
    if (!is_operator && !depth) text_add(&run, &symbol, 1);
    if (is_operator && run.size > best.size) best = run;
    if (is_operator) run = (Text){0};
    if (!symbol) return best;
    if (is_operator) depth += (symbol == '(' || symbol == '{') - (symbol == ')' || symbol == '}');
    if (is_operator && symbol == 'x') return (Text){0};
    at = is_operator && symbol == '[' ? skip_brackets(at) : at + 1 + is_escaped;
  }
}

static bool is_ascii(Text text) {
  for (size_t i = 0; i < text.size; i++)
    if (text.data[i] & 0x80) return false;
  return true;
}

// To git, \d is a plain d but in Perl's syntax. The C library would take it for a digit.
static const char *respell(const char *source, int syntax) {
  Text spelled = {0};
  for (const char *at = source; *at; at++) {
    if (syntax == PATTERN_FIXED && strchr(".*[^$\\", *at)) text_put(&spelled, "\\");
    if (syntax < PATTERN_FIXED && at[0] == '\\' && at[1]) {
      if (!strchr("dDtnrfeax", at[1])) text_put(&spelled, "\\");
      at++;
    }
    text_add(&spelled, at, 1);
  }
  return text_string(&spelled);
}

Pattern pattern_compile(const char *source, int syntax, bool ignores_case) {
  Pattern pattern = {text_of(source), .ignores_case = ignores_case};
  pattern.is_plain = (syntax == PATTERN_FIXED || !strpbrk(source, ".*[^$\\(){}|+?")) &&
                     (!ignores_case || is_ascii(pattern.needle));
  if (pattern.is_plain) return pattern;
  if (syntax == PATTERN_PERL) check_perl(source);
  bool is_basic = syntax == PATTERN_BASIC || syntax == PATTERN_FIXED;
  const char *spelled = respell(source, syntax);
  int flags = REG_NEWLINE | (is_basic ? 0 : REG_EXTENDED) | (ignores_case ? REG_ICASE : 0);
  int error = regcomp(&pattern.regex, spelled, flags);
  if (error) {
    char message[100];
    regerror(error, &pattern.regex, message, sizeof message);
    die("command line, '%s': %s", source, message);
  }
  pattern.needle = find_needle(spelled, is_basic);
  if (ignores_case && !is_ascii(pattern.needle)) pattern.needle.size = 0;
  return pattern;
}

Patterns patterns_compile(const Strings *sources, int syntax, bool ignores_case) {
  Patterns patterns = {0};
  VEC_EACH (source, *sources) PUSH(patterns, pattern_compile(*source, syntax, ignores_case));
  return patterns;
}

const char *pattern_find_needle(const Pattern *pattern, Text text) {
  typedef unsigned char Block __attribute__((vector_size(16), aligned(1)));
  Text needle = pattern->needle;
  if (!needle.size) return text_string(&text);
  if (needle.size > text.size) return NULL;
  // Sixteen places at a time are ruled out by the needle's first and last bytes, in either case.
  unsigned char first = needle.data[0] | 0x20, last = needle.data[needle.size - 1] | 0x20;
  const char *at = text.data, *end = text.data + text.size - needle.size + 1;
  while (at < end) {
    unsigned places = 1;
    size_t step = end - at >= 16 ? 16 : 1;
    if (step > 1)
      places =
          __builtin_wasm_bitmask_i8x16(((*(const Block *)at | 0x20) == first) &
                                       ((*(const Block *)(at + needle.size - 1) | 0x20) == last));
    for (; places; places &= places - 1) {
      const char *place = at + __builtin_ctz(places);
      program_work(1 + (int)(needle.size >> 4));
      if (pattern->ignores_case ? !strncasecmp(place, needle.data, needle.size)
                                : !memcmp(place, needle.data, needle.size))
        return place;
    }
    at += step;
  }
  return NULL;
}

// With no `found`, the matcher has less to keep track of.
static bool run_regex(const Pattern *pattern, Text text, size_t from, regmatch_t *found) {
  // The matcher stops at a NUL, and so takes a binary text piece by piece.
  static Text copy;
  text_cut(&copy, 0);
  text_add(&copy, text.data, text.size);
  for (size_t at = from; at <= copy.size; at += strlen(copy.data + at) + 1) {
    int flags = at && copy.data[at - 1] != '\n' ? REG_NOTBOL : 0;
    if (regexec(&pattern->regex, copy.data + at, found != NULL, found, flags)) continue;
    if (found) *found = (regmatch_t){found->rm_so + (regoff_t)at, found->rm_eo + (regoff_t)at};
    return true;
  }
  return false;
}

bool pattern_find(const Pattern *pattern, Text text, size_t from, Text *match) {
  const char *place = pattern_find_needle(pattern, (Text){text.data + from, text.size - from});
  if (!place) return false;
  regmatch_t found = {place - text.data, place - text.data + (regoff_t)pattern->needle.size};
  if (!pattern->is_plain && !run_regex(pattern, text, from, match ? &found : NULL)) return false;
  if (match) *match = (Text){text.data + found.rm_so, found.rm_eo - found.rm_so};
  return true;
}

bool pattern_is_in(const Pattern *pattern, Text text) {
  return pattern_find(pattern, text, 0, NULL);
}
