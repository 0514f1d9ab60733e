// Choosing the lines to print, and their context.
#include "commands/kit/scan.h"
#include "commands/search/searcher.h"
#include "lib/base/for_size.h"
#include "lib/base/simd.h"
#include "lib/text/utf8.h"

FOR_SIZE static Flow match_failure(Task *task, const Searcher *searcher) {
  return command_error(task, STATUS_TROUBLE, "%s: %s", searcher->name,
                       regex_failure(searcher->regex));
}

static int64_t count_lines(const Searcher *searcher, Str lines) {
  if (lines.len == 0) return 0;
  return (int64_t)str_count(str_take(lines, lines.len - 1), searcher->delimiter) + 1;
}

static bool print_and_advance(Task *task, Searcher *searcher, Str text, char mark) {
  bool printed = print_lines(task, searcher, text, mark);
  searcher->offset += (int64_t)text.len + 1;
  searcher->number += searcher->multiline ? (int64_t)str_count(text, searcher->delimiter) + 1 : 1;
  return printed;
}

static void hold(Searcher *searcher, Str lines) {
  size_t start = lines.len;
  for (int64_t taken = 0; start > 0 && taken < searcher->before; taken++) {
    const char *end = str_find_last(str_take(lines, start - 1), searcher->delimiter);
    start = end ? (size_t)(end + 1 - lines.data) : 0;
    searcher->held_count++;
  }
  Buf *held = &searcher->held;
  buf_str(held, str_drop(lines, start));
  Str kept = str_drop(buf_view(held), searcher->held_start);
  for (Str line; searcher->held_count > searcher->before; searcher->held_count--) {
    str_split(&kept, searcher->delimiter, &line);
  }
  searcher->held_start = held->len - kept.len;
  if (searcher->held_start > kept.len) {
    memmove(held->data, kept.data, kept.len);
    held->len = kept.len;
    searcher->held_start = 0;
  }
}

static bool print_held(Task *task, Searcher *searcher) {
  Str lines = str_drop(buf_view(&searcher->held), searcher->held_start);
  searcher->offset -= (int64_t)lines.len;
  searcher->number -= searcher->held_count;
  searcher->held.len = searcher->held_start = 0;
  searcher->held_count = 0;
  for (Str line; str_split(&lines, searcher->delimiter, &line);) {
    if (!print_and_advance(task, searcher, line, '-')) return false;
  }
  return true;
}

// For lines that are not selected.
static bool pass_over(Task *task, Searcher *searcher, Str lines) {
  for (Str line; (searcher->after_left > 0 || searcher->pass_through) &&
                 str_split(&lines, searcher->delimiter, &line);
       searcher->after_left--) {
    if (!print_and_advance(task, searcher, line, '-')) return false;
  }
  if (searcher->before > 0 && lines.len) hold(searcher, lines);
  if (searcher->with_number) searcher->number += count_lines(searcher, lines);
  searcher->offset += (int64_t)lines.len;
  return true;
}

static bool is_full(const Searcher *searcher) { return searcher->count == searcher->max_count; }

static Flow select_text(Task *task, Searcher *searcher, Str text) {
  searcher->count++;
  if (searcher->show == SHOW_COUNT) {
    if (!searcher->count_matches) return FLOW_ON;
    RegexResult result;
    for (size_t from = 0; (result = next_match(searcher, text, &from)) == REGEX_MATCH;) {
      searcher->match_count++;
    }
    return result == REGEX_FAILED ? match_failure(task, searcher) : FLOW_ON;
  }
  if (searcher->show != SHOW_LINES) return FLOW_NEXT;
  if (searcher->nul_offset >= 0) {
    searcher->withheld = true;
    return FLOW_NEXT;
  }
  if (searcher->held_count && !print_held(task, searcher)) return match_failure(task, searcher);
  searcher->after_left = searcher->after;
  return print_and_advance(task, searcher, text, ':') ? FLOW_ON : match_failure(task, searcher);
}

// The next lines that matches touch, where a match may span several.
FOR_SIZE static RegexResult find_across_lines(Searcher *searcher, Str all, Str rest, Str *text) {
  size_t from = (size_t)(rest.data - all.data);
  size_t end = from;
  for (bool is_first = true;; is_first = false) {
    RegexSpan match;
    RegexResult result = regex_search(searcher->regex, all, from, &match, 1);
    if (result == REGEX_FAILED) return result;
    if (result == REGEX_NO_MATCH || match.start == all.len)
      return is_first ? REGEX_NO_MATCH : REGEX_MATCH;
    if (!is_first && match.start > end) return REGEX_MATCH;
    if (is_first) {
      const char *before = str_find_last(str_span(rest.data, all.data + match.start), '\n');
      text->data = before ? before + 1 : rest.data;
    }
    size_t last = match.end > match.start ? match.end - 1 : match.end;
    if (is_first || last > end) {
      const char *newline = str_find(str_drop(all, last), STR("\n"));
      end = newline ? (size_t)(newline - all.data) : all.len;
    }
    *text = str_span(text->data, all.data + end);
    from = match.end > match.start ? match.end : end + 1;
  }
}

