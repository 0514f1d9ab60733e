// Builtins that match regular expressions. Those that give several results give them in an array,
// which prelude.c takes apart.
#include "commands/jq/builtins.h"

#include "lib/regex/regex.h"
#include "lib/text/utf8.h"

enum { REGEX_CACHE_MAX = 256 };

typedef enum { FIND_TEST, FIND_MATCH, FIND_CAPTURE, FIND_SCAN, FIND_GAPS, FIND_CUT } Find;

typedef struct {
  Jq *jq;
  Regex *regex;
  Str subject;
  bool is_global;
  size_t group_count;
  RegexSpan *spans;
  size_t from; // where the next search starts
  // How many characters come before the byte `counted`.
  size_t counted, characters;
} Search;

static bool parse_flags(Search *search, Value letters, unsigned *flags) {
  if (letters == JQ_NULL) return true;
  if (!is_string(letters)) {
    jq_fail(search->jq, "%d is not a string", letters);
    return false;
  }
  work_spend(as_string(letters)->len / 8);
  for (uint32_t i = 0; i < as_string(letters)->len; i++) {
    switch (as_string(letters)->data[i]) {
    case 'g': search->is_global = true; break;
    case 'i': *flags |= REGEX_IGNORE_CASE; break;
    case 'x': *flags |= REGEX_SPACED; break;
    case 'n': *flags |= REGEX_NOT_EMPTY; break;
    case 'l': *flags |= REGEX_LONGEST; break;
    case 'm':
    case 'p': *flags |= REGEX_DOT_ALL; break;
    case 's': break; // `^` and `$` match only at the ends anyway
    default: jq_fail(search->jq, "%r is not a valid modifier string", letters); return false;
    }
  }
  return true;
}

static bool starts_class_escape(Str s) {
  return s.len >= 2 && s.data[0] == '\\' && s.data[1] && strchr("wWdDsS", s.data[1]);
}

// jq's engine reads the `-` in [\w-.] and the `{` in a{,2} as themselves, and PCRE2 does not.
static void translate(Buf *out, Str pattern) {
  bool after_class = false, is_quoted = false;
  while (pattern.len > 0) {
    if (!is_quoted && ((after_class && pattern.data[0] == '-') || str_starts(pattern, STR("{,"))))
      buf_byte(out, '\\');
    Str piece = str_take(pattern, pattern.data[0] == '\\' ? 2 : 1);
    after_class = starts_class_escape(piece);
    is_quoted = is_quoted ? !str_is(piece, "\\E") : str_is(piece, "\\Q");
    buf_str(out, piece);
    pattern = str_drop(pattern, piece.len);
  }
}

static const char *in_jq_words(const char *problem) {
  static const char *const words[][2] = {
      {"missing closing parenthesis", "end pattern with unmatched parenthesis"},
      {"unmatched closing parenthesis", "unmatched close parenthesis"},
      {"missing terminating ] for character class", "premature end of char-class"},
      {"quantifier does not follow a repeatable item",
       "target of repeat operator is not specified"},
  };
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (strcmp(problem, words[i][0]) == 0) return words[i][1];
  return problem;
}

static Regex *cached_regex(Jq *jq, Str pattern, unsigned flags) {
  Buf *key = jq_text_begin(jq);
  buf_byte(key, (char)flags);
  buf_str(key, pattern);
  work_spend((uint32_t)(pattern.len / 16));
  Regex *regex = map_get(&jq->regexes, buf_view(key));
  if (regex) return regex;
  if (jq->regexes.count == REGEX_CACHE_MAX) {
    MAP_EACH (entry, &jq->regexes) regex_free(entry->value);
    map_free(jq->heap, &jq->regexes);
    jq->regexes = (Map){0};
  }
  const char *problem;
  Buf translated = {.heap = jq->heap};
  translate(&translated, pattern);
  regex = regex_compile(jq->heap, buf_view(&translated), REGEX_PERL, flags, &problem);
  buf_free(&translated);
  if (regex)
    map_put(jq->heap, &jq->regexes, buf_view(key))->value = regex;
  else
    jq_fail(jq, "Regex failure: %s", in_jq_words(problem));
  return regex;
}

