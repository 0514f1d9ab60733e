#include "commands/files/ls.h"

#include "commands/kit/arguments.h"
#include "commands/kit/paths.h"
#include "lib/base/sort.h"
#include "lib/text/glob.h"
#include "lib/text/version_order.h"

enum { ORDER_UNSET = -1 };

static bool set_format(Task *task, const char *value) {
  static const Format formats[] = {FORMAT_LINES,  FORMAT_LONG,   FORMAT_LONG,  FORMAT_COLUMNS,
                                   FORMAT_ACROSS, FORMAT_ACROSS, FORMAT_COMMAS};
  int choice = argument_choice(task, "--format", value,
                               "single-column long verbose vertical across horizontal commas");
  if (choice >= 0) ((State *)task->state)->format = formats[choice];
  return choice >= 0;
}

static bool set_order(Task *task, const char *value) {
  int choice =
      argument_choice(task, "--sort", value, "name none size time version extension width");
  ((State *)task->state)->order = choice;
  return choice >= 0;
}

static bool set_time(Task *task, const char *value) {
  int choice =
      argument_choice(task, "--time", value, "mtime modification atime access ctime status");
  ((State *)task->state)->which_time = (WhichTime)(choice / 2);
  return choice >= 0;
}

static bool set_marks(Task *task, const char *value) {
  int choice = argument_choice(task, "--indicator-style", value, "none slash file-type classify");
  ((State *)task->state)->marks = (Marks)choice;
  return choice >= 0;
}

static bool classify(Task *task, const char *value) {
  int choice = argument_choice(task, "--classify", value ? value : "always", "always auto never");
  if (choice == 0) ((State *)task->state)->marks = MARK_ALL;
  return choice >= 0;
}

static bool set_quoting(Task *task, const char *value) {
  if (strcmp(value, "shell") == 0) value = "shell-escape";
  if (strcmp(value, "shell-always") == 0) value = "shell-escape-always";
  int choice = argument_choice(task, "--quoting-style", value,
                               "literal shell-escape shell-escape-always c escape");
  ((State *)task->state)->quoting = (Quoting)choice;
  return choice >= 0;
}

static bool set_block_size(Task *task, const char *value) {
  State *state = task->state;
  bool valid = size_style_parse(task, value ? value : "human-readable", &state->sizes);
  state->blocks = state->sizes;
  return valid;
}

static bool use_si(Task *task, const char *value) {
  return set_block_size(task, value ? value : "si");
}

static bool one_per_line(Task *task, const char *value) {
  State *state = task->state;
  (void)value;
  if (state->format != FORMAT_LONG) state->format = FORMAT_LINES;
  return true;
}

