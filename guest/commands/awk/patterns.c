// Regular expressions: matching, sub, gsub, gensub and match.
#include "commands/awk/awk.h"
#include "lib/text/utf8.h"

enum { CACHED_REGEXES_MAX = 1024, GENSUB_GROUPS = 10 };

unsigned awk_regex_flags(const Awk *awk, bool ignore_case) {
  return (ignore_case ? REGEX_IGNORE_CASE : 0) | (awk->bytes ? REGEX_BYTES : 0);
}

Value awk_regex_value(Awk *awk, Str text, Regex *compiled) {
  Value value = awk_text_value(awk->heap, TAG_REGEX, text);
  as_string(value)->pattern = (uint32_t)awk->program.patterns.count;
  vec_push(awk->heap, &awk->program.patterns, (AwkPattern){{compiled, NULL}});
  return value;
}

Regex *awk_compile_regex(Awk *awk, Str pattern, bool ignore_case) {
  const char *error;
  Regex *regex =
      regex_compile(awk->heap, pattern, REGEX_AWK, awk_regex_flags(awk, ignore_case), &error);
  if (!regex) awk_fail(awk, "invalid regexp: %s: /%.*s/", error, STR_ARG(pattern));
  return regex;
}

Regex *awk_regex(Awk *awk, Value *pattern) {
  Str text = to_text(awk, pattern);
  if (tag_of(*pattern) == TAG_REGEX) {
    AwkPattern *constant = &awk->program.patterns.items[as_string(*pattern)->pattern];
    Regex **regex = &constant->compiled[awk->ignore_case];
    if (!*regex) *regex = awk_compile_regex(awk, text, awk->ignore_case);
    return *regex;
  }
  Map *cache = &awk->regexes[awk->ignore_case];
  if (UNLIKELY(text.len > 256)) work_spend(text.len / 16);
  Regex *regex = map_get(cache, text);
  if (regex) return regex;
  if (cache->count >= CACHED_REGEXES_MAX) {
    MAP_EACH (entry, cache) regex_free(entry->value);
    map_free(awk->heap, cache);
    *cache = (Map){0};
  }
  regex = awk_compile_regex(awk, text, awk->ignore_case);
  if (regex) map_put(awk->heap, cache, text)->value = regex;
  return regex;
}

__attribute__((always_inline)) static inline bool has_matched(Awk *awk, const Regex *regex,
                                                              RegexResult result) {
  if (UNLIKELY(result == REGEX_FAILED)) awk_fail(awk, "%s", regex_failure(regex));
  return result == REGEX_MATCH;
}

bool awk_matches(Awk *awk, Value *pattern, Str subject) {
  Regex *regex = awk_regex(awk, pattern);
  return regex && has_matched(awk, regex, regex_test(regex, subject));
}

bool awk_search(Awk *awk, Regex *regex, Str subject, size_t from, RegexSpan *spans, size_t count) {
  return regex && has_matched(awk, regex, regex_search(regex, subject, from, spans, count));
}

bool awk_search_filled(Awk *awk, Regex *regex, Str subject, size_t from, RegexSpan *span) {
  for (; awk_search(awk, regex, subject, from, span, 1);
       from = awk_after_character(awk, subject, span->end))
    if (span->end > span->start) return true;
  return false;
}

// In sub and gsub, \& is &, \\& is a backslash and the match, and other backslashes stay.
static void expand_plain(Buf *out, Str replacement, Str matched) {
  for (size_t at = 0; at < replacement.len; at++) {
    Str rest = str_drop(replacement, at);
    if (rest.data[0] == '&') {
      buf_str(out, matched);
    } else if (rest.data[0] != '\\') {
      buf_byte(out, rest.data[0]);
    } else if (str_starts(rest, STR("\\\\\\&")) || str_starts(rest, STR("\\\\\\\\"))) {
      buf_str(out, (Str){rest.data + 2, 2});
      at += 3;
    } else {
      at += str_starts(rest, STR("\\\\&")) || str_starts(rest, STR("\\&"));
      buf_byte(out, replacement.data[at]);
    }
  }
}

static void expand_groups(Buf *out, Str replacement, Str subject, const RegexSpan *spans,
                          size_t count) {
  for (size_t at = 0; at < replacement.len; at++) {
    bool escaped = replacement.data[at] == '\\' && at + 1 < replacement.len;
    char byte = replacement.data[at += escaped];
    if (escaped ? !ascii_is_digit(byte) : byte != '&')
      buf_byte(out, byte);
    else if (!escaped)
      buf_str(out, regex_text(subject, spans[0]));
    else if ((size_t)(byte - '0') < count)
      buf_str(out, regex_text(subject, spans[byte - '0']));
  }
}

