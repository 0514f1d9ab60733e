#include "commands/diff/diff.h"

#include "commands/kit/arguments.h"
#include "commands/kit/paths.h"
#include "lib/text/glob.h"

enum { BINARY_PROBE_SIZE = 4096 };

static void note(Task *task, int status) { task->status = MAX(task->status, status); }

static bool report(Task *task, const char *path, Err err) {
  command_error(task, TROUBLE, "%s: %s", path, err_text(err));
  return false;
}

static const char *name_of(const State *state, const Source *sources, int side) {
  return (size_t)side < state->labels.count ? state->labels.items[side] : sources[side].path;
}

void diff_print_name(Task *task, const Source *sources, int side) {
  const char *name = name_of(task->state, sources, side);
  if (name == sources[side].path && (strpbrk(name, " \"\\") || quote_needs_ansi_c(str_from(name))))
    quote_styled(&task->out, str_from(name), QUOTE_C);
  else
    out_text(task, name);
}

static void say_of_both(Task *task, const char *kind, const Source *sources, const char *verdict) {
  out_printf(task, "%s %s and %s%s\n", kind, name_of(task->state, sources, OLD),
             name_of(task->state, sources, NEW), verdict);
}

static bool is_binary(Str data) { return str_find(str_take(data, BINARY_PROBE_SIZE), STR("\0")); }

static bool ignores_something(const State *state) {
  return state->ignore_case || state->ignore_tabs || state->ignore_trailing ||
         state->ignore_amount || state->ignore_space || state->ignore_blank || state->strip_cr ||
         state->ignored;
}

// Compares line by line, and prints the result unless it is to be brief.
static bool compare_lines(Task *task, const Source *sources, bool in_folder) {
  State *state = task->state;
  Heap scratch = {0};
  Comparison comparison = {.sources = sources};
  bool differ = diff_compare(task, &scratch, &comparison);
  bool shows_all =
      state->style == STYLE_FORMATTED || (state->style == STYLE_COLUMNS && !state->hide_common);
  if (!state->brief && (differ || shows_all)) {
    if (in_folder) {
      out_printf(task, "diff%s", buf_cstr(&state->switches));
      for (int side = OLD; side <= NEW; side++) {
        out_byte(task, ' ');
        diff_print_name(task, sources, side);
      }
      out_byte(task, '\n');
    }
    if (state->style == STYLE_COLUMNS)
      diff_print_columns(task, &comparison);
    else if (state->style == STYLE_FORMATTED)
      diff_print_formatted(task, &comparison);
    else
      diff_print(task, &comparison);
  }
  heap_destroy(&scratch);
  return differ;
}

static void compare_files(Task *task, Source *sources, bool in_folder) {
  State *state = task->state;
  for (int side = OLD; side <= NEW; side++) {
    Source *source = &sources[side];
    if (source->absent) source->data = STR("");
    if (source->absent || source->file) continue;
    Err err = vfs_read(&task->place, source->path, &source->data);
    if (err && !report(task, source->path, err)) return;
  }
  bool differ = !str_equal(sources[OLD].data, sources[NEW].data);
  bool binary = !state->as_text && (is_binary(sources[OLD].data) || is_binary(sources[NEW].data));
  bool bytes_decide = state->brief && !(differ && ignores_something(state));
  bool shows_common = state->style == STYLE_COLUMNS || state->style == STYLE_FORMATTED;
  work_spend((uint32_t)(sources[OLD].data.len / 64));
  if (!binary && !bytes_decide && (differ || shows_common))
    differ = compare_lines(task, sources, in_folder);
  if (differ && (state->brief || binary))
    say_of_both(task, state->brief ? "Files" : "Binary files", sources, " differ");
  if (!differ && state->report_same) say_of_both(task, "Files", sources, " are identical");
  note(task, differ);
}