static const Option options[] = {
    OPT_CHOICE('a', "all", hidden, SHOW_ALL, "include names that start with ."),
    OPT_CHOICE('A', "almost-all", hidden, SHOW_ALMOST_ALL, "as -a, without . and .."),
    OPT_FLAG('f', NULL, unsorted, "as -aU"),
    OPT_FLAG('B', "ignore-backups", no_backups, "leave out names that end in ~"),
    OPT_LIST('I', "ignore", "PATTERN", ignored, "leave out names that match"),
    OPT_LIST(0, "hide", "PATTERN", hidden_patterns, "as -I, unless -a or -A is given"),
    OPT_FLAG('d', "directory", folders_as_files, "list directories, not their contents"),
    OPT_FLAG('R', "recursive", recursive, "list subdirectories too"),
    OPT_FLAG('L', "dereference", follow_all, "show what symbolic links point to"),
    OPT_FLAG('H', "dereference-command-line", follow_operands, "as -L, for operands"),
    OPT_CHOICE('l', NULL, format, FORMAT_LONG, "show mode, links, owner, size and time"),
    OPT_FLAG('g', NULL, no_owner, "as -l, without the owner"),
    OPT_FLAG('o', NULL, long_without_group, "as -l, without the group"),
    OPT_FLAG('G', "no-group", no_group, "leave out the group"),
    OPT_FLAG('n', "numeric-uid-gid", numeric, "as -l, with numbers for names"),
    OPT_FLAG(0, "full-time", full_time, "as -l --time-style=full-iso"),
    OPT_TEXT(0, "time-style", "STYLE", time_style, "full-iso, long-iso, iso, locale or +FORMAT"),
    OPT_CALL('1', NULL, NULL, one_per_line, "one name per line (default)"),
    OPT_CHOICE('C', NULL, format, FORMAT_COLUMNS, "list in columns"),
    OPT_CHOICE('x', NULL, format, FORMAT_ACROSS, "list in rows"),
    OPT_CHOICE('m', NULL, format, FORMAT_COMMAS, "separate with commas"),
    OPT_CALL(0, "format", "WORD", set_format, "single-column, long, vertical, across or commas"),
    OPT_NUMBER('w', "width", "COLUMNS", width, "for -C, -x and -m; 0 is no limit"),
    OPT_NUMBER('T', "tabsize", "COLUMNS", tab_size, "for -C and -x"),
    OPT_FLAG(0, "zero", zero, "end each line with NUL"),
    OPT_FLAG('i', "inode", inodes, "show inode numbers"),
    OPT_FLAG('s', "size", show_blocks, "show sizes on disk"),
    OPT_CALL('h', "human-readable", NULL, set_block_size, "show sizes as 1.5K or 20M"),
    OPT_CALL(0, "si", NULL, use_si, "as -h, in powers of 1000"),
    OPT_CALL(0, "block-size", "SIZE", set_block_size, "show sizes in units of SIZE"),
    OPT_NO_EFFECT('k', "kibibytes", NULL, "sizes on disk are in KiB (default)"),
    OPT_CHOICE('S', NULL, order, BY_SIZE, "sort by size, largest first"),
    OPT_CHOICE('t', NULL, order, BY_TIME, "sort by time, newest first"),
    OPT_CHOICE('v', NULL, order, BY_VERSION, "sort numbers in names by value"),
    OPT_CHOICE('X', NULL, order, BY_EXTENSION, "sort by extension"),
    OPT_CHOICE('U', NULL, order, BY_NONE, "do not sort"),
    OPT_CALL(0, "sort", "WORD", set_order, "none, size, time, version, extension or width"),
    OPT_FLAG('r', "reverse", reverse, "reverse the order"),
    OPT_FLAG(0, "group-directories-first", folders_first, "put directories before files"),
    OPT_CHOICE('u', NULL, which_time, ACCESSED, "use the time of access"),
    OPT_CHOICE('c', NULL, which_time, CHANGED, "use the time of the last change of status"),
    OPT_CALL(0, "time", "WORD", set_time, "mtime, atime or ctime"),
    OPT_CHOICE('F', NULL, marks, MARK_ALL, "mark types with / @ | or *"),
    OPT_CALL(0, "classify", "[WHEN]", classify, NULL),
    OPT_CHOICE(0, "file-type", marks, MARK_TYPE, "as -F, without *"),
    OPT_CHOICE('p', NULL, marks, MARK_SLASH, "mark directories with /"),
    OPT_CALL(0, "indicator-style", "WORD", set_marks, "none, slash, file-type or classify"),
    OPT_CHOICE('N', "literal", quoting, NAMES_LITERAL, "do not quote names (default)"),
    OPT_CHOICE('Q', "quote-name", quoting, NAMES_C, "put names in double quotes"),
    OPT_CHOICE('b', "escape", quoting, NAMES_ESCAPE, "use backslash escapes"),
    OPT_CALL(0, "quoting-style", "WORD", set_quoting, "literal, shell, shell-always, c or escape"),
    OPT_CHOICE('q', "hide-control-chars", hide_controls, true, "print ? for what does not print"),
    OPT_CHOICE(0, "show-control-chars", hide_controls, false, NULL),
    OPT_NO_EFFECT(0, "color", "[WHEN]", "there is no terminal, so there are no colours"),
    {0}};

static int compare_numbers(int64_t a, int64_t b) { return (a > b) - (a < b); }

static const char *extension(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot ? dot : "";
}

static int compare_keys(Order order, const Entry *a, const Entry *b) {
  switch (order) {
  case BY_SIZE: return compare_numbers((int64_t)b->stat.size, (int64_t)a->stat.size);
  case BY_TIME: return compare_numbers(b->time, a->time);
  case BY_VERSION: return version_compare(str_from(a->name), str_from(b->name));
  case BY_EXTENSION: return strcmp(extension(a->name), extension(b->name));
  case BY_WIDTH:
    return compare_numbers((int64_t)ls_width(str_from(a->name)),
                           (int64_t)ls_width(str_from(b->name)));
  default: return 0;
  }
}

static int compare_entries(const void *left, const void *right, void *context) {
  const State *state = context;
  const Entry *a = left;
  const Entry *b = right;
  if (a->goes_first != b->goes_first) return a->goes_first ? -1 : 1;
  int order = compare_keys((Order)state->order, a, b);
  if (!order) order = strcmp(a->name, b->name);
  return state->reverse ? -order : order;
}

