// Messages, which say where in the program and in the input they arose.
#include "commands/awk/awk.h"

Str awk_locate(const Awk *awk, uint32_t position, Buf *message) {
  const AwkProgram *program = &awk->program;
  const AwkSource *source = &vec_last(&program->sources);
  while (source->start > position) source--;
  Str text = str_drop(buf_view(&program->text), source->start);
  // Each source ends in a newline, and the end of the program counts as lying on it.
  Str before = str_take(text, MIN(position - source->start, text.len - 1)), line = {0};
  buf_printf(message, "%s: %s:%zu: ", awk->task->name, source->name ? source->name : "cmd. line",
             str_count(before, '\n') + 1);
  const char *newline = str_find_last(before, '\n');
  Str rest = newline ? str_span(newline + 1, text.data + text.len) : text;
  str_split(&rest, '\n', &line);
  work_spend(before.len / 32);
  return line;
}

PRINTF_LIKE(3, 0)
static void report(Awk *awk, const char *kind, const char *format, va_list arguments) {
  if (awk->failed) return;
  Buf message = {.heap = awk->heap};
  if (awk->at && awk->at->op != OP_NEXT_RECORD && awk->phase != PHASE_CLOSING) {
    awk_locate(awk, awk->program.positions.items[awk->at - awk->program.code.items], &message);
    Value name = awk->globals[VAR_FILENAME];
    long long record = awk_to_int(to_number(awk->globals[VAR_FNR]));
    if (record > 0 && is_text(name))
      buf_printf(&message, "(FILENAME=%s FNR=%lld) ", as_text(name).data, record);
  } else {
    buf_printf(&message, "%s: ", awk->task->name);
  }
  buf_text(&message, kind);
  buf_vprintf(&message, format, arguments);
  awk_flush_held(awk);
  err_printf(awk->task, "%s\n", buf_cstr(&message));
  buf_free(&message);
}

void awk_fail(Awk *awk, const char *format, ...) {
  if (awk->failed) return;
  va_list arguments;
  va_start(arguments, format);
  report(awk, "fatal: ", format, arguments);
  va_end(arguments);
  awk->failed = true;
  awk->task->status = 2;
}

void awk_warn(Awk *awk, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(awk, "warning: ", format, arguments);
  va_end(arguments);
}

void awk_set_errno(Awk *awk, const char *text) {
  awk_set(awk, VAR_ERRNO, awk_text_value(awk->heap, TAG_STRING, str_from(text)));
}

void awk_set_system_error(Awk *awk, Err err) {
  awk_set_errno(awk, err_text(err));
  awk_array_set_text(awk->heap, as_array(awk->globals[VAR_PROCINFO]), STR("errno"),
                     from_number(err));
}
