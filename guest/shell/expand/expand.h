// Expansion at run time. A word is built as bytes, in runs that record how each was quoted, and
// is then split, matched against files, or turned into one string.
#pragma once

#include "shell/state.h"
#include "shell/syntax/parser.h"

// For what must be evaluated inside an instruction, on the C stack.
enum { EVALUATION_DEPTH_MAX = 128 };

// IFS, prepared for splitting.
typedef struct {
  Str text;
  uint32_t ascii[4];
  bool has_others;
} Separators;

void sh_separators(Shell *sh, Separators *separators);
size_t sh_other_separator(const Separators *separators, Str rest);
// The size of the separator at the start of `rest`, which is not empty, or 0.
static inline size_t separator_at(const Separators *separators, Str rest) {
  unsigned char c = (unsigned char)rest.data[0];
  if (c < 0x80) return separators->ascii[c >> 5] >> (c & 31) & 1;
  return separators->has_others ? sh_other_separator(separators, rest) : 0;
}
// What joins "$*".
Str sh_joiner(Shell *sh);

static inline void word_begin(Shell *sh) {
  vec_push(sh->heap, &sh->words, (WordStart){sh->letters.len, sh->runs.count});
}
// Marks what was appended to `letters` since the last run.
static inline void word_end_run(Shell *sh, RunKind kind) {
  vec_push(sh->heap, &sh->runs, (Run){(uint32_t)sh->letters.len, kind});
}
static inline void word_add(Shell *sh, Str text, RunKind kind) {
  buf_str(&sh->letters, text);
  word_end_run(sh, kind);
}
static inline void drop_words(Shell *sh, size_t height) {
  if (sh->words.count <= height) return;
  sh->letters.len = sh->words.items[height].letters;
  sh->runs.count = sh->words.items[height].runs;
  sh->words.count = height;
}
void sh_word_end(Shell *sh, WordUse use);
void sh_drop_empty_run(Shell *sh);
// Whether the text would be one field, as it stands, without quotes.
bool sh_is_one_field(Shell *sh, Str text);
// Appends a pattern that matches just `text`.
void sh_escape_pattern(Buf *out, Str text);
void sh_expand_tilde(Shell *sh, Text user);
// How much of the path a ~ could stand for, or 0.
size_t sh_home_length(Shell *sh, Str path);
// Pushes the paths that match, and says whether there were any.
bool sh_expand_pathname(Shell *sh, Str pattern);
// The flags for matching a pattern against a string.
unsigned sh_match_flags(const Shell *sh);
// Whether the locale makes each byte a character.
bool sh_counts_bytes(Shell *sh);
// GLOB_BYTES if that is so, and matters for the text.
unsigned sh_bytes_flag(Shell *sh, Text text);

// Says whether the operand of ${x-...} or its like is needed.
bool sh_expand_param(Shell *sh, const Param *param, unsigned context);
void sh_param_missing(Shell *sh, const Param *param, unsigned context);
void sh_push_variable(Shell *sh, const Param *param, WordUse use);
void sh_push_fields(Shell *sh, const Param *param);
// The error of `set -u`. Returns false.
bool sh_unbound(Shell *sh, const char *name);

// These expand text that turns up while an instruction runs. A $(...) in it is run in place, so it
// cannot wait for a tool or a timer. After an error they set `divert`, and give "" or no items.
Text sh_expand_now(Shell *sh, Str source, ReadMode mode);
Text sh_expand_subscript(Shell *sh, Str source);
// `source` is "(...)". The caller releases the items and the list.
bool sh_expand_items_now(Shell *sh, Str source, bool associative, Texts *items);
// Backslash escapes and then expansions, as in PS4.
Text sh_expand_prompt(Shell *sh, Str prompt);

// The operators that change one value.
Text sh_edit_value(Shell *sh, const Param *param, Text value, Text first, Text second);
