// The awk command: its options, and its steps.
#include "commands/awk/syntax.h"
#include "kernel/whole_file.h"

typedef struct {
  Awk awk;
  Words assignments; // from -v and -F, in order
  Words files;       // of the program; -e's text has a NULL here, and lies in `texts`
  Words texts, includes;
  size_t loaded, loaded_texts;
  File *loading;
  int first_operand;
} State;

static bool set_separator(Task *task, const char *value) {
  State *state = task->state;
  Buf assignment = {.heap = &task->heap};
  buf_printf(&assignment, "FS=%s", value);
  vec_push(&task->heap, &state->assignments, buf_cstr(&assignment));
  return true;
}

static bool add_text(Task *task, const char *value) {
  State *state = task->state;
  vec_push(&task->heap, &state->files, NULL);
  vec_push(&task->heap, &state->texts, str_copy(&task->heap, str_from(value)));
  return true;
}

static const Option options[] = {
    OPT_CALL('F', "field-separator", "FS", set_separator, "split fields at FS"),
    OPT_LIST('v', "assign", "NAME=VALUE", assignments, "set a variable before BEGIN"),
    OPT_LIST('f', "file", "FILE", files, "read the program from FILE"),
    OPT_CALL('e', "source", "TEXT", add_text, "add TEXT to the program"),
    OPT_LIST('i', "include", "FILE", includes,
             "add FILE to the program; 'inplace' edits the inputs"),
    OPT_FLAG('b', "characters-as-bytes", awk.bytes, "count bytes, as LC_ALL=C does"),
    OPT_FLAG('k', "csv", awk.csv, "read comma-separated values, with quotes"),
    OPT_NO_EFFECT('r', "re-interval", NULL, "allow {n,m} in patterns, as is the default"),
    {0}};

static void add_source(Awk *awk, const char *name, Str text) {
  AwkProgram *program = &awk->program;
  vec_push(awk->heap, &program->sources, (AwkSource){name, (uint32_t)program->text.len});
  buf_str(&program->text, text);
  buf_byte(&program->text, '\n');
}

static void add_file(Awk *awk, const char *name, Str text, Err err) {
  if (err)
    awk_fail(awk, "cannot open source file `%s' for reading: %s", name, err_text(err));
  else
    add_source(awk, name, text);
}

void awk_include(Awk *awk, const char *name) {
  if (strcmp(name, "inplace") == 0 || strcmp(name, "inplace.awk") == 0) {
    awk->input.in_place = true;
    return;
  }
  for (size_t i = 0; i < awk->program.sources.count; i++) {
    const char *known = awk->program.sources.items[i].name;
    if (known && strcmp(known, name) == 0) return;
  }
  Str text = {0};
  Buf longer = {.heap = awk->heap};
  buf_printf(&longer, "%s.awk", name);
  Err err = vfs_read(&awk->task->place, name, &text);
  if (err && !vfs_read(&awk->task->place, buf_cstr(&longer), &text)) err = ERR_NONE;
  add_file(awk, name, text, err);
}

static Flow start(Task *task) {
  State *state = task->state;
  Awk *awk = &state->awk;
  awk->task = task;
  awk->heap = &task->heap;
  Buf *buffers[] = {&awk->program.text, &awk->record.own, &awk->input.edited, &awk->held,
                    &awk->scratch,      &awk->digits,     &awk->padded,       &awk->unreturned,
                    &awk->outgoing,     &awk->stream_key};
  for (size_t i = 0; i < COUNT_OF(buffers); i++) buffers[i]->heap = awk->heap;
  awk->seed = 1;
  awk->bytes |= env_uses_bytes(task->env);
  awk_variables_create(awk);
  if (state->files.count == 0) {
    if (task->argc == 0) return command_usage_error(task, "missing program");
    add_text(task, task->argv[0]);
    state->first_operand = 1;
  }
  for (size_t i = 0; i < state->includes.count; i++) awk_include(awk, state->includes.items[i]);
  return awk->failed ? FLOW_EXIT : FLOW_ON;
}

// False: wait, since a program can come down a pipe.
static bool load_sources(Task *task, State *state) {
  Awk *awk = &state->awk;
  for (; state->loaded < state->files.count && !awk->failed; state->loaded++) {
    const char *path = state->files.items[state->loaded];
    if (!path) {
      add_source(awk, NULL, str_from(state->texts.items[state->loaded_texts++]));
      continue;
    }
    Str text = {0};
    Err err;
    if (whole_file_read(task, path, &state->loading, &text, &err) == IO_WAIT) return false;
    add_file(awk, path, text, err);
  }
  return true;
}

static void prepare(Task *task, State *state) {
  Awk *awk = &state->awk;
  AwkList parts[PART_COUNT] = {0};
  if (!awk->failed) awk_parse(awk, parts);
  if (!awk->failed) awk_compile(awk, parts);
  awk->globals = awk->program.globals.items;
  if (awk->failed) return;
  awk_choose_separators(awk);
  awk_variables_import(awk, task->argv + state->first_operand, task->argc - state->first_operand);
  for (size_t i = 0; i < state->assignments.count; i++) {
    const char *assignment = state->assignments.items[i];
    if (!awk_assign_text(awk, str_from(assignment)))
      awk_fail(awk, "`%s' argument to `-v' not in `var=value' form", assignment);
  }
  vec_reserve(awk->heap, &awk->stack, awk->program.stack_needed);
  awk->at = awk->program.code.items;
}

static Step step(Task *task) {
  State *state = task->state;
  Awk *awk = &state->awk;
  if (!awk->at) {
    if (!load_sources(task, state)) return STEP_WAIT;
    prepare(task, state);
    if (awk->failed) return STEP_DONE;
  }
  if (awk->phase != PHASE_CLOSING) {
    Step result = awk_run(awk);
    awk_record_detach(awk);
    awk_readers_settle(awk);
    if (result != STEP_DONE && !awk->failed) return result;
    awk->phase = PHASE_CLOSING;
    awk_input_finish_edit(awk);
  }
  if (!awk_close_all(awk)) return STEP_WAIT;
  return STEP_DONE;
}

#define AWK_COMMAND(command_name)                                                                  \
  {.name = (command_name),                                                                         \
   .usage = "[OPTION]... ['PROGRAM'] [FILE | NAME=VALUE]...",                                      \
   .summary = "Scan records and fields with an awk program, as gawk does",                         \
   .options = options,                                                                             \
   .state_size = sizeof(State),                                                                    \
   .flags = COMMAND_IN_ORDER,                                                                      \
   .start = start,                                                                                 \
   .step = step}

const Command cmd_awk = AWK_COMMAND("awk");
const Command cmd_gawk = AWK_COMMAND("gawk");
