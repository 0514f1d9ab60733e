#include "commands/text/head_tail.h"

typedef HeadTail State;

static bool set_count(Task *task, const char *value, bool in_bytes) {
  State *state = task->state;
  state->from_end = value[0] == '-';
  return head_tail_set_count(task, value + state->from_end, in_bytes);
}

static bool set_bytes(Task *task, const char *value) { return set_count(task, value, true); }
static bool set_lines(Task *task, const char *value) { return set_count(task, value, false); }

static const Option options[] = {
    OPT_CALL('c', "bytes", "N", set_bytes, "print the first N bytes; for -N, all but the last N"),
    OPT_CALL('n', "lines", "N", set_lines, "print the first N lines; for -N, all but the last N"),
    OPT_CALL(OPTION_DIGITS, NULL, "N", set_lines, NULL),
    OPT_CHOICE('q', "quiet", headers, HEADERS_NEVER, "never print the files' names"),
    OPT_CHOICE(0, "silent", headers, HEADERS_NEVER, NULL),
    OPT_CHOICE('v', "verbose", headers, HEADERS_ALWAYS, "always print the files' names"),
    OPT_FLAG('z', "zero-terminated", zero, "lines end in NUL"),
    {0}};

static void init(Task *task) {
  State *state = task->state;
  state->keep_front = true;
  state->count = 10;
  head_tail_respell_first_option(task);
}

const Command cmd_head = {
    .name = "head",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Print the first 10 lines of each file.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .unreadable = head_tail_unreadable,
    .open = head_tail_open,
    .block = head_tail_block,
    .close = head_tail_close,
};