// Whether selected lines, or their matches, need only be counted or copied.
static bool takes_lines_in_bulk(const Searcher *searcher) {
  if (searcher->max_count >= 0 || searcher->count_matches || searcher->later_words) return false;
  bool is_edited =
      searcher->color || searcher->replace || (searcher->only_matching && searcher->invert);
  return searcher->show == SHOW_COUNT ||
         (searcher->show == SHOW_LINES && searcher->bare && !is_edited && !searcher->separator &&
          searcher->before <= 0 && searcher->after <= 0 && !searcher->pass_through &&
          !searcher->heading && !(searcher->doubts_utf8 && searcher->invert) &&
          searcher->nul_offset < 0);
}

static inline void print_bare(Task *task, Searcher *searcher, Str text) {
  const char *end = text.data + text.len;
  if (searcher->doubts_utf8 && scan_past(text.data, end, 0, 0x7F) < end &&
      utf8_valid_prefix(text) < text.len)
    searcher->withheld = true;
  else
    scan_append_line(&task->out, text, searcher->delimiter);
  out_commit(task);
}

static void take_in_bulk(Task *task, Searcher *searcher, Str lines) {
  if (lines.len == 0) return;
  if (searcher->show == SHOW_COUNT) {
    searcher->count += searcher->invert ? count_lines(searcher, lines) : 1;
    return;
  }
  searcher->count++;
  lines.len -= lines.data[lines.len - 1] == searcher->delimiter;
  print_bare(task, searcher, lines);
}

// The line's first match has been found.
static inline bool print_bare_matches(Task *task, Searcher *searcher, Str line) {
  searcher->count++;
  RegexSpan *match = searcher->groups;
  RegexResult result = REGEX_MATCH;
  RegexBatch batch;
  regex_batch_begin(&batch);
  for (size_t previous_end = REGEX_UNSET; result == REGEX_MATCH;) {
    if (is_shown(searcher, *match, previous_end))
      print_bare(task, searcher, regex_text(line, *match));
    previous_end = match->end;
    size_t from = regex_resume_at(searcher->regex, line, *match);
    result = regex_search_next(searcher->regex, &batch, line, from, match, 1);
  }
  return result != REGEX_FAILED;
}

static void take_found(Task *task, Searcher *searcher, Str lines, RegexFound found) {
  const RegexSpan *span = found.spans, *end = span + found.count;
  if (searcher->show == SHOW_COUNT) {
    searcher->count += (int64_t)(searcher->invert ? found.line_count - found.count : found.count);
  } else if (searcher->invert) {
    size_t start = 0;
    for (; span < end; start = span++->end + 1)
      take_in_bulk(task, searcher, regex_text(lines, (RegexSpan){start, span->start}));
    take_in_bulk(task, searcher, str_drop(lines, start));
  } else {
    searcher->count += (int64_t)found.count;
    for (; span < end; span++) print_bare(task, searcher, regex_text(lines, *span));
  }
}

static Flow select_in_bulk(Task *task, Searcher *searcher, Str rest) {
  searcher->offset += (int64_t)rest.len;
  RegexStreams *streams = regex_streams_for(searcher->regex, rest, searcher->groups_needed);
  for (RegexFound found; streams; rest = str_drop(rest, found.searched)) {
    if (!regex_find_all(streams, rest, searcher->groups_needed, &found))
      return match_failure(task, searcher);
    if (found.searched == 0) break;
    take_found(task, searcher, str_take(rest, found.searched), found);
  }
  RegexResult result;
  if (searcher->groups_needed && regex_ignores_lines(searcher->regex)) {
    result = regex_search(searcher->regex, rest, 0, searcher->groups, 1);
    if (result == REGEX_MATCH && print_bare_matches(task, searcher, rest)) return FLOW_ON;
    return result == REGEX_NO_MATCH ? FLOW_ON : match_failure(task, searcher);
  }
  for (Str line; (result = regex_find_line(searcher->regex, rest, &line, searcher->groups,
                                           searcher->groups_needed)) == REGEX_MATCH;) {
    if (searcher->groups_needed && !print_bare_matches(task, searcher, line))
      return match_failure(task, searcher);
    Str others = str_span(rest.data, line.data);
    line.len = MIN(line.len + 1, rest.len - others.len);
    if (!searcher->groups_needed) take_in_bulk(task, searcher, searcher->invert ? others : line);
    rest = str_drop(rest, others.len + line.len);
  }
  if (result == REGEX_FAILED) return match_failure(task, searcher);
  if (searcher->invert) take_in_bulk(task, searcher, rest);
  return FLOW_ON;
}

