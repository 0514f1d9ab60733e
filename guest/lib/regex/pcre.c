#include "lib/regex/pcre.h"

#include "lib/base/for_size.h"
#include "lib/base/packed.h"
#include "lib/base/work.h"
#include "lib/regex/charset.h"

// For the Unicode tables, which have no public interface.
#define HAVE_CONFIG_H
#define SUPPORT_UNICODE
#include "pcre2_internal.h"

enum { STEPS_BASE = 10 * 1000 * 1000, STEPS_PER_BYTE = 100, HEAP_KIB_MAX = 64 << 10 };

struct Pcre {
  Heap *heap;
  Buf source;
  unsigned flags;
  pcre2_general_context *memory;
  pcre2_match_context *context;
  pcre2_match_data *data;
  pcre2_code *code;
  pcre2_code *tolerant_code; // see must_see_whole

  // Going on through a long text must not check all the rest of it for each match.
  Str checked;
  size_t checked_from;
  RegexSpan valid; // the stretch of it that is being searched

  RegexSpan *longest; // for REGEX_LONGEST
  bool found_longest;
};

// The patched matcher calls this as it works.
int pcre2_should_stop(size_t units);
int pcre2_should_stop(size_t units) { return work_interrupted((uint32_t)units); }

// From patches/pcre2.
enum { UNICODE_TABLES = 5, PROPERTY_TABLES = 2, TABLES = UNICODE_TABLES + PROPERTY_TABLES };
extern const Str pcre2_unicode_tables[UNICODE_TABLES], pcre2_property_tables[PROPERTY_TABLES];
extern const Str pcre2_error_texts;

static Packed unicode_tables[TABLES], error_texts;

FOR_SIZE void regex_boot(void) {
  for (size_t i = 0; i < TABLES; i++) {
    Str table =
        i < UNICODE_TABLES ? pcre2_unicode_tables[i] : pcre2_property_tables[i - UNICODE_TABLES];
    packed_store(&unicode_tables[i], table.data, table.len);
  }
  packed_store(&error_texts, pcre2_error_texts.data, pcre2_error_texts.len);
}

FOR_SIZE static void restore_unicode_tables(void) {
  for (size_t i = 0; i < TABLES; i++) packed_restore(&unicode_tables[i]);
}

static const char *error_text(int code) {
  packed_restore(&error_texts);
  const char *text = pcre2_error_texts.data;
  for (; code > COMPILE_ERROR_BASE && *text; code--) text += strlen(text) + 1;
  return text;
}

bool class_has_perl(CharClass kind, uint32_t code) {
  restore_unicode_tables();
  uint32_t type = UCD_CHARTYPE(code);
  uint32_t category = UCD_CATEGORY(code);
  if (kind == CLASS_PERL_DIGIT) return type == ucp_Nd;
  if (kind == CLASS_PERL_SPACE) return category == ucp_Z || code == 0x85 || code == 0x180E;
  return category == ucp_L || category == ucp_N || type == ucp_Mn || type == ucp_Pc;
}

static void *allocate(size_t size, void *heap) { return heap_alloc(heap, size); }
static void release(void *block, void *heap) { heap_free(heap, block); }

// The size of the escape, the quoted text or else the byte that starts a pattern.
FOR_SIZE static size_t token_size(Str pattern) {
  if (str_starts(pattern, STR("\\Q"))) {
    const char *end = str_find(pattern, STR("\\E"));
    return end ? (size_t)(end - pattern.data) : pattern.len;
  }
  return MIN(pattern.len, str_starts(pattern, STR("\\c")) ? 3 : pattern.data[0] == '\\' ? 2 : 1);
}

FOR_SIZE static size_t bracket_size(Str pattern) {
  size_t at = 1 + str_starts(pattern, STR("[^"));
  for (size_t first = at; at < pattern.len && (pattern.data[at] != ']' || at == first);) {
    Str rest = str_drop(pattern, at);
    const char *end = str_starts(rest, STR("[:")) ? memchr(rest.data, ']', rest.len) : NULL;
    at += end && end[-1] == ':' ? (size_t)(end + 1 - rest.data) : token_size(rest);
  }
  return at;
}

