#include "kernel/command.h"
#include "lib/base/map.h"

typedef struct {
  bool list;
  Map allowed;
  Buf name;
} State;

static const Option options[] = {
    OPT_FLAG('v', "variables", list, "print the variables that SHELL-FORMAT names"), {0}};

// Finds the next $NAME or ${NAME}, and moves `rest` past it. `before` is all that precedes it.
static bool next_reference(Str *rest, Str *before, Str *name) {
  const char *end = rest->data + rest->len;
  for (const char *at = rest->data; (at = memchr(at, '$', (size_t)(end - at))); at++) {
    bool braced = at + 1 < end && at[1] == '{';
    const char *start = at + 1 + braced, *stop = start;
    while (stop < end && ascii_is_word(*stop)) stop++;
    if (stop == start || ascii_is_digit(*start) || (braced && (stop == end || *stop != '}')))
      continue;
    *before = str_span(rest->data, at);
    *name = str_span(start, stop);
    *rest = str_span(stop + braced, end);
    return true;
  }
  return false;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (task->argc > 1) return command_error(task, 1, "too many arguments");
  if (state->list && task->argc == 0) return command_error(task, 1, "missing arguments");
  Str format = str_from(task->argc ? task->argv[0] : ""), before, name;
  while (next_reference(&format, &before, &name)) {
    if (state->list) out_line(task, name, '\n');
    map_put(&task->heap, &state->allowed, name);
  }
  state->name.heap = &task->heap;
  task->feed->count = 0;
  return state->list ? FLOW_EXIT : FLOW_ON;
}

static Flow lines(Task *task, Str rest) {
  State *state = task->state;
  for (Str before, name; next_reference(&rest, &before, &name);) {
    if (work_interrupted(1 + (uint32_t)task->env->count)) return FLOW_EXIT;
    if (task->argc > 0 && !map_find(&state->allowed, name)) {
      out_str(task, str_span(before.data, rest.data));
      continue;
    }
    state->name.len = 0;
    buf_str(&state->name, name);
    const char *value = env_get(task->env, buf_cstr(&state->name));
    out_str(task, before);
    if (value) out_text(task, value);
  }
  out_str(task, rest);
  return FLOW_ON;
}

const Command cmd_envsubst = {
    .name = "envsubst",
    .usage = "[OPTION] [SHELL-FORMAT]",
    .summary = "Replace $NAME and ${NAME} in standard input with environment variables.\n"
               "With SHELL-FORMAT, only those that it names are replaced.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .lines = lines,
};
