#include "commands/kit/arguments.h"
#include "commands/kit/file_info.h"
#include "commands/kit/paths.h"
#include "lib/base/map.h"
#include "lib/base/sort.h"
#include "lib/text/glob.h"
#include "lib/text/version_order.h"

#include <strings.h>

typedef enum { BY_NAME, BY_VERSION, BY_SIZE, BY_MTIME, BY_CTIME } Order;

typedef struct Item {
  const char *name, *path, *target; // `target` is for a link
  Stat stat, followed;
  bool unreadable, repeated;
  VEC(struct Item) children;
} Item;

typedef struct {
  Words wanted, ignored;
  const char *charset, *time_format;
  int64_t max_depth;
  int folders_first, size_base;
  Order order;
  bool all, only_folders, full_paths, follow, marks, quote, flat, json, reverse, prune;
  bool match_folders, ignore_case, no_report, sizes, total_sizes, modes, owners, groups, dates;
  bool raw_names;
  Zone zone;
  Time now;
  int64_t folder_count, file_count;
  Buf indent;
  Map entered; // the folders' inodes
} State;

static bool set_order(Task *task, const char *value) {
  int choice = argument_choice(task, "--sort", value, "name version size mtime ctime");
  ((State *)task->state)->order = (Order)choice;
  return choice >= 0;
}

static const Option options[] = {
    OPT_FLAG('a', NULL, all, "include names that start with ."),
    OPT_FLAG('d', NULL, only_folders, "list only directories"),
    OPT_NUMBER('L', NULL, "N", max_depth, "go only N levels deep"),
    OPT_FLAG('l', NULL, follow, "follow symbolic links to directories"),
    OPT_LIST('P', NULL, "PATTERN", wanted, "list only files that match; | separates patterns"),
    OPT_LIST('I', NULL, "PATTERN", ignored, "leave out what matches"),
    OPT_FLAG(0, "ignore-case", ignore_case, "in patterns"),
    OPT_FLAG(0, "matchdirs", match_folders, "list all of a directory that matches -P"),
    OPT_FLAG(0, "prune", prune, "leave out empty directories"),
    OPT_FLAG(0, "noreport", no_report, "leave out the counts at the end"),
    OPT_FLAG('f', NULL, full_paths, "print whole paths"),
    OPT_FLAG('F', NULL, marks, "mark directories with / and programs with *"),
    OPT_FLAG('Q', NULL, quote, "put names in double quotes"),
    OPT_FLAG('i', NULL, flat, "do not indent"),
    OPT_FLAG('J', NULL, json, "print JSON"),
    OPT_TEXT(0, "charset", "NAME", charset, "draw in utf-8 or ascii"),
    OPT_FLAG('p', NULL, modes, "show modes"),
    OPT_FLAG('u', NULL, owners, "show owners"),
    OPT_FLAG('g', NULL, groups, "show groups"),
    OPT_FLAG('s', NULL, sizes, "show sizes in bytes"),
    OPT_CHOICE('h', NULL, size_base, 1024, "show sizes as 1.5K or 20M"),
    OPT_CHOICE(0, "si", size_base, 1000, "as -h, in powers of 1000"),
    OPT_FLAG(0, "du", total_sizes, "add a directory's contents to its size"),
    OPT_FLAG('D', NULL, dates, "show times of modification"),
    OPT_TEXT(0, "timefmt", "FORMAT", time_format, "the same in this format"),
    OPT_CHOICE('v', NULL, order, BY_VERSION, "sort numbers in names by value"),
    OPT_CHOICE('t', NULL, order, BY_MTIME, "sort by time, oldest first"),
    OPT_CHOICE('U', NULL, order, BY_NAME, NULL),
    OPT_CALL(0, "sort", "WORD", set_order, "name, version, size, mtime or ctime"),
    OPT_FLAG('r', NULL, reverse, "reverse the order"),
    OPT_CHOICE(0, "dirsfirst", folders_first, 1, "put directories before files"),
    OPT_CHOICE(0, "filesfirst", folders_first, -1, "put files before directories"),
    OPT_NO_EFFECT('n', NULL, NULL, "there are no colours"),
    OPT_FLAG('N', NULL, raw_names, "print control characters in names as they are"),
    OPT_NO_EFFECT('x', NULL, NULL, NULL),
    {0}};