// Outside brackets, no GNU grep takes an accented letter for \W or a wide space for \S. Version 3.8
// matches nothing beyond ASCII with them, through a fault in PCRE2, and later ones know Unicode.
FOR_SIZE static void append_for_grep(Buf *source, Str pattern) {
  for (Str part; pattern.len; pattern = str_drop(pattern, part.len)) {
    part = str_take(pattern, pattern.data[0] == '[' ? bracket_size(pattern) : token_size(pattern));
    buf_str(source, str_is(part, "\\W")   ? STR("\\P{Xwd}")
                    : str_is(part, "\\S") ? STR("\\P{Xsp}")
                                          : part);
  }
}

FOR_SIZE static void write_source(Pcre *pcre, const Str *patterns, size_t count) {
  Buf *source = &pcre->source;
  unsigned flags = pcre->flags;
  void (*append)(Buf *, Str) =
      (flags & (REGEX_GREP | REGEX_BYTES)) == REGEX_GREP ? append_for_grep : buf_str;
  if (count == 1 && !(flags & (REGEX_WORD | REGEX_WHOLE | REGEX_LONGEST))) {
    append(source, patterns[0]);
    return;
  }
  bool whole = flags & REGEX_WHOLE;
  bool word = !whole && (flags & REGEX_WORD);
  // In (?|...) each pattern numbers its groups from 1.
  buf_text(source, whole ? "^(?|" : word ? "(?<!\\w)(?|" : "(?|");
  for (size_t i = 0; i < count; i++) {
    buf_text(source, i ? "|(?:" : "(?:");
    append(source, patterns[i]);
    buf_text(source, flags & REGEX_SPACED ? "\\E\n)" : "\\E)");
  }
  buf_text(source, whole ? ")$" : word ? ")(?!\\w)" : ")");
  if (flags & REGEX_LONGEST) buf_text(source, "(?C255)");
}

FOR_SIZE static pcre2_code *compile(Pcre *pcre, uint32_t options, int *error) {
  restore_unicode_tables();
  options |= PCRE2_DUPNAMES | PCRE2_NEVER_BACKSLASH_C;
  options |= pcre->flags & REGEX_GREP ? PCRE2_DOLLAR_ENDONLY : PCRE2_UCP;
  options |= pcre->flags & REGEX_BYTES ? PCRE2_NEVER_UTF : PCRE2_UTF;
  if (pcre->flags & REGEX_IGNORE_CASE) options |= PCRE2_CASELESS;
  if (pcre->flags & REGEX_MULTILINE) options |= PCRE2_MULTILINE;
  if (pcre->flags & REGEX_DOT_ALL) options |= PCRE2_DOTALL;
  if (pcre->flags & REGEX_SPACED) options |= PCRE2_EXTENDED;
  if (pcre->flags & REGEX_LONGEST) options |= PCRE2_NO_AUTO_POSSESS | PCRE2_NO_DOTSTAR_ANCHOR;
  pcre2_compile_context *context = pcre2_compile_context_create(pcre->memory);
  Str source = buf_view(&pcre->source);
  PCRE2_SIZE offset;
  pcre2_code *code =
      pcre2_compile((PCRE2_SPTR)source.data, source.len, options, error, &offset, context);
  pcre2_compile_context_free(context);
  return code;
}

static RegexSpan span_of(const PCRE2_SIZE *offsets, size_t used, size_t group) {
  if (group >= used) return (RegexSpan){REGEX_UNSET, REGEX_UNSET};
  return (RegexSpan){offsets[2 * group], offsets[2 * group + 1]};
}