static void compare_links(Task *task, const Source *sources) {
  Buf targets[2] = {{.heap = &task->heap}, {.heap = &task->heap}};
  for (int side = OLD; side <= NEW; side++)
    vfs_readlink(&task->place, sources[side].path, &targets[side]);
  if (str_equal(buf_view(&targets[OLD]), buf_view(&targets[NEW]))) return;
  say_of_both(task, "Symbolic links", sources, " differ");
  note(task, DIFFERENT);
}

static bool may_be_absent(const State *state, int side) {
  return state->new_file || (state->new_first_file && side == OLD);
}

static Err examine(Task *task, Source *source) {
  State *state = task->state;
  return (state->no_follow ? vfs_lstat : vfs_stat)(&task->place, source->path, &source->stat);
}

static void compare(Task *task, Source *sources, bool in_folder);

static void compare_entry(Task *task, const Source *folders, const char *name,
                          const bool *present) {
  State *state = task->state;
  for (size_t i = 0; i < state->excluded.count; i++)
    if (glob_match(str_from(state->excluded.items[i]), str_from(name), 0)) return;
  for (int side = OLD; side <= NEW; side++) {
    if (present[side] || may_be_absent(state, side)) continue;
    out_printf(task, "Only in %s: %s\n", folders[!side].path, name);
    note(task, DIFFERENT);
    return;
  }
  Source sources[2];
  bool readable = true;
  for (int side = OLD; side <= NEW; side++) {
    sources[side] = (Source){.path = path_joined(task, folders[side].path, str_from(name)),
                             .absent = !present[side]};
    Err err = present[side] ? examine(task, &sources[side]) : ERR_NONE;
    if (err) readable = report(task, sources[side].path, err);
  }
  if (readable) compare(task, sources, true);
}

static bool is_being_compared(const State *state, const Source *folders) {
  for (size_t i = 0; i < state->folders.count; i += 2)
    if (state->folders.items[i] == folders[OLD].stat.inode &&
        state->folders.items[i + 1] == folders[NEW].stat.inode)
      return true;
  return false;
}

static void compare_folders(Task *task, const Source *folders) {
  State *state = task->state;
  if (is_being_compared(state, folders) || state->folders.count / 2 == FOLDER_DEPTH_MAX) {
    command_error(task, TROUBLE, "%s: recursive directory loop, or more than %d levels",
                  folders[OLD].path, FOLDER_DEPTH_MAX);
    return;
  }
  Words names[2] = {{0}, {0}};
  for (int side = OLD; side <= NEW; side++) {
    if (folders[side].absent) continue;
    Err err = vfs_list(&task->place, folders[side].path, &task->heap, &names[side]);
    if (err && !report(task, folders[side].path, err)) return;
  }
  for (int side = OLD; side <= NEW; side++)
    vec_push(&task->heap, &state->folders, folders[side].stat.inode);
  size_t old = 0;
  size_t new = 0;
  while ((old < names[OLD].count || new < names[NEW].count) && !work_interrupted(100)) {
    int order = old < names[OLD].count ? -1 : 1;
    if (order < 0 && new < names[NEW].count)
      order = strcmp(names[OLD].items[old], names[NEW].items[new]);
    const bool present[] = {order <= 0, order >= 0};
    compare_entry(task, folders, present[OLD] ? names[OLD].items[old] : names[NEW].items[new],
                  present);
    old += present[OLD];
    new += present[NEW];
  }
  state->folders.count -= 2;
}

static void compare(Task *task, Source *sources, bool in_folder) {
  State *state = task->state;
  for (int side = OLD; side <= NEW; side++)
    if (sources[side].absent) sources[side].stat.type = sources[!side].stat.type;
  NodeType old = sources[OLD].file ? NODE_FILE : sources[OLD].stat.type;
  NodeType new = sources[NEW].file ? NODE_FILE : sources[NEW].stat.type;
  if (old == NODE_FOLDER && new == NODE_FOLDER) {
    if (!in_folder || state->recursive)
      compare_folders(task, sources);
    else
      say_of_both(task, "Common subdirectories:", sources, "");
  } else if (old == NODE_LINK && new == NODE_LINK) {
    compare_links(task, sources);
  } else if (old == NODE_FILE && new == NODE_FILE) {
    compare_files(task, sources, in_folder);
  } else {
    out_printf(task, "File %s is a %s while file %s is a %s\n", sources[OLD].path,
               type_name(&sources[OLD].stat), sources[NEW].path, type_name(&sources[NEW].stat));
    note(task, DIFFERENT);
  }
}

