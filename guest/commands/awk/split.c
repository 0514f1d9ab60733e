// Splitting text into fields, for records, split() and patsplit().
#include "commands/awk/awk.h"
#include "lib/base/simd.h"

void awk_splitter_choose(AwkSplitter *splitter, Value separator) {
  Str text = as_text(separator);
  splitter->byte = splitter->other_byte = text.data[0];
  if (text.len == 0)
    splitter->mode = SPLIT_CHARACTERS;
  else if (text.len > 1 || tag_of(separator) == TAG_REGEX)
    splitter->mode = SPLIT_REGEX;
  else
    splitter->mode = text.data[0] == ' ' ? SPLIT_BLANKS : SPLIT_BYTE;
}

static bool parse_width(Str text, size_t *width) {
  int64_t number;
  if (!str_to_int(text, &number) || number < 1) return false;
  *width = (size_t)MIN(number, INT32_MAX);
  return true;
}

// widths: ((skip ":")? width)* ((skip ":")? "*")?
bool awk_splitter_set_widths(Heap *heap, AwkSplitter *splitter, Str widths) {
  splitter->mode = SPLIT_WIDTHS;
  splitter->widths.count = 0;
  for (widths = str_trim(widths); widths.len > 0;) {
    Str word = {widths.data, 0}, skip;
    while (word.len < widths.len && !ascii_is_space(word.data[word.len])) word.len++;
    widths = str_trim(str_drop(widths, word.len));
    AwkWidth field = {0, INT32_MAX};
    if (str_find_last(word, ':') &&
        !(str_split(&word, ':', &skip) && parse_width(skip, &field.skip)))
      return false;
    if (str_is(word, "*") ? widths.len > 0 : !parse_width(word, &field.width)) return false;
    vec_push(heap, &splitter->widths, field);
  }
  return true;
}

static inline void add_part(Heap *heap, AwkSplit *split, Str text, size_t start, size_t end) {
  vec_push(heap, &split->parts, (Str){text.data + start, end - start});
}

// The bits for those of the 16 bytes from `at` that lie in the text.
static inline uint32_t within(Str text, size_t at) {
  return text.len - at >= 16 ? 0xFFFF : (1u << (text.len - at)) - 1;
}

static inline void split_at_bytes(Heap *heap, char byte, char other, Str text, AwkSplit *split,
                                  size_t wanted) {
  size_t start = split->scanned, count = split->parts.count;
  for (size_t at = start; at < text.len; at += 16) {
    vec_reserve(heap, &split->parts, count + 16);
    Str *parts = split->parts.items;
    uint32_t found = simd_match(text.data + at, (uint8_t)byte);
    if (other != byte) found |= simd_match(text.data + at, (uint8_t)other);
    for (found &= within(text, at); found; found &= found - 1) {
      size_t end = at + (size_t)__builtin_ctz(found);
      parts[count++] = (Str){text.data + start, end - start};
      start = end + 1;
    }
    if (count >= wanted) break;
  }
  split->parts.count = count;
  split->scanned = start;
  split->complete = count < wanted;
  if (split->complete) add_part(heap, split, text, start, text.len);
}

static void split_at_blanks(Heap *heap, Str text, AwkSplit *split, size_t wanted) {
  size_t start = 0;
  uint32_t in_field = 0;
  for (size_t at = split->scanned; at < text.len; at += 16) {
    Bytes16 bytes = simd_load(text.data + at);
    Test16 blank = (Test16)((bytes == ' ') | (bytes == '\t') | (bytes == '\n'));
    uint32_t filled = ~simd_mask(blank) & within(text, at);
    for (uint32_t edges = (filled ^ (filled << 1 | in_field)) & 0xFFFF; edges; edges &= edges - 1) {
      size_t edge = at + (size_t)__builtin_ctz(edges);
      in_field ^= 1;
      if (in_field) {
        start = edge;
        continue;
      }
      add_part(heap, split, text, start, edge);
      split->scanned = edge;
      split->complete = false;
      if (split->parts.count >= wanted) return;
    }
  }
  split->complete = true;
  if (in_field) add_part(heap, split, text, start, text.len);
}

// To gawk no word lies before a field, so \y and its kin search a copy with blanked separators.
static void split_at_matches(Awk *awk, Regex *regex, Str text, AwkSplit *split) {
  char *copy = regex && regex_looks_at_words(regex) ? str_copy(awk->heap, text) : NULL;
  Str searched = {copy ? copy : text.data, text.len};
  size_t start = 0;
  RegexBatch batch;
  regex_batch_begin(&batch);
  for (size_t from = 0; regex;) {
    RegexSpan span;
    RegexResult result = regex_search_next(regex, &batch, searched, from, &span, 1);
    if (result == REGEX_FAILED) awk_fail(awk, "%s", regex_failure(regex));
    if (result != REGEX_MATCH) break;
    from = regex_resume_at(regex, text, span);
    if (span.end == span.start) continue;
    add_part(awk->heap, split, text, start, span.start);
    start = span.end;
    if (copy) copy[start - 1] = ' ';
  }
  heap_free(awk->heap, copy);
  add_part(awk->heap, split, text, start, text.len);
}

// An empty match is a field, except right after another. As in gawk, each search takes what is left
// for a whole text, so ^ and \< match at its start.
static void split_by_content(Awk *awk, Regex *regex, Str text, AwkSplit *split) {
  for (RegexSpan span; awk_search(awk, regex, text, 0, &span, 1);) {
    if (span.end == 0 && split->parts.count > 0) {
      text = str_drop(text, awk_after_character(awk, text, 0));
      if (!awk_search(awk, regex, text, 0, &span, 1)) return;
    }
    add_part(awk->heap, split, text, span.start, span.end);
    text = str_drop(text, span.end);
    if (text.len == 0) return;
  }
}

