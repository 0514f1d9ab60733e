// The bc command: its options, and its sources.
#include "commands/bc/bc.h"
#include "kernel/whole_file.h"

enum { LINE_LENGTH = 70, LIBRARY_SCALE = 20 };
// Past this size, an unfinished line is compiled again only when it has doubled.
enum { LONG_LINE = 16 << 10 };

typedef struct {
  Bc bc;
  bool with_library;
  BcSource file, input;
  size_t too_little; // this many bytes of standard input are known not to finish a line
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
             .scale = state->with_library ? LIBRARY_SCALE : 0,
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
  if (state->with_library) bc_add_library(bc);
  state->input = (BcSource){.name = "(standard_in)", .line = 1};
  return FLOW_ON;
}

// False: wait.
static bool load_file(Task *task, State *state) {
  const char *path = task->argv[state->next_file];
  Str text;
  Err err;
  Io io = whole_file_read(task, path, &state->loading, &text, &err);
  if (io == IO_WAIT) return false;
  if (io == IO_OK) {
    state->file = (BcSource){path, {str_copy(&task->heap, text), text.len}, 1};
  } else {
    err_printf(task, "File %s is unavailable.\n", path);
    task->status = 1;
    state->bc.halted = true;
  }
  state->next_file++;
  return true;
}

// Compiles a line of standard input, if all of it has come. IO_OK: go on.
static Io compile_input(Task *task, State *state) {
  File *file = task_fd(task, 0);
  Str text;
  Io io = file_peek(task, file, state->too_little, &text);
  if (io == IO_ERROR) command_error(task, 1, "cannot read standard input");
  if (io == IO_WAIT || io == IO_ERROR || text.len == 0) return io;
  state->input.rest = text;
  bool has_newline = memchr(text.data, '\n', text.len);
  if ((has_newline || io == IO_END) && bc_compile_line(&state->bc, &state->input, io == IO_END)) {
    file_consume(file, text.len - state->input.rest.len);
    state->too_little = 0;
  } else {
    state->too_little = text.len > LONG_LINE ? 2 * text.len : text.len;
  }
  return IO_OK;
}

static Step step(Task *task) {
  State *state = task->state;
  Bc *bc = &state->bc;
  for (;;) {
    Step result = bc_run(bc);
    if (result != STEP_DONE || bc->halted) return result;
    if (work_should_yield(1)) return STEP_MORE;
    if (state->file.rest.len > 0) {
      bc_compile_line(bc, &state->file, true);
    } else if (state->next_file < task->argc) {
      if (!load_file(task, state)) return STEP_WAIT;
    } else {
      Io io = compile_input(task, state);
      if (io != IO_OK) return io == IO_WAIT ? STEP_WAIT : STEP_DONE;
    }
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
