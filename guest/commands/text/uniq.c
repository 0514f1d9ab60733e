#include "commands/kit/arguments.h"
#include "commands/kit/line_number.h"
#include "commands/kit/paths.h"
#include "commands/kit/scan.h"
#include "lib/base/for_size.h"

// Where empty lines go around groups.
enum { GAP_BETWEEN = 1, GAP_BEFORE = 2, GAP_AFTER = 4 };

typedef struct {
  bool count, repeated, unique, all_repeated, group, ignore_case, zero;
  int64_t skip_fields, skip_bytes, check_bytes;
  unsigned gaps;

  Str held;    // the group's first line, or its latest if all are printed
  Buf storage; // for `held`, between blocks
  int64_t seen;
  bool printed;
} State;

FOR_SIZE static bool set_all_repeated(Task *task, const char *value) {
  static const unsigned gaps[] = {0, GAP_BEFORE | GAP_BETWEEN, GAP_BETWEEN};
  State *state = task->state;
  int choice = value ? argument_choice(task, "--all-repeated", value, "none prepend separate") : 0;
  if (choice < 0) return false;
  state->all_repeated = state->repeated = true;
  state->gaps = gaps[choice];
  return true;
}

FOR_SIZE static bool set_group(Task *task, const char *value) {
  static const unsigned gaps[] = {0, GAP_BEFORE, GAP_AFTER, GAP_BEFORE | GAP_AFTER};
  State *state = task->state;
  int choice = value ? argument_choice(task, "--group", value, "separate prepend append both") : 0;
  if (choice < 0) return false;
  state->group = true;
  state->gaps = GAP_BETWEEN | gaps[choice];
  return true;
}

static const Option options[] = {
    OPT_FLAG('c', "count", count, "put the number of occurrences before each line"),
    OPT_FLAG('d', "repeated", repeated, "print only repeated lines, one for each group"),
    OPT_CALL('D', NULL, NULL, set_all_repeated, "print all repeated lines"),
    OPT_CALL(0, "all-repeated", "[METHOD]", set_all_repeated,
             "like -D, with empty lines: none, prepend or separate"),
    OPT_NUMBER('f', "skip-fields", "N", skip_fields, "do not compare the first N fields"),
    OPT_NUMBER(OPTION_DIGITS, NULL, "N", skip_fields, NULL),
    OPT_CALL(0, "group", "[METHOD]", set_group,
             "print all lines, with empty ones: separate, prepend, append or both"),
    OPT_FLAG('i', "ignore-case", ignore_case, "ignore ASCII case"),
    OPT_NUMBER('s', "skip-chars", "N", skip_bytes, "do not compare the first N bytes"),
    OPT_FLAG('u', "unique", unique, "print only lines that are not repeated"),
    OPT_FLAG('z', "zero-terminated", zero, "lines end in NUL"),
    OPT_NUMBER('w', "check-chars", "N", check_bytes, "compare at most N bytes"),
    {0}};

FOR_SIZE static void init(Task *task) {
  State *state = task->state;
  state->check_bytes = INT64_MAX;
  state->storage.heap = &task->heap;
}

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 0, 2)) return FLOW_EXIT;
  if (state->skip_fields < 0 || state->skip_bytes < 0 || state->check_bytes < 0) {
    return command_error(task, 1, "invalid negative number of fields or bytes");
  }
  if (state->group && (state->count || state->repeated || state->unique)) {
    return command_usage_error(task, "--group is mutually exclusive with -c/-d/-D/-u");
  }
  if (state->count && state->all_repeated) {
    return command_usage_error(task,
                               "printing all duplicated lines and repeat counts is meaningless");
  }
  if (state->zero) task->feed->delimiter = '\0';
  task->feed->count = MIN(task->feed->count, 1);
  return FLOW_ON;
}

FOR_SIZE static Flow open_input(Task *task) {
  if (task->argc < 2 || strcmp(task->argv[1], "-") == 0) return FLOW_ON;
  Err err = redirect_output(task, task->argv[1]);
  if (err)
    return command_error(task, 1, "%s: %s", quoted_if_needed(task, task->argv[1]), err_text(err));
  return FLOW_ON;
}

static Str compared_part(const State *state, Str line) {
  size_t at = 0;
  for (int64_t field = 0; field < state->skip_fields && at < line.len; field++) {
    while (at < line.len && is_field_blank(line.data[at])) at++;
    while (at < line.len && !is_field_blank(line.data[at])) at++;
  }
  line = str_drop(line, at);
  line = str_drop(line, (size_t)MIN(state->skip_bytes, (int64_t)line.len));
  return str_take(line, (size_t)MIN(state->check_bytes, (int64_t)line.len));
}

static bool parts_equal(const State *state, Str a, Str b) {
  a = compared_part(state, a);
  b = compared_part(state, b);
  if (!state->ignore_case || a.len != b.len) return scan_equal(a, b);
  for (size_t i = 0; i < a.len; i++) {
    char left = a.data[i], right = b.data[i];
    if (left != right && !(ascii_is_alpha(left) && (left ^ right) == 32)) return false;
  }
  return true;
}

static void print_held(Task *task, bool starts_group) {
  State *state = task->state;
  char ending = task->feed->delimiter;
  if (starts_group && state->gaps & (state->printed ? GAP_BETWEEN : GAP_BEFORE)) {
    buf_byte(&task->out, ending);
  }
  state->printed = true;
  if (state->count) {
    line_number_append(&task->out, (uint64_t)state->seen, 7);
    buf_byte(&task->out, ' ');
  }
  scan_append_line(&task->out, state->held, ending);
  out_commit(task);
}

// Whether a group's first line can be printed before the rest of the group is known.
static bool prints_at_once(const State *state) {
  return !state->count && !state->repeated && !state->unique;
}

static void end_group(Task *task) {
  State *state = task->state;
  if (state->seen == 0 || prints_at_once(state)) return;
  if (state->seen == 1 ? !state->repeated : !state->unique) print_held(task, false);
}

static Flow lines(Task *task, Str rest) {
  State *state = task->state;
  char ending = task->feed->delimiter;
  bool whole_lines = !state->skip_fields && !state->skip_bytes && !state->ignore_case &&
                     state->check_bytes == INT64_MAX;
  for (Str line; scan_line(&rest, ending, &line);) {
    bool same = whole_lines ? scan_equal(line, state->held) : parts_equal(state, line, state->held);
    if (!same || state->seen == 0) {
      end_group(task);
      state->held = line;
      state->seen = 1;
      if (prints_at_once(state)) print_held(task, true);
      continue;
    }
    if (state->all_repeated) print_held(task, state->seen == 1);
    if (state->all_repeated || state->group) state->held = line;
    if (state->group) print_held(task, false);
    state->seen++;
  }
  if (state->held.data != state->storage.data) {
    state->storage.len = 0;
    scan_append(&state->storage, state->held);
    state->held = buf_view(&state->storage);
  }
  return FLOW_ON;
}

FOR_SIZE static Flow finish(Task *task) {
  State *state = task->state;
  end_group(task);
  if (state->printed && state->gaps & GAP_AFTER) out_byte(task, task->feed->delimiter);
  return FLOW_ON;
}

const Command cmd_uniq = {
    .name = "uniq",
    .usage = "[OPTION]... [INPUT [OUTPUT]]",
    .summary = "Merge, count or report adjacent equal lines.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .start = start,
    .open = open_input,
    .lines = lines,
    .finish = finish,
};
