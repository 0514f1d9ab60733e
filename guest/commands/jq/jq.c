// The jq command: compiles the program, runs it on each input, and prints what it gives.
#include "commands/jq/arguments.h"
#include "commands/jq/machine.h"
#include "kernel/command.h"
#include "kernel/whole_file.h"

typedef enum { PHASE_LOAD, PHASE_NEXT_INPUT, PHASE_RUN, PHASE_PRINT } Phase;

typedef struct {
  Arguments arguments;
  Jq jq;
  Source source;
  Machine machine;
  Writer printer;
  Phase phase;
  size_t loaded; // how many of the named files
  File *loading;
  bool has_run;
  bool run_failed;   // as in jq, only the last input's failure shows in the exit status
  int output_status; // for --exit-status
} State;

extern const Command cmd_jq;

static Flow start(Task *task) {
  State *state = task->state;
  if (!jq_arguments_parse(task, &cmd_jq)) return FLOW_EXIT;
  Arguments *arguments = &state->arguments;
  state->jq = (Jq){.heap = &task->heap,
                   .task = task,
                   .error = JQ_NONE,
                   .scratch = {.heap = &task->heap},
                   .inputs = &arguments->inputs,
                   .style = &arguments->style,
                   .environment = JQ_NONE,
                   .library_path = arguments->library_path,
                   .program_folder = ".",
                   .unbuffered = arguments->unbuffered};
  state->source = (Source){"<top-level>", str_from(arguments->program ? arguments->program : ".")};
  arguments->inputs.jq = &state->jq;
  jq_printer_init(&state->printer, task, &arguments->style);
  state->output_status = STATUS_NO_OUTPUT;
  return FLOW_ON;
}

// After IO_OK, `data` lasts until the end of the step.
static Io read_whole(Task *task, const char *path, Str *data) {
  State *state = task->state;
  Err err;
  Io io = whole_file_read(task, path, &state->loading, data, &err);
  if (err) command_error(task, STATUS_USAGE, "Could not open %s: %s", path, err_text(err));
  return io;
}

static Io load_named_file(Task *task, const NamedFile *named) {
  State *state = task->state;
  Str data;
  Value value;
  Io io = read_whole(task, named->path, &data);
  if (io != IO_OK) return io;
  if (named->raw) {
    value = jq_string_repaired(&task->heap, data);
  } else if (!jq_parse_all(&task->heap, data, &value)) {
    command_error(task, STATUS_USAGE, "Bad JSON in --slurpfile %s %s: %s", named->name, named->path,
                  as_string(value)->data);
    return IO_ERROR;
  }
  jq_object_put(&task->heap, &state->arguments.named, named->name, value);
  return IO_OK;
}

static Io load_files(Task *task) {
  State *state = task->state;
  const Arguments *arguments = &state->arguments;
  for (; state->loaded < arguments->named_files.count; state->loaded++) {
    Io io = load_named_file(task, &arguments->named_files.items[state->loaded]);
    if (io != IO_OK) return io;
  }
  if (!arguments->from_file) return IO_OK;
  Str text;
  Io io = read_whole(task, arguments->program, &text);
  if (io != IO_OK) return io;
  state->source.text = (Str){str_copy(&task->heap, text), text.len};
  state->jq.program_folder = str_copy(&task->heap, path_folder(str_from(arguments->program)));
  return IO_OK;
}

static Step prepare(Task *task) {
  State *state = task->state;
  Io io = load_files(task);
  if (io != IO_OK) return io == IO_WAIT ? STEP_WAIT : STEP_DONE;
  const Function *program =
      jq_compile(&state->jq, &state->source, state->arguments.named, state->arguments.positional);
  if (!program) {
    command_error(task, STATUS_COMPILE, "1 compile error");
    return STEP_DONE;
  }
  jq_machine_init(&state->machine, &state->jq, program);
  state->phase = PHASE_NEXT_INPUT;
  return STEP_MORE;
}

static Step finish(Task *task) {
  const State *state = task->state;
  if (state->arguments.inputs.had_unreadable)
    task->status = STATUS_USAGE;
  else if (state->run_failed)
    task->status = STATUS_ERROR;
  else if (state->arguments.exit_status)
    task->status = state->output_status;
  return STEP_DONE;
}

static Step wait_for_input(const State *state) {
  return state->arguments.inputs.is_blocked ? STEP_WAIT : STEP_MORE;
}

