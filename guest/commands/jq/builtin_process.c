// Builtins that reach outside the program: its environment, standard error and exit.
#include "commands/jq/builtins.h"

#include "commands/jq/inputs.h"
#include "commands/jq/syntax.h"
#include "commands/jq/writer.h"

#include <math.h>

static Value environment(NativeCall *call) { return jq_retain(jq_environment(call->jq)); }
static Value search_list(NativeCall *call) { return jq_search_list(call->jq); }
static Value module_metadata(NativeCall *call) { return jq_module_describe(call->jq, call->input); }
static Value own_folder(NativeCall *call) { return jq_string(call->jq->heap, STR("/usr/bin")); }

static Value program_folder(NativeCall *call) {
  Jq *jq = call->jq;
  vfs_realpath(&jq->task->place, jq->program_folder, jq_text_begin(jq));
  return jq_string_repaired(jq->heap, buf_view(&jq->scratch));
}

static Value input_name(NativeCall *call) {
  const char *name = call->jq->inputs->name;
  return name ? jq_string_repaired(call->jq->heap, str_from(name)) : JQ_NULL;
}

static Value input_line(NativeCall *call) { return jq_number((double)call->jq->inputs->line); }

static Value debug(NativeCall *call) {
  Jq *jq = call->jq;
  Style style = *jq->style;
  style.pretty = false;
  Value message = jq_pair(jq->heap, jq_string(jq->heap, STR("DEBUG:")), jq_retain(call->input));
  jq_write(jq_text_begin(jq), message, &style);
  buf_byte(&jq->scratch, '\n');
  jq_text_warn(jq);
  jq_release(jq->heap, message);
  return jq_move(&call->input);
}

static Value to_stderr(NativeCall *call) {
  jq_write_text(jq_text_begin(call->jq), call->input);
  jq_text_warn(call->jq);
  return jq_move(&call->input);
}

static Value halt(NativeCall *call) {
  call->jq->halted = true;
  call->jq->task->status = 0;
  return jq_raise(call->jq, JQ_NULL);
}

static Value halt_with_error(NativeCall *call) {
  Jq *jq = call->jq;
  if (!is_number(call->args[0]))
    return jq_fail(jq, "%d halt_error/1: number required", call->input);
  if (call->input != JQ_NULL) {
    jq_write_text(jq_text_begin(jq), call->input);
    if (!is_string(call->input)) buf_byte(&jq->scratch, '\n');
    jq_text_warn(jq);
  }
  halt(call);
  jq->task->status = (int)fmin(fmax(as_number(call->args[0]), 0), INT32_MAX) & 0xFF;
  return JQ_NONE;
}

const Native jq_process_natives[] = {
    NATIVE("env", 0, environment),
    NATIVE("input_filename", 0, input_name),
    NATIVE("input_line_number", 0, input_line),
    NATIVE("debug", 0, debug),
    NATIVE("stderr", 0, to_stderr),
    NATIVE("halt", 0, halt),
    NATIVE("halt_error", 1, halt_with_error),
    NATIVE("modulemeta", 0, module_metadata),
    NATIVE("get_search_list", 0, search_list),
    NATIVE("get_prog_origin", 0, program_folder),
    NATIVE("get_jq_origin", 0, own_folder),
    {.name = ""},
};
