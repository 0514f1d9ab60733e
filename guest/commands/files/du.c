#include "commands/kit/arguments.h"
#include "commands/kit/file_info.h"
#include "lib/base/map.h"
#include "lib/text/glob.h"
#include "lib/text/size.h"
#include "vfs/walk.h"

typedef struct {
  uint64_t size;
  Time newest;
} Usage;

// What lies in a folder directly, and with its subfolders.
typedef struct {
  Usage own, whole;
} Tally;

typedef struct {
  SizeStyle style;
  WalkFollow follow;
  Words excluded;
  const char *time_style;
  int64_t max_depth, threshold;
  bool all, apparent, total, summarize, separate, count_links, inodes, show_time, zero;
  Zone zone;
  Map seen;
  VEC(Tally) tallies; // the first is the grand total
} State;

static bool set_block_size(Task *task, const char *value) {
  return size_style_parse(task, value, &((State *)task->state)->style);
}

static bool use_style(Task *task, int base, int64_t unit) {
  ((State *)task->state)->style = (SizeStyle){.base = base, .unit = unit};
  return true;
}

static bool use_bytes(Task *task, const char *value) {
  (void)value;
  ((State *)task->state)->apparent = true;
  return use_style(task, 0, 1);
}

static bool use_kibibytes(Task *task, const char *value) {
  (void)value;
  return use_style(task, 0, 1 << 10);
}

static bool use_mebibytes(Task *task, const char *value) {
  (void)value;
  return use_style(task, 0, 1 << 20);
}

static bool set_threshold(Task *task, const char *value) {
  State *state = task->state;
  bool valid = size_parse_with(str_from(value + (value[0] == '-')), "km", &state->threshold);
  if (!valid) command_usage_error(task, "invalid --threshold argument '%s'", value);
  if (value[0] == '-') state->threshold = -state->threshold;
  return valid;
}

static bool exclude_from(Task *task, const char *path) {
  return read_patterns(task, path, &((State *)task->state)->excluded);
}

static const Option options[] = {
    OPT_FLAG('a', "all", all, "list files too"),
    OPT_FLAG('s', "summarize", summarize, "list only the operands"),
    OPT_NUMBER('d', "max-depth", "N", max_depth, "list only N levels below the operands"),
    OPT_FLAG('c', "total", total, "print a grand total"),
    OPT_FLAG('S', "separate-dirs", separate, "leave subdirectories out of a directory's size"),
    OPT_FLAG(0, "apparent-size", apparent, "count bytes, not 4 KiB blocks"),
    OPT_FLAG(0, "inodes", inodes, "count files"),
    OPT_CALL('b', "bytes", NULL, use_bytes, "as --apparent-size -B1"),
    OPT_CALL('k', NULL, NULL, use_kibibytes, "as -B1K (default)"),
    OPT_CALL('m', NULL, NULL, use_mebibytes, "as -B1M"),
    OPT_CALL('B', "block-size", "SIZE", set_block_size, "show sizes in units of SIZE"),
    OPT_CHOICE('h', "human-readable", style.base, 1024, "show sizes as 1.5K or 20M"),
    OPT_CHOICE(0, "si", style.base, 1000, "as -h, in powers of 1000"),
    OPT_CALL('t', "threshold", "SIZE", set_threshold, "list from SIZE up, or from -SIZE down"),
    OPT_LIST(0, "exclude", "PATTERN", excluded, "leave out what matches"),
    OPT_CALL('X', "exclude-from", "FILE", exclude_from, "read such patterns from FILE"),
    OPT_FLAG('l', "count-links", count_links, "count each hard link"),
    OPT_CHOICE('L', "dereference", follow, WALK_FOLLOW_ALL, "follow symbolic links"),
    OPT_CHOICE('D', "dereference-args", follow, WALK_FOLLOW_ROOT, "as -L, for operands"),
    OPT_CHOICE('H', NULL, follow, WALK_FOLLOW_ROOT, NULL),
    OPT_CHOICE('P', "no-dereference", follow, WALK_FOLLOW_NONE, "follow no links (default)"),
    OPT_FLAG(0, "time", show_time, "show the latest time of modification"),
    OPT_TEXT(0, "time-style", "STYLE", time_style, "full-iso, long-iso, iso or +FORMAT"),
    OPT_FLAG('0', "null", zero, "end each line with NUL"),
    OPT_NO_EFFECT('x', "one-file-system", NULL, "there is only one"),
    {0}};