// Either starts a run, or says what to do instead.
static Step begin_run(Task *task) {
  State *state = task->state;
  Inputs *inputs = &state->arguments.inputs;
  bool is_null = state->arguments.null_input;
  if (inputs->had_unreadable || (is_null && state->has_run)) return finish(task);
  Value input = JQ_NULL;
  InputResult result = is_null ? INPUT_VALUE : jq_inputs_next(inputs, &input);
  if (result == INPUT_WAITING) return wait_for_input(state);
  if (result == INPUT_END) return finish(task);
  if (result == INPUT_FAILED) {
    bool goes_on = inputs->reader.sequence;
    buf_printf(jq_text_begin(&state->jq), "jq: %sparse error: %s\n", goes_on ? "ignoring " : "",
               as_string(input)->data);
    jq_text_warn(&state->jq);
    jq_release(&task->heap, input);
    state->run_failed |= !goes_on;
    return goes_on ? STEP_MORE : finish(task);
  }
  jq_machine_start(&state->machine, input);
  state->has_run = true;
  state->run_failed = false;
  state->phase = PHASE_RUN;
  return STEP_MORE;
}

static void report_error(Task *task) {
  State *state = task->state;
  const Inputs *inputs = &state->arguments.inputs;
  Value error = state->jq.error;
  Buf *message = jq_text_begin(&state->jq);
  if (inputs->name)
    buf_printf(message, "jq: error (at %s:%lld)", inputs->name, (long long)inputs->line);
  else
    buf_text(message, "jq: error (at <unknown>)");
  buf_text(message, is_string(error) ? ": " : " (not a string): ");
  jq_write_text(message, error);
  buf_byte(message, '\n');
  jq_text_warn(&state->jq);
  jq_raise(&state->jq, JQ_NONE);
  state->run_failed = true;
  state->phase = PHASE_NEXT_INPUT;
}

static void end_output(Task *task) {
  State *state = task->state;
  const Arguments *arguments = &state->arguments;
  if (arguments->nul_output || !arguments->join_output)
    buf_byte(&task->out, arguments->nul_output ? '\0' : '\n');
  out_commit(task);
  state->output_status = !is_truthy(state->machine.current);
  state->phase = PHASE_RUN;
}

static void begin_output(Task *task, Value value) {
  State *state = task->state;
  const Arguments *arguments = &state->arguments;
  bool is_raw = arguments->raw_output && is_string(value);
  if (!is_raw || arguments->style.ascii) {
    if (!is_raw && arguments->inputs.reader.sequence) buf_byte(&task->out, '\x1E');
    state->phase = PHASE_PRINT;
  } else if (arguments->nul_output && strlen(as_string(value)->data) < as_string(value)->len) {
    jq_fail(&state->jq, "Cannot dump a string containing NUL with --raw-output0 option");
    report_error(task);
  } else {
    buf_str(&task->out, as_str(value));
    work_spend(as_string(value)->len / 32);
    end_output(task);
  }
}

static Step step(Task *task) {
  State *state = task->state;
  if (state->phase == PHASE_LOAD) {
    Step next = prepare(task);
    if (state->phase == PHASE_LOAD) return next;
  }
  while (!task->write_error) {
    if (state->phase == PHASE_PRINT) {
      if (!jq_print(&state->printer, state->machine.current)) return STEP_MORE;
      end_output(task);
    }
    if (work_should_yield(4)) return STEP_MORE;
    if (state->phase == PHASE_NEXT_INPUT) {
      Step next = begin_run(task);
      if (state->phase == PHASE_NEXT_INPUT) return next;
    }
    switch (jq_machine_run(&state->machine)) {
    case RUN_OUTPUT: begin_output(task, state->machine.current); break;
    case RUN_DONE: state->phase = PHASE_NEXT_INPUT; break;
    case RUN_PAUSED: return STEP_MORE;
    case RUN_WAITING: return wait_for_input(state);
    case RUN_FAILED:
      if (state->jq.halted) return STEP_DONE;
      report_error(task);
    }
  }
  return STEP_DONE;
}

const Command cmd_jq = {
    .name = "jq",
    .usage = "[OPTION]... FILTER [FILE]...",
    .summary = "Filter and transform JSON, in the language of jq 1.8",
    .options = jq_options,
    .state_size = sizeof(State),
    .flags = COMMAND_OWN_PARSER,
    .usage_status = STATUS_USAGE,
    .start = start,
    .step = step,
};
