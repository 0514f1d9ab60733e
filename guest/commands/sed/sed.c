#include "commands/sed/machine.h"
#include "kernel/whole_file.h"

enum { DEFAULT_LINE_LENGTH = 70 };

typedef struct {
  const char *text;
  bool is_path;
} Piece;

typedef struct {
  Machine machine;
  bool null_data;
  VEC(Piece) pieces;
  size_t loaded;
  File *loading;
} State;

static bool add_piece(Task *task, const char *text, bool is_path) {
  State *state = task->state;
  vec_push(&task->heap, &state->pieces, (Piece){text, is_path});
  return true;
}

static bool add_expression(Task *task, const char *text) { return add_piece(task, text, false); }
static bool add_file(Task *task, const char *path) { return add_piece(task, path, true); }

static const Option options[] = {
    OPT_FLAG('n', "quiet", machine.script.quiet, "print only what the script says to"),
    OPT_FLAG(0, "silent", machine.script.quiet, NULL),
    OPT_CALL('e', "expression", "SCRIPT", add_expression, "add to the script"),
    OPT_CALL('f', "file", "FILE", add_file, "add the contents of FILE to the script"),
    OPT_FLAG('E', "regexp-extended", machine.script.extended, "use extended regular expressions"),
    OPT_FLAG('r', NULL, machine.script.extended, NULL),
    OPT_TEXT('i', "in-place", "[SUFFIX]", machine.backup,
             "edit the files; with SUFFIX, keep backups"),
    OPT_FLAG(0, "follow-symlinks", machine.follow_links, "with -i, edit what a link points to"),
    OPT_NUMBER('l', "line-length", "N", machine.line_length, "where the l command wraps lines"),
    OPT_FLAG('s', "separate", machine.separate, "treat each file as a separate input"),
    OPT_FLAG('z', "null-data", null_data, "lines end in NUL"),
    OPT_FLAG(0, "zero-terminated", null_data, NULL),
    OPT_FLAG(0, "sandbox", machine.script.sandboxed, "refuse the e, r and w commands"),
    OPT_NO_EFFECT('u', "unbuffered", NULL, "read no more than is needed, as is always done"),
    OPT_NO_EFFECT('b', "binary", NULL, NULL),
    {0}};

static void init(Task *task) {
  Machine *machine = task->state;
  machine->line_length = DEFAULT_LINE_LENGTH;
  machine->script.text.heap = machine->edited.heap = machine->scratch.heap = &task->heap;
  machine->pattern = (Space){STR(""), {.heap = &task->heap}, .terminated = true};
  machine->hold = machine->pattern;
  machine->output.buffer = &task->out;
}

static Flow start(Task *task) {
  State *state = task->state;
  Machine *machine = &state->machine;
  if (state->pieces.count == 0) {
    if (task->argc == 0) return command_usage_error(task, "no script was given");
    add_expression(task, *task->argv++);
    task->argc--;
  }
  if (machine->backup && task->argc == 0)
    return command_error(task, STATUS_PANIC, "no input files");
  machine->separate |= machine->backup != NULL;
  machine->script.bytes = env_uses_bytes(task->env);
  machine->script.delimiter = state->null_data ? '\0' : '\n';
  return FLOW_ON;
}

// IO_ERROR follows command_error.
static Io load_piece(Task *task, State *state, Piece piece) {
  Str text = str_from(piece.text);
  if (piece.is_path) {
    Err err;
    Io io = whole_file_read(task, piece.text, &state->loading, &text, &err);
    if (err)
      command_error(task, STATUS_PANIC, "couldn't open file %s: %s", piece.text, err_text(err));
    if (io != IO_OK) return io;
    if (str_ends(text, STR("\n"))) text.len--;
  }
  Script *script = &state->machine.script;
  vec_push(&task->heap, &script->sources,
           (Source){piece.is_path ? piece.text : NULL, script->text.len});
  buf_str(&script->text, text);
  buf_byte(&script->text, '\n');
  return IO_OK;
}

static Step step(Task *task) {
  State *state = task->state;
  Script *script = &state->machine.script;
  for (; state->loaded < state->pieces.count; state->loaded++) {
    Io io = load_piece(task, state, state->pieces.items[state->loaded]);
    if (io != IO_OK) return io == IO_WAIT ? STEP_WAIT : STEP_DONE;
  }
  if (script->code.count == 0 && !script_compile(task, script)) return STEP_DONE;
  return machine_run(task, &state->machine);
}

const Command cmd_sed = {.name = "sed",
                         .usage = "[OPTION]... SCRIPT [FILE]...",
                         .summary = "Edit lines as they pass",
                         .options = options,
                         .state_size = sizeof(State),
                         .init = init,
                         .start = start,
                         .step = step};