static void split_by_widths(Awk *awk, const AwkSplitter *splitter, Str text, AwkSplit *split) {
  for (size_t i = 0; i < splitter->widths.count && text.len > 0; i++) {
    text = str_drop(text, awk_character_offset(awk, text, splitter->widths.items[i].skip));
    size_t size = awk_character_offset(awk, text, splitter->widths.items[i].width);
    add_part(awk->heap, split, text, 0, size);
    text = str_drop(text, size);
  }
}

// Appends a field that starts with a quote at `at`, and returns where it ends.
static size_t unquote(Buf *out, Str text, size_t at) {
  for (at++; at < text.len; at++) {
    if (text.data[at] == '"') {
      if (at + 1 == text.len || text.data[at + 1] == ',') return at + 1;
      at += text.data[at + 1] == '"';
    }
    out->data[out->len++] = text.data[at];
  }
  return at;
}

static void split_quoted(Heap *heap, Str text, AwkSplit *split) {
  Buf *decoded = &split->decoded;
  *decoded = (Buf){decoded->data, 0, decoded->cap, heap};
  buf_reserve(decoded, text.len); // so that it does not move under the parts
  for (size_t at = 0; at <= text.len; at++) {
    size_t start = at;
    if (at < text.len && text.data[at] == '"') {
      start = decoded->len;
      at = unquote(decoded, text, at);
      add_part(heap, split, buf_view(decoded), start, decoded->len);
      continue;
    }
    while (at < text.len && text.data[at] != ',') at++;
    add_part(heap, split, text, start, at);
  }
}

static void split_whole(Awk *awk, const AwkSplitter *splitter, Str text, AwkSplit *split) {
  Heap *heap = awk->heap;
  switch (splitter->mode) {
  case SPLIT_REGEX: split_at_matches(awk, splitter->regex, text, split); break;
  case SPLIT_CONTENT: split_by_content(awk, splitter->regex, text, split); break;
  case SPLIT_WIDTHS: split_by_widths(awk, splitter, text, split); break;
  case SPLIT_CSV:
    if (memchr(text.data, '"', text.len))
      split_quoted(heap, text, split);
    else
      split_at_bytes(heap, ',', ',', text, split, SIZE_MAX);
    break;
  default:
    for (size_t at = 0; at < text.len; at += vec_last(&split->parts).len)
      add_part(heap, split, text, at, awk_after_character(awk, text, at));
  }
}

void awk_split(Awk *awk, const AwkSplitter *splitter, Str text, AwkSplit *split, size_t wanted) {
  if (UNLIKELY(text.len > 1024)) work_spend((text.len - split->scanned) / 16);
  split->complete = true;
  if (text.len == 0) return;
  if (splitter->mode == SPLIT_BYTE)
    split_at_bytes(awk->heap, splitter->byte, splitter->other_byte, text, split, wanted);
  else if (splitter->mode == SPLIT_BLANKS)
    split_at_blanks(awk->heap, text, split, wanted);
  else
    split_whole(awk, splitter, text, split);
}

// What lies between the parts, and before and after them.
static void store_separators(Awk *awk, AwkArray *array, SplitMode mode, Str text) {
  const Strs *parts = &awk->parts.parts;
  const char *start = text.data;
  for (size_t i = 0; i <= parts->count; i++) {
    Str gap = str_span(start, i < parts->count ? parts->items[i].data : text.data + text.len);
    bool is_outer = i == 0 || i == parts->count;
    if (!is_outer || gap.len > 0 || (mode == SPLIT_CONTENT && text.len > 0))
      awk_array_set_index(awk->heap, array, i, awk_text_value(awk->heap, TAG_INPUT, gap));
    if (i < parts->count) start = parts->items[i].data + parts->items[i].len;
  }
}

Value awk_split_builtin(Awk *awk, Value *arguments, size_t count, bool by_content) {
  Heap *heap = awk->heap;
  Value *separator = count > 2 ? &arguments[2] : &awk->texts[by_content ? VAR_FPAT : VAR_FS];
  to_text(awk, separator);
  AwkSplitter splitter = {.mode = by_content ? SPLIT_CONTENT : SPLIT_CSV};
  if (!by_content && (count > 2 || !awk->csv)) awk_splitter_choose(&splitter, *separator);
  if (splitter.mode == SPLIT_REGEX || by_content) splitter.regex = awk_regex(awk, separator);

  Buf *padded = &awk->padded;
  padded->len = 0;
  awk_write_value(awk, padded, arguments[0], VAR_CONVFMT);
  buf_reserve(padded, 16);
  awk_split_reset(&awk->parts);
  awk_split(awk, &splitter, buf_view(padded), &awk->parts, SIZE_MAX);

  Strs *parts = &awk->parts.parts;
  // In paragraph mode, gawk's split() has no part after a regular expression's last match.
  if (splitter.mode == SPLIT_REGEX && awk->record_mode == RECORDS_PARAGRAPH && parts->count > 0)
    parts->count -= vec_last(parts).len == 0;
  awk_array_clear(heap, as_array(arguments[1]));
  for (size_t i = 0; i < parts->count; i++)
    awk_array_set_index(heap, as_array(arguments[1]), i + 1,
                        awk_text_value(heap, TAG_INPUT, parts->items[i]));
  work_spend(parts->count);
  if (count > 3) {
    if (arguments[3] == arguments[1])
      awk_fail(awk, "split: cannot use the same array for second and fourth args");
    awk_array_clear(heap, as_array(arguments[3]));
    store_separators(awk, as_array(arguments[3]), splitter.mode, buf_view(padded));
  }
  return from_number((double)parts->count);
}