static bool is_folder(const Item *item) { return item->followed.type == NODE_FOLDER; }

static int64_t sort_key(const State *state, const Item *item) {
  if (state->order == BY_SIZE) return -(int64_t)item->stat.size;
  if (state->order == BY_NAME || state->order == BY_VERSION) return 0;
  return floor_divide(state->order == BY_MTIME ? item->stat.mtime : item->stat.ctime, TIME_SECOND);
}

static int compare_items(const void *left, const void *right, void *context) {
  const State *state = context;
  const Item *a = left;
  const Item *b = right;
  int order = (is_folder(b) - is_folder(a)) * state->folders_first;
  if (order) return order;
  order = (sort_key(state, a) > sort_key(state, b)) - (sort_key(state, a) < sort_key(state, b));
  if (state->order == BY_VERSION) order = version_compare(str_from(a->name), str_from(b->name));
  if (!order) order = strcmp(a->name, b->name);
  return state->reverse ? -order : order;
}

static bool matches(const State *state, Words patterns, const Item *item) {
  for (size_t i = 0; i < patterns.count; i++) {
    Str rest = str_from(patterns.items[i]);
    for (Str pattern; str_split(&rest, '|', &pattern);) {
      if (is_folder(item) && str_ends(pattern, STR("/"))) pattern.len--;
      if (glob_match(pattern, str_from(item->name), state->ignore_case ? GLOB_FOLD_CASE : 0))
        return true;
    }
  }
  return false;
}

static bool examine(Task *task, Item *item) {
  if (vfs_lstat(&task->place, item->path, &item->stat)) return false;
  item->followed = item->stat;
  if (item->stat.type != NODE_LINK) return true;
  Buf target = {.heap = &task->heap};
  vfs_readlink(&task->place, item->path, &target);
  item->target = buf_cstr(&target);
  if (vfs_stat(&task->place, item->path, &item->followed)) item->followed = item->stat;
  return true;
}

static void read_folder(Task *task, Item *folder, int64_t depth, bool take_all) {
  State *state = task->state;
  Words names = {0};
  folder->repeated = folder->target && map_find(&state->entered, inode_key(&folder->followed));
  if (folder->repeated) return;
  if (depth > FOLDER_DEPTH_MAX)
    command_error(task, 2, "%s: more than %d levels", folder->path, FOLDER_DEPTH_MAX);
  folder->unreadable =
      depth > FOLDER_DEPTH_MAX || vfs_list(&task->place, folder->path, &task->heap, &names);
  if (state->follow) map_put(&task->heap, &state->entered, inode_key(&folder->followed));
  for (size_t i = 0; i < names.count && !work_interrupted(50); i++) {
    Item item = {.name = names.items[i],
                 .path = path_joined(task, folder->path, str_from(names.items[i]))};
    if ((item.name[0] == '.' && !state->all) || !examine(task, &item)) continue;
    bool wanted = take_all || matches(state, state->wanted, &item);
    if (matches(state, state->ignored, &item)) continue;
    if (is_folder(&item)) {
      bool matched = state->match_folders && state->wanted.count && wanted;
      if (depth < state->max_depth && (!item.target || state->follow))
        read_folder(task, &item, depth + 1, take_all || matched);
      if (state->prune && !state->only_folders && !item.children.count && !matched) continue;
    } else if (state->only_folders || !wanted) {
      continue;
    }
    if (state->total_sizes) folder->stat.size += item.stat.size;
    vec_push(&task->heap, &folder->children, item);
  }
  if (state->order == BY_NAME && !state->reverse && !state->folders_first) return;
  sort_stable(&task->heap, folder->children.items, folder->children.count, sizeof(Item),
              compare_items, state);
}

static void append_tree_size(const State *state, Buf *out, uint64_t size) {
  double scaled = (double)size;
  int power = 0;
  for (; state->size_base && scaled >= state->size_base; power++) scaled /= state->size_base;
  if (!power)
    buf_printf(out, "%*llu", state->size_base ? 4 : 11, (unsigned long long)size);
  else
    buf_printf(out, "%3.*f%c", scaled < 10, scaled,
               (state->size_base == 1000 ? " kMGTPE" : " KMGTPE")[power]);
}

