// Regular expressions over UTF-8. POSIX patterns match leftmost-longest, in linear time unless they
// hold back-references. Matching spends work; after work_interrupted it gives REGEX_FAILED.
#pragma once

#include "lib/base/buf.h"

typedef struct Regex Regex;

typedef enum {
  REGEX_BASIC,    // GNU's, with \+ \? \| \w \s \b \< \> \` \' and back-references
  REGEX_EXTENDED, // the same for `grep -E` and [[ =~ ]]
  REGEX_AWK,      // gawk's: \n \t \/ \" \101 \x41 are understood, in brackets too, and \y is \b
  REGEX_FIXED,
  REGEX_PERL // also jq's; \w, \d and \b know Unicode
} RegexSyntax;

enum {
  REGEX_IGNORE_CASE = 1,
  REGEX_MULTILINE = 2,   // ^ and $ also match beside a newline
  REGEX_DOT_ALL = 4,     // Perl: . matches a newline, as it does in POSIX without REGEX_MULTILINE
  REGEX_SPACED = 8,      // Perl: white space and # comments are ignored
  REGEX_NOT_EMPTY = 16,  // Perl: an empty match does not count
  REGEX_LONGEST = 32,    // Perl: the longest match anywhere, not the first
  REGEX_WORD = 64,       // no word character may touch the match: `grep -w`
  REGEX_WHOLE = 128,     // as if between ^ and $: `grep -x`
  REGEX_LINES = 256,     // for regex_find_line
  REGEX_NUL_LINES = 512, // with REGEX_LINES or REGEX_MULTILINE: lines end in NUL instead
  // A stray * or { is allowed, [:alpha:] alone is an error, and Perl's classes are ASCII.
  REGEX_GREP = 1024,
  REGEX_SED = 2048,   // a stray ) is an error, as is [:alpha:] alone
  REGEX_BYTES = 4096, // each byte is a character: see env_uses_bytes
  REGEX_NO_END = 8192 // POSIX: $ never matches
};

// Compare with these by name: a failure must be reported, never taken for either of the others.
typedef enum { REGEX_NO_MATCH, REGEX_MATCH, REGEX_FAILED } RegexResult;

// Offsets in bytes from the start of the subject. Both are REGEX_UNSET for a group that took no
// part in the match.
typedef struct {
  size_t start, end;
} RegexSpan;
#define REGEX_UNSET SIZE_MAX

// Everything, now and while matching, comes from `heap`, so regex_free is optional. On failure it
// returns NULL and sets `error` to a constant text in GNU's or PCRE2's words.
Regex *regex_compile(Heap *heap, Str pattern, RegexSyntax syntax, unsigned flags,
                     const char **error);
// Matches what any of the patterns does. Groups are of no use in it.
Regex *regex_compile_any(Heap *heap, const Str *patterns, size_t count, RegexSyntax syntax,
                         unsigned flags, const char **error);
// Whether GNU grep would give them to its matcher of plain texts, whose -w differs in small ways.
bool regex_are_texts_to_grep(const Str *patterns, size_t count, RegexSyntax syntax, unsigned flags);
// Accepts NULL.
void regex_free(Regex *regex);

// Without the whole match, which is group 0.
size_t regex_group_count(const Regex *regex);
// NULL if the group has no name.
const char *regex_group_name(const Regex *regex, size_t group);

// False unless it is sure that a match holds only word characters.
bool regex_stays_within_words(const Regex *regex);
// Whether it has \b, \< or their kin.
bool regex_looks_at_words(const Regex *regex);

// The quickest: only whether it matches anywhere.
RegexResult regex_test(Regex *regex, Str subject);
// The first match that starts at or after `from`. What lies before `from` still counts for ^ and
// \b. Fills `count` spans, 1 or more; asking only for group 0 is much quicker.
RegexResult regex_search(Regex *regex, Str subject, size_t from, RegexSpan *spans, size_t count);
// Matches that were found ahead of the one asked for. Start one with regex_batch_begin.
enum { REGEX_BATCH_SIZE = 96 };
typedef struct {
  size_t next, count;
  bool is_last;                    // the subject has no others
  size_t bounds[REGEX_BATCH_SIZE]; // starts and ends, in turn
} RegexBatch;

static inline void regex_batch_begin(RegexBatch *batch) {
  batch->next = batch->count = batch->is_last = 0;
}
RegexResult regex_search_ahead(Regex *regex, RegexBatch *batch, Str subject, size_t from,
                               RegexSpan *spans, size_t count);
// As regex_search, for a loop that goes on from the end of each match. It is much quicker for a
// pattern such as `,` or `[0-9]+`.
static inline __attribute__((always_inline)) RegexResult regex_search_next(
    Regex *regex, RegexBatch *batch, Str subject, size_t from, RegexSpan *spans, size_t count) {
  if (batch->next == batch->count)
    return batch->is_last ? REGEX_NO_MATCH
                          : regex_search_ahead(regex, batch, subject, from, spans, count);
  spans[0] = (RegexSpan){batch->bounds[batch->next], batch->bounds[batch->next + 1]};
  batch->next += 2;
  return REGEX_MATCH;
}

// With REGEX_LINES: the first of `lines` that holds a match, without its delimiter. Fills
// `count` spans, which may be none, as regex_search does for that line.
RegexResult regex_find_line(Regex *regex, Str lines, Str *line, RegexSpan *spans, size_t count);
// With REGEX_LINES: whether searching many lines as one subject finds the same matches.
bool regex_ignores_lines(const Regex *regex);

// With REGEX_LINES: a way to search many lines at once.
typedef struct RegexStreams RegexStreams;
typedef struct {
  const RegexSpan *spans; // until the next search
  size_t count, line_count;
  size_t searched; // the size of the lines that were searched, with their delimiters
} RegexFound;
// NULL unless that way is the quicker for this pattern and these lines. It belongs to `regex`.
RegexStreams *regex_streams_for(Regex *regex, Str lines, bool wants_matches);
// Finds the matching lines, or else the matches, among some of the first of `lines`. It searches
// none if they are too short, or the first is too long. False if it failed.
bool regex_find_all(RegexStreams *streams, Str lines, bool wants_matches, RegexFound *found);

size_t regex_skip_character(const Regex *regex, Str subject, size_t at);
// Where to search from after `match`: its end, or if it is empty, one character further.
static inline size_t regex_resume_at(const Regex *regex, Str subject, RegexSpan match) {
  return match.end > match.start ? match.end : regex_skip_character(regex, subject, match.end);
}
// Why the latest result was REGEX_FAILED.
const char *regex_failure(const Regex *regex);

// Empty for a group that is unset.
static inline Str regex_text(Str subject, RegexSpan span) {
  if (span.start == REGEX_UNSET) return STR("");
  return (Str){subject.data + span.start, span.end - span.start};
}

// Appends `text` so that it stands for itself in REGEX_EXTENDED, REGEX_AWK and REGEX_PERL.
void regex_quote(Buf *out, Str text);

void regex_boot(void);