static void sort_entries(State *state, Heap *heap, Entries entries) {
  if (state->order != BY_NONE)
    sort_stable(heap, entries.items, entries.count, sizeof(Entry), compare_entries, state);
}

// Whether read_folder's order is the one that is wanted. It puts "." and ".." first.
static bool comes_sorted(const State *state) {
  return state->order == BY_NAME && !state->reverse && !state->folders_first &&
         state->hidden != SHOW_ALL;
}

static bool is_folder(Task *task, const char *path) {
  Stat stat;
  return !vfs_stat(&task->place, path, &stat) && stat.type == NODE_FOLDER;
}

static bool examine(Task *task, Entry *entry, bool follow, int status) {
  State *state = task->state;
  Err err = (follow ? vfs_stat : vfs_lstat)(&task->place, entry->path, &entry->stat);
  if (err) {
    command_error(task, MAX(status, task->status), "cannot access %s: %s",
                  quoted(task, entry->path), err_text(err));
    return false;
  }
  const Time times[] = {entry->stat.mtime, entry->stat.atime, entry->stat.ctime};
  entry->time = times[state->which_time];
  entry->goes_first = state->folders_first && is_folder(task, entry->path);
  return true;
}

static bool matches_any(Words patterns, Str name) {
  for (size_t i = 0; i < patterns.count; i++)
    if (glob_match(str_from(patterns.items[i]), name, GLOB_PERIOD)) return true;
  return false;
}

static bool is_shown(const State *state, Str name) {
  if (!state->hidden && (name.data[0] == '.' || matches_any(state->hidden_patterns, name)))
    return false;
  return !(state->no_backups && str_ends(name, STR("~"))) && !matches_any(state->ignored, name);
}

static Err read_folder(Task *task, Heap *scratch, const char *path, Entries *entries) {
  State *state = task->state;
  Words names = {0};
  if (state->hidden == SHOW_ALL) {
    vec_push(scratch, &names, str_copy(scratch, STR(".")));
    vec_push(scratch, &names, str_copy(scratch, STR("..")));
  }
  Err err = vfs_list(&task->place, path, scratch, &names);
  bool names_only = state->format != FORMAT_LONG && !state->marks && !state->inodes &&
                    !state->show_blocks && !state->recursive && !state->folders_first &&
                    state->order != BY_SIZE && state->order != BY_TIME;
  for (size_t i = 0; !err && i < names.count && !work_interrupted(20); i++) {
    Entry entry = {.name = names.items[i]};
    if (!is_shown(state, str_from(entry.name))) continue;
    if (!names_only) {
      Buf full = {.heap = scratch};
      buf_text(&full, path);
      path_append(&full, str_from(entry.name));
      entry.path = buf_cstr(&full);
      if (!examine(task, &entry, state->follow_all, 1)) continue;
    }
    vec_push(scratch, entries, entry);
  }
  return err;
}

// A folder still to be listed.
typedef struct {
  char *path;
  uint32_t inode;
  size_t depth;
} Pending;

typedef VEC(Pending) PendingStack;

static void push_folders(Task *task, PendingStack *stack, Entries entries, size_t depth) {
  for (size_t i = entries.count; i-- > 0;) {
    const Entry *entry = &entries.items[i];
    if (entry->stat.type != NODE_FOLDER || (depth && is_dot_or_dot_dot(entry->name))) continue;
    Pending folder = {str_copy(&task->heap, str_from(entry->path)), entry->stat.inode, depth};
    vec_push(&task->heap, stack, folder);
  }
}

static void print_folder(Task *task, Heap *scratch, const char *path, Entries entries) {
  State *state = task->state;
  if (state->recursive || task->argc > 1) {
    if (state->printed) out_byte(task, '\n');
    ls_append_name(state, &task->out, path);
    out_text(task, ":\n");
  }
  state->printed = true;
  if (state->format == FORMAT_LONG || state->show_blocks) {
    uint64_t total = 0;
    for (size_t i = 0; i < entries.count; i++) total += disk_usage(&entries.items[i].stat);
    out_text(task, "total ");
    append_size(&task->out, total, state->blocks);
    out_byte(task, state->zero ? '\0' : '\n');
  }
  ls_print(task, scratch, entries, (Entries){0});
}

