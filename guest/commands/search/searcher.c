#include "commands/search/searcher.h"

#include <inttypes.h>

enum { STATUS_TROUBLE = 2 };

void searcher_init(Task *task) {
  Searcher *searcher = task->state;
  searcher->max_count = searcher->before = searcher->after = searcher->context = -1;
  searcher->delimiter = '\n';
  searcher->separator = "--";
  searcher->unpacked.heap = &task->heap;
  searcher->held.heap = searcher->whole.heap = searcher->edited.heap = &task->heap;
}

static bool set_length(Task *task, const char *value, int64_t *length) {
  if (str_to_int(str_trim(str_from(value)), length) && *length >= 0) return true;
  command_error(task, STATUS_TROUBLE, "%s: invalid context length argument", value);
  return false;
}

bool searcher_set_before(Task *task, const char *value) {
  return set_length(task, value, &((Searcher *)task->state)->before);
}

bool searcher_set_after(Task *task, const char *value) {
  return set_length(task, value, &((Searcher *)task->state)->after);
}

bool searcher_set_context(Task *task, const char *value) {
  return set_length(task, value, &((Searcher *)task->state)->context);
}

bool searcher_drop_separator(Task *task, const char *value) {
  (void)value;
  ((Searcher *)task->state)->separator = NULL;
  return true;
}

bool searcher_take_pattern(Task *task) {
  Searcher *searcher = task->state;
  for (size_t i = 0; i < searcher->pattern_files.count; i++) {
    searcher_add(task, searcher->pattern_files.items[i]);
  }
  if (searcher->pattern_texts.count || searcher->pattern_files.count) return true;
  if (task->argc == 0) return false;
  vec_push(&task->heap, &searcher->pattern_texts, *task->argv++);
  task->argc--;
  return true;
}

void searcher_add(Task *task, const char *path) {
  Searcher *searcher = task->state;
  vec_push(&task->heap, &searcher->paths, str_copy(&task->heap, str_from(path)));
}

static Flow compile(Task *task, Searcher *searcher) {
  Buf *text = &searcher->whole;
  for (size_t i = 0; i < searcher->pattern_texts.count; i++) {
    buf_text(text, searcher->pattern_texts.items[i]);
    buf_byte(text, '\n');
  }
  Strs patterns = {0};
  for (Str rest = buf_view(text), line; str_split(&rest, '\n', &line);) {
    vec_push(&task->heap, &patterns, line);
  }
  if (searcher->check_patterns && !searcher->check_patterns(task, &patterns)) return FLOW_EXIT;
  unsigned flags = searcher->regex_flags | REGEX_LINES;
  if (searcher->ignore_case) flags |= REGEX_IGNORE_CASE;
  if (searcher->word) flags |= REGEX_WORD;
  if (searcher->whole_line) flags |= REGEX_WHOLE;
  if (searcher->delimiter == '\0') flags |= REGEX_NUL_LINES;
  const char *error;
  searcher->regex = regex_compile_any(&task->heap, patterns.items, patterns.count, searcher->syntax,
                                      flags, &error);
  if (!searcher->regex) return command_error(task, STATUS_TROUBLE, "%s", error);
  searcher->groups = HEAP_ARRAY(&task->heap, RegexSpan, regex_group_count(searcher->regex) + 1);
  buf_free(text);
  vec_free(&task->heap, &patterns);
  task->feed->delimiter = searcher->delimiter;
  bool hopeless = searcher->max_count == 0 && searcher->show != SHOW_OTHER_FILES;
  return hopeless || searcher->paths.count == searcher->pattern_files.count ? FLOW_FINISH : FLOW_ON;
}

Flow searcher_begin(Task *task) {
  Searcher *searcher = task->state;
  if (searcher->before < 0) searcher->before = searcher->context;
  if (searcher->after < 0) searcher->after = searcher->context;
  bool has_context = MAX(searcher->before, searcher->after) >= (searcher->ripgrep ? 1 : 0);
  if (!has_context) searcher->separator = NULL;
  if (searcher->show != SHOW_LINES) {
    searcher->before = searcher->after = 0;
    searcher->pass_through = searcher->with_number = false;
  }
  task->feed->paths = searcher->paths.items;
  task->feed->count = searcher->paths.count;
  return searcher->pattern_files.count ? FLOW_ON : compile(task, searcher);
}