static void print_usage(Task *task, Usage usage, const char *path) {
  State *state = task->state;
  append_size(&task->out, usage.size, state->style);
  if (state->show_time) {
    out_byte(task, '\t');
    append_time(&task->out, state->time_style, &state->zone, usage.newest);
  }
  out_byte(task, '\t');
  out_line(task, str_from(path), state->zero ? '\0' : '\n');
}

// A pattern may match the path from the start of any component.
static bool is_excluded(const State *state, const char *path) {
  for (size_t i = 0; i < state->excluded.count; i++)
    for (const char *at = path; *at; at++)
      if ((at == path || at[-1] == '/') &&
          glob_match(str_from(state->excluded.items[i]), str_from(at), 0))
        return true;
  return false;
}

static bool is_counted_already(Task *task, const Stat *stat) {
  State *state = task->state;
  bool may_repeat = task->argc > 1 || state->follow == WALK_FOLLOW_ALL ||
                    (stat->type != NODE_FOLDER && stat->links > 1);
  if (state->count_links || !may_repeat) return false;
  uint32_t count = state->seen.count;
  map_put(&task->heap, &state->seen, inode_key(stat));
  return state->seen.count == count;
}

static void add(Usage *sum, Usage part) {
  sum->size += part.size;
  sum->newest = MAX(sum->newest, part.newest);
}

static void visit(Task *task, Walk *walk) {
  State *state = task->state;
  bool leaving = walk->event == WALK_LEAVE;
  if (!leaving && (is_excluded(state, walk->path) || is_counted_already(task, &walk->stat))) {
    walk_skip(walk);
    return;
  }
  Usage usage = {state->apparent ? walk->stat.size : disk_usage(&walk->stat), walk->stat.mtime};
  if (state->inodes) usage.size = 1;
  Tally tally = {usage, usage};
  if (walk->event == WALK_ENTER) {
    vec_push(&task->heap, &state->tallies, tally);
    return;
  }
  if (leaving)
    tally = vec_pop(&state->tallies);
  else
    add(&vec_last(&state->tallies).own, usage);
  add(&vec_last(&state->tallies).whole, tally.whole);

  usage = state->separate ? tally.own : tally.whole;
  int64_t size = (int64_t)usage.size;
  if (state->threshold < 0 ? size > -state->threshold : size < state->threshold) return;
  if ((int64_t)walk->depth <= state->max_depth && (leaving || state->all || !walk->depth))
    print_usage(task, usage, walk->path);
}

static void init(Task *task) {
  State *state = task->state;
  if (!size_style_from_env(task, "DU_BLOCK_SIZE", &state->style)) state->style.unit = 1024;
  state->max_depth = INT64_MAX;
  state->time_style = "long-iso";
}

static Flow start(Task *task) {
  State *state = task->state;
  if (state->summarize && state->all)
    return command_usage_error(task, "cannot both summarize and show all entries");
  if (state->summarize && state->max_depth && state->max_depth != INT64_MAX)
    return command_usage_error(task, "summarizing conflicts with --max-depth");
  if (state->max_depth < 0) return command_usage_error(task, "invalid maximum depth");
  if (state->summarize) state->max_depth = 0;
  if (state->inodes) state->style = (SizeStyle){.base = state->style.base, .unit = 1};
  state->time_style =
      strcmp(state->time_style, "iso") ? time_style_format(state->time_style) : "%F";
  if (!state->time_style) return command_usage_error(task, "invalid argument for ‘time style’");
  if (state->show_time && !task_zone(task, &state->zone)) return FLOW_EXIT;

  vec_push(&task->heap, &state->tallies, (Tally){0});
  Walk walk = {.heap = &task->heap, .place = &task->place, .follow = state->follow};
  for (int i = 0; i < MAX(task->argc, 1); i++) {
    for (walk_begin(&walk, task->argc ? task->argv[i] : "."); walk_next(&walk);) {
      if (walk.event == WALK_MISSING)
        report_failure(task, "cannot access", walk.path, walk.err);
      else if (walk.event == WALK_UNREADABLE)
        report_failure(task, "cannot read directory", walk.path, walk.err);
      else if (walk.event != WALK_CYCLE)
        visit(task, &walk);
    }
  }
  if (state->total) print_usage(task, state->tallies.items[0].whole, "total");
  return FLOW_EXIT;
}

const Command cmd_du = {.name = "du",
                        .usage = "[OPTION]... [FILE]...",
                        .summary = "add up the space that files take",
                        .options = options,
                        .state_size = sizeof(State),
                        .init = init,
                        .start = start};