static void append_date(State *state, Buf *out, Time time) {
  const char *format = is_recent(time, &state->now) ? "%b %e %H:%M" : "%b %e  %Y";
  append_time(out, state->time_format ? state->time_format : format, &state->zone, time);
}

static void print_details(Task *task, const Stat *stat) {
  State *state = task->state;
  Buf *out = &task->out;
  size_t start = out->len;
  if (state->modes) {
    buf_byte(out, ' ');
    append_mode(out, stat);
  }
  for (int i = 0; i < state->owners + state->groups; i++)
    buf_printf(out, " %-8s", owner_name(stat->uid));
  if (state->sizes) {
    buf_byte(out, ' ');
    append_tree_size(state, out, stat->size);
  }
  if (state->dates) {
    buf_byte(out, ' ');
    append_date(state, out, stat->mtime);
  }
  if (out->len == start) return;
  out->data[start] = '[';
  buf_text(out, "]  ");
}

static void print_name(Task *task, const char *name) {
  const State *state = task->state;
  if (state->quote) out_byte(task, '"');
  for (; *name; name++) {
    if (state->raw_names || ((unsigned char)*name >= ' ' && *name != 127))
      buf_byte(&task->out, *name);
    else
      buf_printf(&task->out, "\\%03o", *name);
  }
  if (state->quote) out_byte(task, '"');
}

static void print_item(Task *task, const Item *item, int64_t depth) {
  static const char *const drawings[][3] = {{"├── ", "└── ", "│\u00a0\u00a0 "},
                                            {"|-- ", "`-- ", "|   "}};
  State *state = task->state;
  const char *const *lines = drawings[state->charset && strncasecmp(state->charset, "utf", 3) != 0];
  if (item->stat.type) print_details(task, &item->stat);
  print_name(task, state->full_paths ? item->path : item->name);
  if (item->target && depth) {
    out_text(task, " -> ");
    print_name(task, item->target);
  }
  if (state->marks && is_folder(item) && !state->only_folders) out_byte(task, '/');
  if (state->marks && item->followed.type == NODE_FILE && (item->followed.mode & 0111))
    out_byte(task, '*');
  if (item->unreadable) out_text(task, "  [error opening dir]");
  if (item->repeated) out_text(task, "  [recursive, not followed]");
  out_byte(task, '\n');
  size_t indent = state->indent.len;
  for (size_t i = 0; i < item->children.count && !work_interrupted(30); i++) {
    bool last = i + 1 == item->children.count;
    if (!state->flat) {
      out_str(task, buf_view(&state->indent));
      out_text(task, lines[last]);
    }
    buf_text(&state->indent, last ? "    " : lines[2]);
    print_item(task, &item->children.items[i], depth + 1);
    state->indent.len = indent;
  }
}

static void print_member(Task *task, const char *key, Str value) {
  out_printf(task, ",\"%s\":\"", key);
  for (size_t i = 0; i < value.len; i++) {
    unsigned char byte = (unsigned char)value.data[i];
    if (byte == '"' || byte == '\\') out_byte(task, '\\');
    if (byte < ' ')
      out_printf(task, "\\u%04x", byte);
    else
      out_byte(task, (char)byte);
  }
  out_byte(task, '"');
}

static void break_json_line(Task *task, int64_t depth) {
  if (!((State *)task->state)->flat) out_printf(task, "\n%*s", 2 * (int)depth, "");
}