static void list_folders(Task *task, Entries operands) {
  State *state = task->state;
  PendingStack stack = {0};
  VEC(uint32_t) above = {0};
  push_folders(task, &stack, operands, 0);
  while (stack.count && !work_interrupted(50)) {
    Pending folder = vec_pop(&stack);
    bool repeated = false;
    above.count = folder.depth;
    for (size_t i = 0; i < above.count; i++) repeated = repeated || above.items[i] == folder.inode;
    vec_push(&task->heap, &above, folder.inode);

    Heap scratch = {0};
    Entries entries = {0};
    Err err = repeated ? ERR_NONE : read_folder(task, &scratch, folder.path, &entries);
    if (repeated) {
      command_error(task, 2, "%s: not listing already-listed directory", folder.path);
    } else if (err) {
      command_error(task, folder.depth ? MAX(task->status, 1) : 2, "cannot open directory %s: %s",
                    quoted(task, folder.path), err_text(err));
    } else {
      if (!comes_sorted(state)) sort_entries(state, &scratch, entries);
      print_folder(task, &scratch, folder.path, entries);
      if (state->recursive) push_folders(task, &stack, entries, folder.depth + 1);
    }
    heap_destroy(&scratch);
    heap_free(&task->heap, folder.path);
  }
}

static bool choose_time_formats(Task *task) {
  State *state = task->state;
  const char *style = state->time_style;
  if (!style) style = state->full_time ? "full-iso" : env_get(task->env, "TIME_STYLE");
  if (!style || strcmp(style, "locale") == 0) style = "+%b %e  %Y\n%b %e %H:%M";
  if (strcmp(style, "iso") == 0) style = "+%Y-%m-%d \n%m-%d %H:%M";
  const char *format = time_style_format(style);
  if (!format) {
    command_usage_error(task, "invalid argument %s for ‘time style’", quoted_value(task, style));
    return false;
  }
  size_t size = strcspn(format, "\n");
  state->old_format = str_copy(&task->heap, (Str){format, size});
  state->recent_format = format[size] ? format + size + 1 : format;
  return task_zone(task, &state->zone);
}

static void init(Task *task) {
  State *state = task->state;
  const char *columns = env_get(task->env, "COLUMNS");
  if (!columns || !str_to_int(str_from(columns), &state->width) || state->width < 0)
    state->width = 80;
  state->tab_size = 8;
  state->order = ORDER_UNSET;
  state->sizes.unit = 1;
  state->blocks.unit = 1024;
  if (size_style_from_env(task, "LS_BLOCK_SIZE", &state->sizes)) state->blocks = state->sizes;
  // GNU only warns of a style that it does not know.
  const char *quoting = env_get(task->env, "QUOTING_STYLE");
  if (quoting && quoting[0] && !set_quoting(task, quoting)) {
    state->quoting = (Quoting)0;
    task->status = 0;
  }
}

static void settle_options(State *state) {
  if (state->no_owner || state->long_without_group || state->numeric || state->full_time)
    state->format = FORMAT_LONG;
  if (state->long_without_group) state->no_group = true;
  if (state->unsorted) {
    state->hidden = SHOW_ALL;
    state->order = BY_NONE;
  }
  if (state->order == ORDER_UNSET)
    state->order = state->which_time && state->format != FORMAT_LONG ? BY_TIME : BY_NAME;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (state->width < 0) return command_error(task, 2, "invalid line width");
  settle_options(state);
  if (state->format == FORMAT_LONG && !choose_time_formats(task)) return FLOW_EXIT;
  bool enter_links =
      !state->folders_as_files && state->format != FORMAT_LONG && state->marks != MARK_ALL;
  Entries files = {0};
  Entries folders = {0};
  for (int i = 0; i < MAX(task->argc, 1) && !work_interrupted(20); i++) {
    const char *path = task->argc ? task->argv[i] : ".";
    Entry entry = {.name = path, .path = path};
    bool follow =
        state->follow_all || state->follow_operands || (enter_links && is_folder(task, path));
    if (!examine(task, &entry, follow, 2)) continue;
    Entries *list = entry.stat.type == NODE_FOLDER && !state->folders_as_files ? &folders : &files;
    vec_push(&task->heap, list, entry);
  }
  sort_entries(state, &task->heap, files);
  sort_entries(state, &task->heap, folders);
  ls_print(task, &task->heap, files, folders);
  state->printed = files.count > 0;
  list_folders(task, folders);
  return FLOW_EXIT;
}

const Command cmd_ls = {.name = "ls",
                        .usage = "[OPTION]... [FILE]...",
                        .summary = "list files and the contents of directories",
                        .options = options,
                        .state_size = sizeof(State),
                        .usage_status = 2,
                        .init = init,
                        .start = start};
