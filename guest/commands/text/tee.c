#include "commands/kit/arguments.h"

typedef enum { ON_ERROR_WARN, ON_ERROR_WARN_NOPIPE, ON_ERROR_EXIT, ON_ERROR_EXIT_NOPIPE } OnError;

typedef struct {
  const char *path;
  File *file;
} Output;

typedef struct {
  bool append, ignore_interrupts;
  int on_error;
  VEC(Output) outputs;
} State;

static bool set_output_error(Task *task, const char *value) {
  State *state = task->state;
  task->ignored |= 1u << SIGNAL_PIPE;
  if (!value) value = "warn-nopipe";
  state->on_error =
      argument_choice(task, "--output-error", value, "warn warn-nopipe exit exit-nopipe");
  return state->on_error >= 0;
}

static const Option options[] = {
    OPT_FLAG('a', "append", append, "add to the files instead of replacing them"),
    OPT_FLAG('i', "ignore-interrupts", ignore_interrupts, "ignore the interrupt signal"),
    OPT_CALL('p', NULL, NULL, set_output_error, "go on when a pipe's reader has left"),
    OPT_CALL(0, "output-error", "[MODE]", set_output_error,
             "on a write error: warn, warn-nopipe, exit or exit-nopipe"),
    {0}};

static Flow report(Task *task, const char *path, Err err) {
  int on_error = ((State *)task->state)->on_error;
  if (err == ERR_PIPE && on_error != ON_ERROR_EXIT && on_error != ON_ERROR_WARN) return FLOW_ON;
  command_error(task, 1, "%s: %s", quoted_if_needed(task, path), err_text(err));
  return on_error >= ON_ERROR_EXIT ? FLOW_EXIT : FLOW_ON;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (state->ignore_interrupts) task->ignored |= 1u << SIGNAL_INT;
  vec_push(&task->heap, &state->outputs, (Output){"standard output", task_fd(task, 1)});
  for (int i = 0; i < task->argc; i++) {
    Output output = {.path = task->argv[i]};
    Err err =
        task_open(task, output.path, state->append ? OPEN_EXTEND : OPEN_REPLACE, &output.file);
    if (!err) vec_push(&task->heap, &state->outputs, output);
    if (err && report(task, output.path, err) == FLOW_EXIT) return FLOW_EXIT;
  }
  task->feed->count = 0;
  return FLOW_ON;
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  size_t working = 0;
  for (size_t i = 0; i < state->outputs.count; i++) {
    Output output = state->outputs.items[i];
    Err err = file_forward(task, output.file, task->feed->file, data);
    if (!err) state->outputs.items[working++] = output;
    if (err && report(task, output.path, err) == FLOW_EXIT) return FLOW_EXIT;
  }
  state->outputs.count = working;
  return working ? FLOW_ON : FLOW_EXIT;
}

const Command cmd_tee = {
    .name = "tee",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Copy standard input to each file and to standard output.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .block = block,
};