// A lone argument may be [pattern, flags].
static bool start_search(Search *search, const NativeCall *call) {
  Jq *jq = call->jq;
  bool is_lone = call->native->arity == 1;
  Value pattern = call->args[0], letters = is_lone ? JQ_NULL : call->args[1];
  unsigned flags = 0;
  if (is_lone && is_array(pattern) && jq_count(pattern) > 0) {
    if (jq_count(pattern) > 1) letters = jq_items(pattern)[1];
    pattern = jq_items(pattern)[0];
  } else if (is_lone && !is_string(pattern)) {
    jq_fail(jq, "%t not a string or array", pattern);
    return false;
  }
  if (!is_string(call->input))
    jq_fail(jq, "%d cannot be matched, as it is not a string", call->input);
  else if (!is_string(pattern))
    jq_fail(jq, "%d is not a string", pattern);
  else if (parse_flags(search, letters, &flags))
    search->regex = cached_regex(jq, as_str(pattern), flags);
  if (search->regex) search->subject = as_str(call->input);
  return search->regex != NULL;
}

static bool is_match(const Search *search, RegexResult result) {
  if (result == REGEX_FAILED)
    jq_fail(search->jq, "Regex failure: %s", regex_failure(search->regex));
  return result == REGEX_MATCH;
}

static bool next_match(Search *search) {
  Str subject = search->subject;
  if (search->from > subject.len || work_interrupted(8)) return false;
  RegexResult result =
      regex_search(search->regex, subject, search->from, search->spans, search->group_count + 1);
  if (!is_match(search, result)) return false;
  search->from =
      search->is_global ? regex_resume_at(search->regex, subject, search->spans[0]) : SIZE_MAX;
  return true;
}

static Value group_text(const Search *search, size_t group) {
  RegexSpan span = search->spans[group];
  if (span.start == REGEX_UNSET) return JQ_NULL;
  return jq_string_repaired(search->jq->heap, regex_text(search->subject, span));
}

static Value character_offset(Search *search, size_t offset) {
  size_t low = MIN(offset, search->counted), high = MAX(offset, search->counted);
  size_t between = utf8_length((Str){search->subject.data + low, high - low});
  search->characters = offset == high ? search->characters + between : search->characters - between;
  search->counted = offset;
  return jq_number((double)search->characters);
}

// Takes `last`: the captures of a match, or the name of a group.
static Value describe_span(Search *search, size_t group, Value last) {
  RegexSpan span = search->spans[group];
  Value offset = span.start == REGEX_UNSET ? jq_number(-1) : character_offset(search, span.start);
  Value length = jq_number((double)utf8_length(regex_text(search->subject, span)));
  Value text = group_text(search, group);
  if (group > 0 && span.start == span.end)
    return jq_record(search->jq, RECORD_EMPTY_GROUP, (Value[]){offset, text, length, last});
  return jq_record(search->jq, group > 0 ? RECORD_GROUP : RECORD_MATCH,
                   (Value[]){offset, length, text, last});
}

static Value describe_match(Search *search) {
  Heap *heap = search->jq->heap;
  Value groups = jq_array(heap, search->group_count);
  for (size_t group = 1; group <= search->group_count; group++) {
    const char *name = regex_group_name(search->regex, group);
    Value label = name ? jq_string_repaired(heap, str_from(name)) : JQ_NULL;
    jq_array_push(heap, &groups, describe_span(search, group, label));
  }
  return describe_span(search, 0, groups);
}

static Value named_groups(const Search *search) {
  Value object = jq_object(search->jq->heap);
  for (size_t group = 1; group <= search->group_count; group++) {
    const char *name = regex_group_name(search->regex, group);
    if (name) jq_object_put(search->jq->heap, &object, name, group_text(search, group));
  }
  return object;
}

static Value scanned_text(const Search *search) {
  if (search->group_count == 0) return group_text(search, 0);
  Value texts = jq_array(search->jq->heap, search->group_count);
  for (size_t group = 1; group <= search->group_count; group++)
    jq_array_push(search->jq->heap, &texts, group_text(search, group));
  return texts;
}

static void add_gap(const Search *search, Value *gaps, size_t start, size_t end) {
  Str gap = regex_text(search->subject, (RegexSpan){MIN(start, end), end});
  jq_array_push(search->jq->heap, gaps, jq_string_repaired(search->jq->heap, gap));
}