static void compare_operands(Task *task, const Source *old, const Source *new) {
  Source sources[] = {*old, *new};
  bool readable = true;
  for (int side = OLD; side <= NEW; side++) {
    Source *source = &sources[side];
    const Source *other = side == OLD ? new : old;
    if (source->stat.type == NODE_FOLDER && !other->err && other->stat.type != NODE_FOLDER) {
      source->path = path_joined(task, source->path, path_base(str_from(other->path)));
      source->err = examine(task, source);
    }
    source->absent = source->err == ERR_NOENT && !other->err && may_be_absent(task->state, side);
    if (source->err && !source->absent) readable = report(task, source->path, source->err);
  }
  if (readable) compare(task, sources, false);
}

static Flow finish(Task *task) {
  State *state = task->state;
  int count = task->argc + (state->from_file || state->to_file);
  for (Source *source = state->operands; source < state->operands + count; source++) {
    Io io = source->file ? file_peek_all(task, source->file, &source->data) : IO_OK;
    if (io == IO_ERROR) source->err = file_error(source->file);
  }
  const Source *last = &state->operands[count - 1];
  for (const Source *source = state->operands; source < last; source++)
    compare_operands(task, state->from_file ? last : source, state->from_file ? source : last);
  for (const Source *source = state->operands; source <= last; source++)
    if (source->file && !source->err && (source == last || source->file != last->file))
      file_consume(source->file, source->data.len);
  return FLOW_EXIT;
}

static void open_operand(Task *task, const char *path, Source *source) {
  source->path = path;
  bool is_input = strcmp(path, "-") == 0;
  if (!is_input) source->err = examine(task, source);
  if (is_input || (!source->err && source->stat.type <= NODE_DEVICE)) {
    source->err = task_open_input(task, path, &source->file);
    source->stat.mtime = clock_now();
    if (source->file) command_await_input(task, source->file, SIZE_MAX);
  }
}

// The options are repeated above each pair of files that a folder holds.
static void collect_switches(Task *task) {
  State *state = task->state;
  state->switches.heap = &task->heap;
  int operand = 0;
  for (size_t i = 0; i < state->words.count; i++) {
    if (operand < task->argc && state->words.items[i] == task->argv[operand]) {
      operand++;
      continue;
    }
    buf_byte(&state->switches, ' ');
    quote_styled(&state->switches, str_from(state->words.items[i]), QUOTE_SHELL_ESCAPE);
  }
}

static void init(Task *task) {
  State *state = task->state;
  state->context = -1;
  state->width = 130;
  state->tab_size = 8;
  for (int i = 0; i < task->argc; i++) vec_push(&task->heap, &state->words, task->argv[i]);
}

static Flow start(Task *task) {
  State *state = task->state;
  const char *fixed = state->from_file ? state->from_file : state->to_file;
  if (state->from_file && state->to_file)
    return command_usage_error(task, "--from-file and --to-file both specified");
  if ((!fixed && !check_operands(task, 2, 2)) || !diff_settle_options(task)) return FLOW_EXIT;
  collect_switches(task);
  state->operands = HEAP_ARRAY(&task->heap, Source, (size_t)task->argc + 1);
  for (int i = 0; i < task->argc; i++) open_operand(task, task->argv[i], &state->operands[i]);
  if (fixed) open_operand(task, fixed, &state->operands[task->argc]);
  return FLOW_ON;
}

const Command cmd_diff = {.name = "diff",
                          .usage = "[OPTION]... FILE1 FILE2",
                          .summary = "compare files or directories line by line",
                          .options = diff_options,
                          .state_size = sizeof(State),
                          .usage_status = TROUBLE,
                          .init = init,
                          .start = start,
                          .finish = finish};
