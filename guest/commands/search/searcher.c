#include "commands/search/searcher.h"

#include <inttypes.h>

void searcher_init(Task *task) {
  Searcher *searcher = task->state;
  searcher->max_count = searcher->before = searcher->after = searcher->context = -1;
  searcher->delimiter = '\n';
  searcher->separator = "--";
  searcher->unpacked.heap = searcher->carry.heap = &task->heap;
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
  bool uses_matches = searcher->only_matching || searcher->with_column || searcher->color;
  if (searcher->show == SHOW_LINES ? uses_matches || searcher->replace : searcher->count_matches) {
    searcher->groups_needed = searcher->replace ? regex_group_count(searcher->regex) + 1 : 1;
    searcher->later_words =
        later_words_create(&task->heap, searcher->regex, patterns, searcher->syntax, flags);
  }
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
  searcher->bare =
      !(searcher->with_name || searcher->with_number || searcher->with_column ||
        searcher->with_offset || searcher->trim || searcher->max_columns || searcher->multiline);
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
  searcher->withheld = searcher->begun = false;
  searcher->utf16.unit = searcher->carry.len = 0;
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

Flow searcher_lines(Task *task, Str lines) {
  Searcher *searcher = task->state;
  if (!searcher->regex) {
    buf_str(&searcher->whole, lines);
    if (!task->feed->terminated) buf_byte(&searcher->whole, '\n');
    return FLOW_ON;
  }
  return unpack_and_select(task, searcher, lines);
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
  if (unpack_finish(task, searcher) == FLOW_EXIT) return FLOW_EXIT;
  Str whole = buf_view(&searcher->whole);
  if (whole.len && select_one_by_one(task, searcher, &whole) == FLOW_EXIT) return FLOW_EXIT;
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