// Replaces match number `which`, or all for 0, into `awk->scratch`. `groups` is 0 outside gensub.
static size_t replace(Awk *awk, Regex *regex, Str subject, Str replacement, size_t which,
                      size_t groups) {
  Buf *out = &awk->scratch;
  out->len = 0;
  RegexSpan spans[GENSUB_GROUPS];
  size_t seen = 0, copied = 0, previous_end = SIZE_MAX;
  bool is_literal = !memchr(replacement.data, '&', replacement.len) &&
                    !memchr(replacement.data, '\\', replacement.len);
  RegexBatch batch;
  regex_batch_begin(&batch);
  for (size_t from = 0, wanted = MAX(groups, 1); regex;) {
    RegexResult result = which ? regex_search(regex, subject, from, spans, wanted)
                               : regex_search_next(regex, &batch, subject, from, spans, wanted);
    if (!has_matched(awk, regex, result)) break;
    bool is_empty = spans[0].start == spans[0].end;
    from = is_empty ? awk_after_character(awk, subject, spans[0].end) : spans[0].end;
    if (is_empty && spans[0].start == previous_end && !which) continue;
    previous_end = spans[0].end;
    if (++seen < which) continue;
    buf_str(out, (Str){subject.data + copied, spans[0].start - copied});
    if (is_literal)
      buf_str(out, replacement);
    else if (groups)
      expand_groups(out, replacement, subject, spans, groups);
    else
      expand_plain(out, replacement, regex_text(subject, spans[0]));
    copied = spans[0].end;
    if (which || work_interrupted(replacement.len / 4 + 1)) break;
  }
  if (seen < MAX(which, 1)) return 0;
  buf_str(out, str_drop(subject, copied));
  return seen;
}

size_t awk_substitute(Awk *awk, Value *arguments, Value *target, bool global) {
  Value old = retain(*target);
  Str subject = to_text(awk, &old), replacement = to_text(awk, &arguments[1]);
  size_t count = replace(awk, awk_regex(awk, &arguments[0]), subject, replacement, !global, 0);
  if (count && !awk->failed) {
    Str text = buf_view(&awk->scratch);
    store(awk->heap, target,
          tag_of(old) == TAG_REGEX ? awk_regex_value(awk, text, NULL)
                                   : awk_text_value(awk->heap, TAG_STRING, text));
  }
  release(awk->heap, old);
  return count;
}

static size_t occurrence_of(Awk *awk, Value *how) {
  if (is_text(*how) && (as_text(*how).data[0] | 32) == 'g') return 0;
  double which = to_number(*how);
  if (which >= 1) return (size_t)MIN(which, INT32_MAX);
  awk_warn(awk, "gensub: third argument `%s' treated as 1", to_text(awk, how).data);
  return 1;
}

Value awk_gensub(Awk *awk, Value *arguments, size_t count) {
  Str subject = count > 3 ? to_text(awk, &arguments[3]) : awk_record_text(awk);
  Str replacement = to_text(awk, &arguments[1]);
  size_t which = occurrence_of(awk, &arguments[2]), groups = 1;
  Regex *regex = awk_regex(awk, &arguments[0]);
  if (regex && strchr(replacement.data, '\\'))
    groups = MIN(regex_group_count(regex) + 1, GENSUB_GROUPS);
  if (replace(awk, regex, subject, replacement, which, groups)) subject = buf_view(&awk->scratch);
  return awk_text_value(awk->heap, TAG_STRING, subject);
}

// Sets array[group, "start"] and array[group, "length"]. The keys are kept while SUBSEP stays.
static void describe_group(Awk *awk, AwkArray *array, size_t group, size_t start, size_t length) {
  Heap *heap = awk->heap;
  if (awk->group_keys_subsep != awk->globals[VAR_SUBSEP]) {
    store(heap, &awk->group_keys_subsep, retain(awk->globals[VAR_SUBSEP]));
    while (awk->group_keys.count > 0) release(heap, vec_pop(&awk->group_keys));
  }
  for (size_t next; (next = awk->group_keys.count) < 2 * group + 2;) {
    Buf *key = &awk->scratch;
    key->len = 0;
    buf_int(key, (int64_t)(next / 2));
    awk_write_value(awk, key, awk->globals[VAR_SUBSEP], VAR_CONVFMT);
    buf_text(key, next % 2 ? "length" : "start");
    vec_push(heap, &awk->group_keys, awk_text_value(heap, TAG_STRING, buf_view(key)));
  }
  *awk_array_put(heap, array, awk->group_keys.items[2 * group]) = from_number((double)start);
  *awk_array_put(heap, array, awk->group_keys.items[2 * group + 1]) = from_number((double)length);
}

Value awk_match(Awk *awk, Value *arguments, size_t count) {
  Str subject = to_text(awk, &arguments[0]);
  Regex *regex = awk_regex(awk, &arguments[1]);
  AwkArray *array = count > 2 ? as_array(arguments[2]) : NULL;
  size_t groups = array && regex ? regex_group_count(regex) + 1 : 1;
  RegexSpan *spans = HEAP_ARRAY(awk->heap, RegexSpan, groups);
  if (!awk_search(awk, regex, subject, 0, spans, groups)) groups = 0;
  if (array) awk_array_clear(awk->heap, array);
  bool is_plain = groups > 0 && utf8_ascii_prefix(str_take(subject, spans[0].end)) == spans[0].end;
  double whole_start = 0, whole_length = -1;
  for (size_t group = 0; group < groups; group++) {
    if (spans[group].start == REGEX_UNSET) continue;
    Str text = regex_text(subject, spans[group]);
    size_t start = spans[group].start + 1, length = text.len;
    if (!is_plain) {
      start = awk_character_count(awk, str_take(subject, spans[group].start)) + 1;
      length = awk_character_count(awk, text);
    }
    if (group == 0) {
      whole_start = (double)start;
      whole_length = (double)length;
    }
    if (!array) break;
    awk_array_set_index(awk->heap, array, group, awk_text_value(awk->heap, TAG_INPUT, text));
    describe_group(awk, array, group, start, length);
  }
  heap_free(awk->heap, spans);
  awk_set(awk, VAR_RSTART, from_number(whole_start));
  awk_set(awk, VAR_RLENGTH, from_number(whole_length));
  return from_number(whole_start);
}
