// The end of a word: splitting by IFS, and keeping quoted characters from being special.
#include "lib/regex/regex.h"
#include "lib/text/glob.h"
#include "lib/text/utf8.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

// The runs of the word that is ending.
typedef struct {
  const Run *runs;
  size_t count, start;
} Pieces;

void sh_separators(Shell *sh, Separators *separators) {
  Text ifs = sh_get(sh, sh_name_ifs);
  *separators = (Separators){.text = ifs ? text_view(ifs) : STR(" \t\n")};
  for (size_t i = 0; i < separators->text.len; i++) {
    unsigned char c = (unsigned char)separators->text.data[i];
    if (c < 0x80) {
      separators->ascii[c >> 5] |= 1u << (c & 31);
    } else {
      separators->has_others = true;
    }
  }
}

size_t sh_other_separator(const Separators *separators, Str rest) {
  uint32_t code;
  for (Str set = separators->text; set.len;) {
    size_t size = utf8_decode(set, &code);
    if (str_starts(rest, str_take(set, size))) return size;
    set = str_drop(set, size);
  }
  return 0;
}

Str sh_joiner(Shell *sh) {
  Text ifs = sh_get(sh, sh_name_ifs);
  return ifs ? str_take(text_view(ifs), utf8_offset(text_view(ifs), 1)) : STR(" ");
}

unsigned sh_match_flags(const Shell *sh) {
  return (shopt_on(sh, SHOPT_extglob) ? GLOB_EXTENDED : 0) |
         (shopt_on(sh, SHOPT_nocasematch) ? GLOB_FOLD_CASE : 0);
}

static const char *read_variable(void *sh, const char *name) { return sh_get_named(sh, name); }

bool sh_counts_bytes(Shell *sh) { return locale_uses_bytes(read_variable, sh); }

unsigned sh_bytes_flag(Shell *sh, Text text) {
  return !sh_text_is_ascii(text) && sh_counts_bytes(sh) ? GLOB_BYTES : 0;
}

void sh_escape_pattern(Buf *out, Str text) {
  // These would anchor the pattern of ${x/a/b}.
  if (!out->len && text.len && is_one_of(text.data[0], "#%")) buf_byte(out, '\\');
  glob_escape(out, text);
}

static void escape_replacement(Buf *out, Str text) {
  for (size_t i = 0; i < text.len; i++) {
    if (text.data[i] == '&' || text.data[i] == '\\') buf_byte(out, '\\');
    buf_byte(out, text.data[i]);
  }
}

// Whether a regular expression stops inside [...], where a backslash is an ordinary character.
static bool ends_in_brackets(Str regex) {
  size_t first = 0; // of the members, or 0 outside
  for (size_t i = 0; i < regex.len && !work_interrupted(1); i++) {
    Str rest = str_take(str_drop(regex, i), 32);
    const char *class_end = str_starts(rest, STR("[:")) ? str_find(rest, STR(":]")) : NULL;
    if (!first) {
      if (rest.data[0] == '[') first = i + 1 + str_starts(rest, STR("[^"));
      i += rest.data[0] == '\\';
    } else if (class_end) {
      i = (size_t)(class_end + 1 - regex.data);
    } else if (rest.data[0] == ']' && i > first) {
      first = 0;
    }
  }
  return first;
}

// Appends the bytes from `from` to `to`, of which the first lies in the first of the pieces.
static void escape_quoted(Shell *sh, Pieces pieces, size_t from, size_t to, WordUse use, Buf *out) {
  for (size_t i = 0; i < pieces.count && from < to; i++) {
    size_t end = MIN(pieces.runs[i].end, to);
    if (end <= from) continue;
    Str text = {sh->letters.data + from, end - from};
    if (pieces.runs[i].kind != RUN_QUOTED ||
        (use == USE_REGEX && ends_in_brackets(buf_view(out)))) {
      buf_str(out, text);
    } else if (use == USE_REGEX) {
      regex_quote(out, text);
    } else if (use == USE_REPLACEMENT) {
      escape_replacement(out, text);
    } else {
      sh_escape_pattern(out, text);
    }
    from = end;
  }
}

typedef struct {
  Pieces pieces; // from the run where the field starts
  bool present, has_wildcard;
} Field;

