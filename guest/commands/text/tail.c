#include "commands/kit/arguments.h"
#include "commands/text/head_tail.h"

#include <stdlib.h>

typedef enum { FOLLOW_DESCRIPTOR, FOLLOW_NAME } FollowBy;

typedef struct {
  const char *path;
  File *file; // NULL while there is none by that name
} FollowedFile;

typedef struct {
  HeadTail portion;
  bool counted, follow, retry;
  int follow_by;
  int64_t pid;
  Time interval;

  VEC(FollowedFile) followed;
  const char *latest_path; // whose header was printed last
  bool read_any;
} State;

static bool set_count(Task *task, const char *value, bool in_bytes) {
  State *state = task->state;
  HeadTail *portion = &state->portion;
  state->counted = true;
  portion->from_end = value[0] != '+';
  if (!head_tail_set_count(task, value + (value[0] == '-'), in_bytes)) return false;
  if (!portion->from_end && portion->count > 0) portion->count--;
  return true;
}

static bool set_bytes(Task *task, const char *value) { return set_count(task, value, true); }
static bool set_lines(Task *task, const char *value) { return set_count(task, value, false); }

static bool set_follow(Task *task, const char *value) {
  State *state = task->state;
  state->follow = true;
  state->follow_by =
      argument_choice(task, "--follow", value ? value : "descriptor", "descriptor name");
  return state->follow_by >= 0;
}

static bool set_follow_and_retry(Task *task, const char *value) {
  (void)value;
  ((State *)task->state)->retry = true;
  return set_follow(task, "name");
}

static bool set_interval(Task *task, const char *value) {
  char *end;
  double seconds = strtod(value, &end);
  if (end == value || *end || !(seconds >= 0)) {
    command_error(task, 1, "invalid number of seconds: %s", quoted_value(task, value));
    return false;
  }
  ((State *)task->state)->interval = (Time)(MIN(MAX(seconds, 0.001), 1e9) * TIME_SECOND);
  return true;
}

static const Option options[] = {
    OPT_CALL('c', "bytes", "N", set_bytes, "print the last N bytes; for +N, from byte N on"),
    OPT_CALL('n', "lines", "N", set_lines, "print the last N lines; for +N, from line N on"),
    OPT_CALL(OPTION_DIGITS, NULL, "N", set_lines, NULL),
    OPT_CALL('f', NULL, NULL, set_follow, "go on printing as the file grows"),
    OPT_CALL(0, "follow", "[HOW]", set_follow, "like -f, by descriptor or by name"),
    OPT_CALL('F', NULL, NULL, set_follow_and_retry, "the same as --follow=name --retry"),
    OPT_NO_EFFECT(0, "max-unchanged-stats", "N", "ignored: names are checked each time"),
    OPT_NUMBER(0, "pid", "PID", pid, "with -f, stop once this process has ended"),
    OPT_FLAG(0, "retry", retry, "with -f, keep trying to open a missing file"),
    OPT_CALL('s', "sleep-interval", "N", set_interval, "with -f, look every N seconds"),
    OPT_CHOICE('q', "quiet", portion.headers, HEADERS_NEVER, "never print the files' names"),
    OPT_CHOICE(0, "silent", portion.headers, HEADERS_NEVER, NULL),
    OPT_CHOICE('v', "verbose", portion.headers, HEADERS_ALWAYS, "always print the files' names"),
    OPT_FLAG('z', "zero-terminated", portion.zero, "lines end in NUL"),
    {0}};

static void init(Task *task) {
  State *state = task->state;
  state->portion.from_end = true;
  state->portion.count = 10;
  head_tail_respell_first_option(task);
  state->interval = TIME_SECOND / 50;
}

static Flow start(Task *task) {
  State *state = task->state;
  const char *first = task->argc == 1 || task->argc == 2 ? task->argv[0] : "";
  if (!state->counted && first[0] == '+' && ascii_is_digit(first[1])) {
    if (!set_lines(task, first)) return FLOW_EXIT;
    task->feed->paths = ++task->argv;
    task->feed->count = (size_t)--task->argc;
  }
  bool prints_nothing = state->portion.from_end && state->portion.count == 0;
  return prints_nothing && !state->follow ? FLOW_EXIT : FLOW_ON;
}

static Flow unreadable(Task *task, const char *path, Err err) {
  State *state = task->state;
  if (state->follow && state->retry)
    vec_push(&task->heap, &state->followed, (FollowedFile){path, NULL});
  return head_tail_unreadable(task, path, err);
}

static Flow close_input(Task *task) {
  State *state = task->state;
  Feed *feed = task->feed;
  Stat stat;
  file_stat(feed->file, &stat);
  if (state->follow && stat.type == NODE_FILE) {
    FollowedFile followed = {feed->path, task_own(task, file_retain(feed->file))};
    vec_push(&task->heap, &state->followed, followed);
  }
  state->latest_path = feed->path;
  state->read_any = true;
  return head_tail_close(task);
}

static void reopen_if_replaced(Task *task, FollowedFile *followed) {
  Stat named, open = {0};
  if (followed->file) file_stat(followed->file, &open);
  if (vfs_stat(&task->place, followed->path, &named) || named.inode == open.inode) return;
  File *file;
  if (named.type != NODE_FILE || task_open_input(task, followed->path, &file)) return;
  command_error(task, 0, "%s has %s;  following new file", quoted(task, followed->path),
                followed->file ? "been replaced" : "appeared");
  if (followed->file) task_close(task, followed->file);
  followed->file = file;
}

// False if there was none.
static bool print_growth(Task *task, const FollowedFile *followed) {
  State *state = task->state;
  Stat stat;
  uint64_t offset;
  file_stat(followed->file, &stat);
  if (!file_tell(followed->file, &offset) && offset > stat.size) {
    command_error(task, 0, "%s: file truncated", quoted_if_needed(task, followed->path));
    file_seek(followed->file, 0);
  }
  Str data;
  if (file_peek(task, followed->file, 0, &data) != IO_OK) return false;
  if (state->latest_path != followed->path) head_tail_print_header(task, followed->path);
  state->latest_path = followed->path;
  out_str(task, data);
  file_consume(followed->file, data.len);
  return true;
}

static Flow follow(Task *task) {
  State *state = task->state;
  if (state->followed.count == 0) {
    if (state->follow && !state->read_any) command_error(task, 1, "no files remaining");
    return FLOW_EXIT;
  }
  bool grew = false;
  for (size_t i = 0; i < state->followed.count; i++) {
    FollowedFile *followed = &state->followed.items[i];
    if (followed->file && print_growth(task, followed)) {
      grew = true;
    } else if (!followed->file || state->follow_by == FOLLOW_NAME) {
      reopen_if_replaced(task, followed);
    }
  }
  if (grew) return FLOW_ON;
  if (state->pid && !task_find((int)state->pid)) return FLOW_EXIT;
  task_set_alarm(task, clock_now() + state->interval);
  return FLOW_WAIT;
}

const Command cmd_tail = {
    .name = "tail",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Print the last 10 lines of each file.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .start = start,
    .unreadable = unreadable,
    .open = head_tail_open,
    .block = head_tail_block,
    .close = close_input,
    .generate = follow,
};
