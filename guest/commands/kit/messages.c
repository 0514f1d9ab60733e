#include "commands/kit/messages.h"

enum { ANSWERS_AHEAD = 32 << 10 };

bool report_failure(Task *task, const char *action, const char *path, Err err) {
  command_error(task, 1, "%s %s: %s", action, quoted(task, path), err_text(err));
  return false;
}

void await_answers(Task *task) { command_await_input(task, task_fd(task, 0), ANSWERS_AHEAD); }

bool ask(Task *task, const char *format, ...) {
  Buf question = {.heap = &task->heap};
  va_list args;
  va_start(args, format);
  buf_vprintf(&question, format, args);
  va_end(args);
  err_printf(task, "%s: %s? ", task->name, buf_cstr(&question));
  buf_free(&question);
  Str answer;
  Io io = file_read_line(task, task_fd(task, 0), '\n', &answer, NULL);
  if (io == IO_WAIT) command_error(task, 1, "too many questions; run it without -i");
  return io == IO_OK && answer.len && (answer.data[0] | 32) == 'y';
}