Flow select_one_by_one(Task *task, Searcher *searcher, Str *rest) {
  Str all = *rest;
  size_t count = searcher->invert || searcher->multiline ? 0 : searcher->groups_needed;
  while (rest->len && !is_full(searcher)) {
    Str text;
    RegexResult result = searcher->multiline ? find_across_lines(searcher, all, *rest, &text)
                                             : regex_find_line(searcher->regex, *rest, &text,
                                                               searcher->groups, count);
    searcher->has_first_match = result == REGEX_MATCH && count;
    if (result == REGEX_FAILED) return match_failure(task, searcher);
    Str others = result == REGEX_MATCH ? str_span(rest->data, text.data) : *rest;
    if (searcher->invert) {
      for (Str line; !is_full(searcher) && str_split(&others, searcher->delimiter, &line);) {
        *rest = str_drop(*rest, MIN(line.len + 1, rest->len));
        Flow flow = select_text(task, searcher, line);
        if (flow != FLOW_ON) return flow;
      }
      if (result == REGEX_NO_MATCH || is_full(searcher)) break;
      others = str_take(*rest, text.len + 1);
    }
    *rest = str_drop(*rest, others.len);
    if (others.len && !pass_over(task, searcher, others)) return match_failure(task, searcher);
    if (searcher->invert || result == REGEX_NO_MATCH) continue;
    *rest = str_drop(*rest, MIN(text.len + 1, rest->len));
    Flow flow = select_text(task, searcher, text);
    if (flow != FLOW_ON) return flow;
  }
  if (!is_full(searcher)) return FLOW_ON;
  if (!pass_over(task, searcher, *rest)) return match_failure(task, searcher);
  return searcher->after_left > 0 ? FLOW_ON : FLOW_NEXT;
}

// In a binary file a NUL also ends a line.
static Str with_nuls_as_newlines(Searcher *searcher, Str lines) {
  searcher->edited.len = 0;
  char *copy = buf_reserve(&searcher->edited, lines.len + SCAN_STEP);
  for (size_t i = 0; i < lines.len; i++) copy[i] = lines.data[i] ? lines.data[i] : '\n';
  return (Str){copy, lines.len};
}

// How many bytes at the start, at least, are ASCII and not NUL.
static size_t plain_prefix(Str lines) {
  size_t at = 0;
  for (; at + 64 <= lines.len; at += 64) {
    const char *data = lines.data + at;
    Test16 plain = ((Test16)simd_load(data) > 0) & ((Test16)simd_load(data + 16) > 0) &
                   ((Test16)simd_load(data + 32) > 0) & ((Test16)simd_load(data + 48) > 0);
    if (simd_mask(plain) != 0xFFFF) break;
  }
  return at;
}

Flow select_lines(Task *task, Searcher *searcher, Str lines) {
  if (searcher->ripgrep && searcher->offset == 0 && str_starts(lines, STR("\xEF\xBB\xBF"))) {
    lines = str_drop(lines, 3);
  }
  bool minds_nuls = searcher->binary_policy != BINARY_AS_TEXT && searcher->delimiter != '\0';
  Str doubtful = str_drop(lines, plain_prefix(lines));
  const char *nul = minds_nuls ? str_find(doubtful, STR("\0")) : NULL;
  // Checking all the lines at once pays only if most will be printed.
  bool prints_most = searcher->invert || searcher->only_matching;
  searcher->doubts_utf8 =
      searcher->needs_utf8 && searcher->show == SHOW_LINES &&
      (searcher->held_count ||
       (prints_most ? utf8_valid_prefix : utf8_ascii_prefix)(doubtful) < doubtful.len);
  if (nul) {
    if (searcher->nul_offset < 0) searcher->nul_offset = searcher->offset + (nul - lines.data);
    searcher->after_left = 0;
    if (searcher->binary_policy == BINARY_SKIP) {
      searcher->count = 0;
      return FLOW_NEXT;
    }
    if (!searcher->pass_through) lines = with_nuls_as_newlines(searcher, lines);
  }
  if (searcher->multiline) {
    buf_str(&searcher->whole, lines);
    return FLOW_ON;
  }
  if (takes_lines_in_bulk(searcher)) return select_in_bulk(task, searcher, lines);
  Flow flow = select_one_by_one(task, searcher, &lines);
  if (flow == FLOW_NEXT && is_full(searcher) && !searcher->decompress)
    task->feed->unused = lines.len;
  return flow;
}