void searcher_complain(Task *task, const char *path, const char *why) {
  Searcher *searcher = task->state;
  searcher->failed = true;
  if (!searcher->no_messages) command_error(task, 0, "%s: %s", path, why);
}

static void reset(Task *task, Searcher *searcher, const char *path) {
  searcher->name = strcmp(path, "-") == 0 ? searcher->input_label : path;
  searcher->offset = searcher->count = searcher->match_count = 0;
  searcher->after_left = searcher->held_count = 0;
  searcher->held.len = searcher->held_start = searcher->whole.len = 0;
  searcher->number = 1;
  searcher->printed_to = searcher->nul_offset = -1;
  searcher->withheld = false;
  searcher->gunzip = (Gunzip){.heap = &task->heap, .allows_plain = true};
}

Flow searcher_unreadable(Task *task, const char *path, Err err) {
  Searcher *searcher = task->state;
  if (!searcher->regex) return command_error(task, STATUS_TROUBLE, "%s: %s", path, err_text(err));
  searcher_complain(task, path, err_text(err));
  if (err != ERR_ISDIR || task->feed->file) return FLOW_ON;
  // A folder is counted and listed as an empty file is.
  reset(task, searcher, path);
  return searcher_close(task);
}

static bool is_also_output(Task *task, const Stat *input) {
  if (input->type != NODE_FILE || !input->inode || !task_fd(task, 1)) return false;
  Stat output;
  file_stat(task_fd(task, 1), &output);
  return output.type == NODE_FILE && output.inode == input->inode;
}

Flow searcher_open(Task *task) {
  Searcher *searcher = task->state;
  if (!searcher->regex) return FLOW_ON;
  reset(task, searcher, task->feed->path);
  Stat stat;
  file_stat(task->feed->file, &stat);
  if (searcher->show == SHOW_LINES && searcher->max_count != 1 && is_also_output(task, &stat)) {
    if (!searcher->ripgrep)
      searcher_complain(task, searcher->name, "input file is also the output");
    return FLOW_NEXT;
  }
  if (searcher->initial_tab) {
    uint64_t largest = stat.type == NODE_FILE ? stat.size + searcher->with_number : INT64_MAX;
    for (searcher->number_width = 1; largest >= 10; largest /= 10) searcher->number_width++;
  }
  return searcher->max_count == 0 ? FLOW_NEXT : FLOW_ON;
}

