// The bc command: its options, and its sources.
#include "commands/bc/bc.h"

enum { LINE_LENGTH = 70 };

typedef struct {
  Bc bc;
  bool with_library;
  BcSource library, file;
  int next_file;
  File *loading;
} State;

static const Option options[] = {
    OPT_FLAG('l', "mathlib", with_library, "define s, c, a, l, e and j, and set scale to 20"),
    OPT_NO_EFFECT('q', "quiet", NULL, "print no welcome, as is the default"),
    {0}};

static BcSymbol *create_setting(Bc *bc, const char *name, int64_t value) {
  BcSymbol *symbol = bc_symbol(bc, str_from(name));
  symbol->value = decimal_from_int(bc->heap, value);
  return symbol;
}

static Flow start(Task *task) {
  State *state = task->state;
  Bc *bc = &state->bc;
  *bc = (Bc){.task = task,
             .heap = &task->heap,
             .ibase = 10,
             .obase = 10,
             .main = {.name = "(main)"},
             .line_length = LINE_LENGTH,
             .digits = {.heap = &task->heap}};
  bc->scale_symbol = create_setting(bc, "scale", bc->scale);
  bc->ibase_symbol = create_setting(bc, "ibase", bc->ibase);
  bc->obase_symbol = create_setting(bc, "obase", bc->obase);
  bc->last_symbol = create_setting(bc, "last", 0);
  const char *setting = env_get(task->env, "BC_LINE_LENGTH");
  int64_t length;
  if (setting && str_to_int(str_from(setting), &length) && (length == 0 || length >= 3))
    bc->line_length = (size_t)MIN(length, INT32_MAX);
  const char *arguments = env_get(task->env, "BC_ENV_ARGS");
  if (arguments && *arguments)
    return command_error(task, 1, "BC_ENV_ARGS is not supported here; pass its words as arguments");
  if (state->with_library) state->library.rest = str_from(bc_math_library);
  return FLOW_ON;
}

// False: wait.
static bool load_file(Task *task, State *state) {
  const char *path = task->argv[state->next_file];
  Str text;
  Err err = state->loading ? ERR_NONE : task_open_input(task, path, &state->loading);
  Io io = err ? IO_ERROR : file_peek_all(task, state->loading, &text);
  if (io == IO_WAIT) return false;
  if (io == IO_OK) {
    state->file = (BcSource){path, {str_copy(&task->heap, text), text.len}, 1};
    file_consume(state->loading, text.len);
  } else {
    err_printf(task, "File %s is unavailable.\n", path);
    task->status = 1;
    state->bc.halted = true;
  }
  state->loading = NULL;
  state->next_file++;
  return true;
}

static Step step(Task *task) {
  State *state = task->state;
  Bc *bc = &state->bc;
  for (;;) {
    Step result = bc_run(bc);
    if (result != STEP_DONE || bc->halted) return result;
    if (work_should_yield(1)) return STEP_MORE;
    BcSource *source = state->library.rest.len > 0 ? &state->library : &state->file;
    if (source->rest.len == 0 && state->next_file < task->argc) {
      if (!load_file(task, state)) return STEP_WAIT;
      continue;
    }
    if (source->rest.len == 0) {
      if (!bc_load_input(bc)) return STEP_WAIT;
      source = &bc->input;
    }
    if (source->rest.len == 0) return STEP_DONE;
    if (bc_compile_line(bc, source)) bc_start_main(bc);
  }
}

const Command cmd_bc = {
    .name = "bc",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Calculate with decimals of any size, from the files and then standard input",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .step = step};