static void print_json(Task *task, const Item *item, int64_t depth) {
  State *state = task->state;
  const char *type = is_folder(item) ? "directory" : "file";
  break_json_line(task, depth);
  out_printf(task, "{\"type\":\"%s\"", item->target ? "link" : type);
  print_member(task, "name", str_from(state->full_paths ? item->path : item->name));
  if (item->target) print_member(task, "target", str_from(item->target));
  Buf text = {.heap = &task->heap};
  if (state->modes && item->stat.type) {
    append_mode(&text, &item->stat);
    out_printf(task, ",\"mode\":\"%04o\",\"prot\":\"%s\"", item->stat.mode, buf_cstr(&text));
  }
  if (state->owners) print_member(task, "user", str_from(owner_name(item->stat.uid)));
  if (state->groups) print_member(task, "group", str_from(owner_name(item->stat.uid)));
  text.len = 0;
  append_tree_size(state, &text, item->stat.size);
  if (state->size_base)
    print_member(task, "size", str_trim(buf_view(&text)));
  else if (state->sizes)
    out_printf(task, ",\"size\":%.*s", STR_ARG(str_trim(buf_view(&text))));
  text.len = 0;
  if (state->dates) append_date(state, &text, item->stat.mtime);
  if (state->dates) print_member(task, "time", buf_view(&text));
  buf_free(&text);
  if (item->unreadable) out_text(task, ",\"contents\":[{\"error\": \"error opening dir\"}]");
  for (size_t i = 0; i < item->children.count && !work_interrupted(30); i++) {
    out_text(task, i ? "," : ",\"contents\":[");
    print_json(task, &item->children.items[i], depth + 1);
  }
  if (item->children.count) break_json_line(task, depth);
  out_text(task, item->children.count ? "]}" : "}");
}

static void count_items(State *state, const Item *item) {
  ++*(is_folder(item) ? &state->folder_count : &state->file_count);
  for (size_t i = 0; i < item->children.count; i++) count_items(state, &item->children.items[i]);
}

static void print_report(Task *task, uint64_t size) {
  State *state = task->state;
  long long folders = state->folder_count;
  long long files = state->file_count;
  if (state->json) {
    break_json_line(task, 0);
    out_byte(task, ',');
    break_json_line(task, 1);
    out_text(task, "{\"type\":\"report\"");
    if (state->total_sizes) out_printf(task, ",\"size\":%llu", (unsigned long long)size);
    out_printf(task, ",\"directories\":%lld", folders);
    if (!state->only_folders) out_printf(task, ",\"files\":%lld", files);
    out_byte(task, '}');
    return;
  }
  out_text(task, state->total_sizes ? "\n " : "\n");
  if (state->total_sizes) append_tree_size(state, &task->out, size);
  if (state->total_sizes) out_text(task, state->size_base ? " used in " : " bytes used in ");
  out_printf(task, "%lld director%s", folders, folders == 1 ? "y" : "ies");
  if (!state->only_folders) out_printf(task, ", %lld file%s", files, files == 1 ? "" : "s");
  out_byte(task, '\n');
}

static void init(Task *task) { ((State *)task->state)->max_depth = INT64_MAX; }

static Flow start(Task *task) {
  State *state = task->state;
  if (state->max_depth < 1) return command_error(task, 1, "Invalid level, must be greater than 0.");
  state->sizes |= state->size_base || state->total_sizes;
  state->dates |= state->time_format != NULL;
  state->indent.heap = &task->heap;
  if (state->dates && !task_zone(task, &state->zone)) return FLOW_EXIT;
  uint64_t size = 0;
  for (int i = 0; i < MAX(task->argc, 1); i++) {
    Str path = str_from(task->argc ? task->argv[i] : ".");
    while (state->full_paths && path.len > 1 && str_ends(path, STR("/"))) path.len--;
    Item root = {.path = str_copy(&task->heap, path)};
    root.name = root.path;
    if (!examine(task, &root)) task->status = 2;
    read_folder(task, &root, 1, !state->wanted.count);
    if (root.children.count || (root.unreadable && root.stat.type)) count_items(state, &root);
    size += root.stat.size;
    if (state->json) out_byte(task, i ? ',' : '[');
    if (state->json)
      print_json(task, &root, 1);
    else
      print_item(task, &root, 0);
  }
  if (!state->no_report) print_report(task, size);
  if (state->json) break_json_line(task, 0);
  if (state->json) out_text(task, "]\n");
  return FLOW_EXIT;
}

const Command cmd_tree = {.name = "tree",
                          .usage = "[OPTION]... [DIRECTORY]...",
                          .summary = "draw the contents of directories as a tree",
                          .options = options,
                          .state_size = sizeof(State),
                          .init = init,
                          .start = start};