// Says whether the pattern took the field's place.
static bool push_matches(Shell *sh, const Field *field, Str text) {
  Buf pattern = {.heap = sh->heap};
  size_t start = field->pieces.start;
  escape_quoted(sh, field->pieces, start, start + text.len, USE_PATTERN, &pattern);
  bool replaced = false;
  if (glob_is_pattern(buf_view(&pattern), sh_match_flags(sh))) {
    replaced = sh_expand_pathname(sh, buf_view(&pattern));
    if (!replaced && shopt_on(sh, SHOPT_failglob)) {
      sh_error(sh, "no match: %.*s", STR_ARG(text));
      sh_abort(sh);
    }
    replaced = replaced || shopt_on(sh, SHOPT_nullglob);
  }
  buf_free(&pattern);
  return replaced;
}

static void push_field(Shell *sh, const Field *field, size_t end) {
  Str text = str_drop(str_take(buf_view(&sh->letters), end), field->pieces.start);
  if (field->has_wildcard && !option_on(sh, SET_NOGLOB) && push_matches(sh, field, text)) return;
  push_value(sh, sh_text(text));
}

static bool is_wildcard(char c) { return c == '*' || c == '?' || c == '[' || c == '('; }

// How many bytes at the start are neither separators nor wildcards.
static size_t plain_length(const Separators *separators, Str text) {
  size_t len = 0;
  while (len < text.len && !is_wildcard(text.data[len]) &&
         !separator_at(separators, str_drop(text, len)))
    len++;
  return len;
}

bool sh_is_one_field(Shell *sh, Str text) {
  Separators separators;
  sh_separators(sh, &separators);
  return text.len && plain_length(&separators, text) == text.len;
}

static void split_fields(Shell *sh, Pieces word) {
  Separators separators;
  bool has_separators = false;
  bool after_space = false; // white space ended the latest field, and may be part of a separator
  Field field = {.pieces = word};
  size_t at = word.start;
  for (size_t i = 0; i < word.count; i++) {
    Run run = word.runs[i];
    if (run.kind == RUN_QUOTED) {
      field.present = true;
      at = run.end;
      continue;
    }
    if (run.kind == RUN_SPLIT && !has_separators) {
      sh_separators(sh, &separators);
      has_separators = true;
    }
    while (at < run.end) {
      Str rest = {sh->letters.data + at, run.end - at};
      size_t size = run.kind == RUN_SPLIT ? separator_at(&separators, rest) : run.kind == RUN_BREAK;
      if (size == 0) {
        field.present = true;
        field.has_wildcard |= is_wildcard(rest.data[0]);
        at += 1 + (run.kind == RUN_SPLIT ? plain_length(&separators, str_drop(rest, 1)) : 0);
        continue;
      }
      bool space = ascii_is_space(rest.data[0]);
      if (field.present || (!space && !after_space)) push_field(sh, &field, at);
      after_space = space && (field.present || after_space);
      at += size;
      field = (Field){.pieces = {word.runs + i, word.count - i, at}};
    }
  }
  if (field.present) push_field(sh, &field, at);
}

void sh_word_end(Shell *sh, WordUse use) {
  WordStart start = vec_last(&sh->words);
  Pieces word = {NULL, sh->runs.count - start.runs, start.letters};
  if (word.count) word.runs = &sh->runs.items[start.runs];
  Str text = str_drop(buf_view(&sh->letters), start.letters);
  work_spend((uint32_t)(text.len / 8));
  if (use == USE_FIELDS) {
    split_fields(sh, word);
  } else if (use == USE_STRING ||
             (use == USE_REPLACEMENT && !shopt_on(sh, SHOPT_patsub_replacement))) {
    push_value(sh, sh_text(text));
  } else {
    Buf escaped = {.heap = sh->heap};
    escape_quoted(sh, word, start.letters, sh->letters.len, use, &escaped);
    push_value(sh, sh_text_take(&escaped));
  }
  drop_words(sh, sh->words.count - 1);
}

void sh_drop_empty_run(Shell *sh) {
  WordStart start = vec_last(&sh->words);
  size_t count = sh->runs.count - start.runs;
  size_t before = count > 1 ? sh->runs.items[sh->runs.count - 2].end : start.letters;
  if (count && vec_last(&sh->runs).end == before) sh->runs.count--;
}