// Notes each match and rejects it, so that PCRE2 goes on to all the others.
FOR_SIZE static int keep_longest(pcre2_callout_block *block, void *context) {
  Pcre *pcre = context;
  if (block->callout_number != 255) return 0;
  size_t size = block->current_position - block->start_match;
  if (size == 0 && (pcre->flags & REGEX_NOT_EMPTY)) return 1;
  if (pcre->found_longest && size <= pcre->longest[0].end - pcre->longest[0].start) return 1;
  pcre->found_longest = true;
  pcre->longest[0] = (RegexSpan){block->start_match, block->current_position};
  for (size_t i = 1; i <= pcre_group_count(pcre); i++) {
    pcre->longest[i] = span_of(block->offset_vector, block->capture_top, i);
  }
  return 1;
}

FOR_SIZE Pcre *pcre_create(Heap *heap, const Str *patterns, size_t count, unsigned flags) {
  Pcre *pcre = HEAP_NEW(heap, Pcre);
  *pcre = (Pcre){.heap = heap, .source = {.heap = heap}, .flags = flags};
  pcre->memory = pcre2_general_context_create(allocate, release, heap);
  write_source(pcre, patterns, count);
  return pcre;
}

FOR_SIZE const char *pcre_compile(Pcre *pcre) {
  int code;
  pcre->code = compile(pcre, 0, &code);
  if (!pcre->code) return error_text(code);
  pcre->data = pcre2_match_data_create_from_pattern(pcre->code, pcre->memory);
  pcre->context = pcre2_match_context_create(pcre->memory);
  pcre2_set_heap_limit(pcre->context, HEAP_KIB_MAX);
  if (pcre->flags & REGEX_LONGEST) {
    pcre->longest = HEAP_ARRAY(pcre->heap, RegexSpan, pcre_group_count(pcre) + 1);
    pcre2_set_callout(pcre->context, keep_longest, pcre);
  }
  return NULL;
}

FOR_SIZE void pcre_destroy(Pcre *pcre) {
  if (!pcre) return;
  pcre2_match_data_free(pcre->data);
  pcre2_match_context_free(pcre->context);
  pcre2_code_free(pcre->code);
  pcre2_code_free(pcre->tolerant_code);
  pcre2_general_context_free(pcre->memory);
  buf_free(&pcre->source);
  heap_free(pcre->heap, pcre->longest);
  heap_free(pcre->heap, pcre);
}

static uint32_t number_about(const Pcre *pcre, uint32_t what) {
  uint32_t number = 0;
  pcre2_pattern_info(pcre->code, what, &number);
  return number;
}

size_t pcre_group_count(const Pcre *pcre) { return number_about(pcre, PCRE2_INFO_CAPTURECOUNT); }

FOR_SIZE const char *pcre_group_name(const Pcre *pcre, size_t group) {
  PCRE2_SPTR entry = NULL;
  pcre2_pattern_info(pcre->code, PCRE2_INFO_NAMETABLE, (void *)&entry);
  for (uint32_t left = number_about(pcre, PCRE2_INFO_NAMECOUNT); left > 0; left--) {
    if ((size_t)(entry[0] << 8 | entry[1]) == group) return (const char *)entry + 2;
    entry += number_about(pcre, PCRE2_INFO_NAMEENTRYSIZE);
  }
  return NULL;
}

void pcre_forget_text(Pcre *pcre) { pcre->checked = (Str){0}; }

// The longest stretch of valid UTF-8 that ends at or after `from`.
static RegexSpan valid_stretch(Pcre *pcre, Str text, size_t from) {
  if (pcre->flags & REGEX_BYTES) return (RegexSpan){0, text.len};
  bool goes_on =
      from > pcre->checked_from && text.data == pcre->checked.data && text.len == pcre->checked.len;
  RegexSpan *valid = &pcre->valid;
  for (; !goes_on || valid->end < from; goes_on = true) {
    valid->start = goes_on ? valid->end + 1 : 0;
    valid->end = valid->start + utf8_valid_prefix(str_drop(text, valid->start));
    work_spend((uint32_t)((valid->end - valid->start) / 64));
  }
  pcre->checked = text;
  pcre->checked_from = from;
  return *valid;
}