static Flow match_failure(Task *task, const Searcher *searcher) {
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
static RegexResult find_across_lines(Searcher *searcher, Str all, Str rest, Str *text) {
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

// Leaves in `rest` what lies after the last line that it needed.
static Flow search(Task *task, Searcher *searcher, Str *rest) {
  Str all = *rest;
  while (rest->len && !is_full(searcher)) {
    Str text;
    RegexResult result = searcher->multiline ? find_across_lines(searcher, all, *rest, &text)
                                             : regex_find_line(searcher->regex, *rest, &text);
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
    if (!pass_over(task, searcher, others)) return match_failure(task, searcher);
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
  char *copy = buf_reserve(&searcher->edited, lines.len);
  for (size_t i = 0; i < lines.len; i++) copy[i] = lines.data[i] ? lines.data[i] : '\n';
  return (Str){copy, lines.len};
}

static Flow take_lines(Task *task, Searcher *searcher, Str lines) {
  if (searcher->ripgrep && searcher->offset == 0 && str_starts(lines, STR("\xEF\xBB\xBF"))) {
    lines = str_drop(lines, 3);
  }
  bool minds_nuls = searcher->binary_policy != BINARY_AS_TEXT && searcher->delimiter != '\0';
  const char *nul = minds_nuls ? str_find(lines, STR("\0")) : NULL;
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
  Flow flow = search(task, searcher, &lines);
  if (flow == FLOW_NEXT && is_full(searcher) && !searcher->decompress)
    task->feed->unused = lines.len;
  return flow;
}

static Flow take_packed(Task *task, Searcher *searcher, Str data) {
  Buf *unpacked = &searcher->unpacked;
  Flow flow = FLOW_ON;
  while (flow == FLOW_ON && data.len && !work.interrupted) {
    size_t old_size = unpacked->len;
    if (!gunzip_write(&searcher->gunzip, unpacked, &data)) return FLOW_NEXT;
    const char *end = str_find_last(str_drop(buf_view(unpacked), old_size), searcher->delimiter);
    if (!end) continue;
    Str lines = str_span(unpacked->data, end + 1);
    flow = take_lines(task, searcher, lines);
    unpacked->len = flow == FLOW_ON ? unpacked->len - lines.len : 0;
    memmove(unpacked->data, end + 1, unpacked->len);
    if (work.yield) break;
  }
  task->feed->unused = data.len;
  if (flow != FLOW_ON) gunzip_abandon(&searcher->gunzip);
  return flow;
}

static Flow finish_packed(Task *task, Searcher *searcher) {
  if (!gunzip_finish(&searcher->gunzip, &searcher->unpacked)) {
    searcher_complain(task, searcher->name, searcher->gunzip.error);
  }
  Str rest = buf_view(&searcher->unpacked);
  searcher->unpacked.len = 0;
  return rest.len ? take_lines(task, searcher, rest) : FLOW_ON;
}

Flow searcher_lines(Task *task, Str lines) {
  Searcher *searcher = task->state;
  if (!searcher->regex) {
    buf_str(&searcher->whole, lines);
    if (!task->feed->terminated) buf_byte(&searcher->whole, '\n');
    return FLOW_ON;
  }
  return searcher->decompress ? take_packed(task, searcher, lines)
                              : take_lines(task, searcher, lines);
}

static void report_binary(Task *task, Searcher *searcher) {
  if (!searcher->ripgrep) {
    command_error(task, 0, "%s: binary file matches", searcher->name);
    return;
  }
  if (searcher->with_name) out_printf(task, "%s: ", searcher->name);
  out_printf(task, "binary file matches (found \"\\0\" byte around offset %" PRId64 ")\n",
             searcher->nul_offset);
}

Flow searcher_close(Task *task) {
  Searcher *searcher = task->state;
  if (!searcher->regex) {
    return task->feed->index + 1 < searcher->pattern_files.count ? FLOW_ON
                                                                 : compile(task, searcher);
  }
  if (searcher->decompress && finish_packed(task, searcher) == FLOW_EXIT) return FLOW_EXIT;
  Str whole = buf_view(&searcher->whole);
  if (whole.len && search(task, searcher, &whole) == FLOW_EXIT) return FLOW_EXIT;
  bool selected = searcher->count > 0;
  bool listed = searcher->show == (selected ? SHOW_MATCHING_FILES : SHOW_OTHER_FILES);
  searcher->selected_any |=
      searcher->ripgrep && searcher->show == SHOW_OTHER_FILES ? listed : selected;
  if (selected && searcher->show == SHOW_NOTHING) {
    task->status = 0;
    return FLOW_EXIT;
  }
  if (searcher->withheld && searcher->binary_policy == BINARY_REPORT) report_binary(task, searcher);
  if (listed && !searcher->hide_listing) print_name(task, searcher, '\n');
  if (searcher->show == SHOW_COUNT && (selected || !searcher->hide_zero)) {
    if (searcher->with_name) print_name(task, searcher, ':');
    buf_int(&task->out, searcher->count_matches ? searcher->match_count : searcher->count);
    buf_byte(&task->out, '\n');
  }
  out_commit(task);
  return FLOW_ON;
}

Flow searcher_finish(Task *task) {
  const Searcher *searcher = task->state;
  task->status = searcher->failed ? STATUS_TROUBLE : !searcher->selected_any;
  return FLOW_EXIT;
}