// FIND_GAPS gives the text around the matches, and FIND_CUT gives [gaps, captures].
static Value find(NativeCall *call) {
  Heap *heap = call->jq->heap;
  Find what = (Find)call->native->variant;
  Search search = {.jq = call->jq};
  if (!start_search(&search, call)) return JQ_NONE;
  if (what == FIND_TEST)
    return jq_bool(is_match(&search, regex_test(search.regex, search.subject)));
  search.group_count = what == FIND_GAPS ? 0 : regex_group_count(search.regex);
  search.spans = heap_alloc(heap, size_mul(search.group_count + 1, sizeof(RegexSpan)));
  Value found = jq_array(heap, 1), gaps = what >= FIND_GAPS ? jq_array(heap, 2) : JQ_NULL;
  size_t gap_start = 0;
  while (next_match(&search)) {
    if (what == FIND_MATCH) jq_array_push(heap, &found, describe_match(&search));
    if (what == FIND_SCAN) jq_array_push(heap, &found, scanned_text(&search));
    if (what == FIND_CAPTURE || what == FIND_CUT)
      jq_array_push(heap, &found, named_groups(&search));
    if (gaps != JQ_NULL) add_gap(&search, &gaps, gap_start, search.spans[0].start);
    gap_start = search.spans[0].end;
  }
  heap_free(heap, search.spans);
  if (gaps == JQ_NULL) return found;
  add_gap(&search, &gaps, gap_start, search.subject.len);
  if (what == FIND_CUT) return jq_pair(heap, gaps, found);
  jq_release(heap, found);
  return gaps;
}

static void extend(Jq *jq, Value *text, Value part) {
  if (jq_failed(jq)) return;
  Value longer = jq_binary(jq, BINARY_ADD, jq_move(text), part);
  if (longer != JQ_NONE) *text = longer;
}

static bool can_splice(Value gaps, Value choices) {
  bool fits = is_array(gaps) && is_array(choices) && jq_count(gaps) == jq_count(choices) + 1;
  for (uint32_t i = 0; fits && i < jq_count(choices); i++) fits = is_array(jq_items(choices)[i]);
  return fits;
}

// The texts that `sub` gives: the nth has each match's nth replacement between the gaps.
static Value splice(NativeCall *call) {
  Jq *jq = call->jq;
  Value gaps = call->args[0], choices = call->args[1];
  if (!can_splice(gaps, choices)) return jq_fail(jq, "_splice needs gaps and replacements");
  Value texts = jq_array(jq->heap, 1);
  for (uint32_t match = 0; match < jq_count(choices); match++) {
    const Array *replacements = as_array(jq_items(choices)[match]);
    for (uint32_t i = 0; i < replacements->count && !work_interrupted(2); i++) {
      if (i == jq_count(texts)) jq_array_push(jq->heap, &texts, JQ_NULL);
      Value piece = jq_retain(jq_items(gaps)[match]);
      extend(jq, &piece, replacements->items[i]);
      extend(jq, &jq_items(texts)[i], piece);
      jq_release(jq->heap, piece);
    }
  }
  for (uint32_t i = 0; i < jq_count(texts); i++)
    extend(jq, &jq_items(texts)[i], jq_items(gaps)[jq_count(choices)]);
  if (jq_count(texts) == 0) jq_array_push(jq->heap, &texts, jq_move(&call->input));
  return texts;
}

const Native jq_regex_natives[] = {
    NATIVE_VARIANT("test", 1, find, FIND_TEST),
    NATIVE_VARIANT("test", 2, find, FIND_TEST),
    NATIVE_VARIANT("_match", 1, find, FIND_MATCH),
    NATIVE_VARIANT("_match", 2, find, FIND_MATCH),
    NATIVE_VARIANT("_capture", 1, find, FIND_CAPTURE),
    NATIVE_VARIANT("_capture", 2, find, FIND_CAPTURE),
    NATIVE_VARIANT("_scan", 2, find, FIND_SCAN),
    NATIVE_VARIANT("_gaps", 2, find, FIND_GAPS),
    NATIVE_VARIANT("_cut", 2, find, FIND_CUT),
    NATIVE("_splice", 2, splice),
    {.name = ""},
};