// Such patterns cannot be matched one valid stretch at a time, so PCRE2 checks the text each time.
FOR_SIZE static bool must_see_whole(const Pcre *pcre) {
  Str source = buf_view(&pcre->source);
  for (size_t i = 0; i + 1 < source.len; i++) {
    if (source.data[i] == '\\' && source.data[++i] && strchr("AZzG", source.data[i])) return true;
  }
  return pcre->flags & REGEX_LONGEST;
}

static int run(Pcre *pcre, const pcre2_code *code, Str text, size_t from, uint32_t options) {
  if (pcre->flags & REGEX_NOT_EMPTY) options |= PCRE2_NOTEMPTY;
  return pcre2_match(code, (PCRE2_SPTR)text.data, text.len, from, options, pcre->data,
                     pcre->context);
}

// Gives PCRE2's result, whose offsets count from `base`.
static int run_on_stretches(Pcre *pcre, Str text, size_t from, size_t *base) {
  RegexSpan valid = valid_stretch(pcre, text, from);
  if (valid.end - valid.start < text.len && must_see_whole(pcre)) {
    int error;
    if (!pcre->tolerant_code) pcre->tolerant_code = compile(pcre, PCRE2_MATCH_INVALID_UTF, &error);
    work_spend((uint32_t)((text.len - from) / 16));
    return run(pcre, pcre->tolerant_code, text, from, 0);
  }
  for (;; valid = valid_stretch(pcre, text, from)) {
    bool in_utf8 = !(pcre->flags & REGEX_BYTES);
    while (in_utf8 && from < valid.end && (text.data[from] & 0xC0) == 0x80) from++;
    uint32_t options = PCRE2_NO_UTF_CHECK | (valid.start > 0 ? PCRE2_NOTBOL : 0) |
                       (valid.end < text.len ? PCRE2_NOTEOL : 0);
    *base = valid.start;
    int found = run(pcre, pcre->code, regex_text(text, valid), from - valid.start, options);
    if (found != PCRE2_ERROR_NOMATCH || valid.end == text.len) return found;
    if (work_interrupted(10)) return PCRE2_ERROR_MATCHLIMIT;
    from = valid.end + 1;
  }
}

FOR_SIZE static const char *failure_text(int code) {
  switch (code) {
  case PCRE2_ERROR_MATCHLIMIT: return "exceeded PCRE's backtracking limit";
  case PCRE2_ERROR_DEPTHLIMIT: return "exceeded PCRE's nested backtracking limit";
  case PCRE2_ERROR_HEAPLIMIT: return "exceeded PCRE's heap limit of 64 MiB";
  case PCRE2_ERROR_RECURSELOOP: return "PCRE detected a recursion loop";
  default: return "PCRE could not match this pattern";
  }
}

RegexResult pcre_search(Pcre *pcre, Str text, size_t from, RegexSpan *spans, size_t count,
                        const char **failure) {
  const char *problem = pcre->code ? NULL : pcre_compile(pcre);
  if (problem) {
    *failure = problem;
    return REGEX_FAILED;
  }
  uint64_t steps = STEPS_BASE + (uint64_t)STEPS_PER_BYTE * text.len;
  pcre2_set_match_limit(pcre->context, (uint32_t)MIN(steps, UINT32_MAX));
  pcre->found_longest = false;
  size_t base = 0;
  int found = run_on_stretches(pcre, text, from, &base);
  if (found < 0 && found != PCRE2_ERROR_NOMATCH) {
    *failure = failure_text(found);
    return REGEX_FAILED;
  }
  if (found < 0 && !pcre->found_longest) return REGEX_NO_MATCH;
  const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pcre->data);
  for (size_t i = 0; i < count; i++) {
    bool kept = found < 0 && i <= pcre_group_count(pcre);
    spans[i] = kept ? pcre->longest[i] : span_of(offsets, (size_t)MAX(found, 0), i);
    if (spans[i].start != REGEX_UNSET)
      spans[i] = (RegexSpan){base + spans[i].start, base + spans[i].end};
  }
  return REGEX_MATCH;
}
