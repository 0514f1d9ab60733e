#include "commands/files/common.h"

enum { ANSWERS_AHEAD = 32 << 10 };

bool report_failure(Task *task, const char *action, const char *path, Err err) {
  command_error(task, 1, "%s %s: %s", action, quoted(task, path), err_text(err));
  return false;
}

bool check_operands(Task *task, int least, int most) {
  if (task->argc >= least && task->argc <= most) return true;
  if (task->argc > most)
    command_usage_error(task, "extra operand %s", quoted_value(task, task->argv[most]));
  else if (task->argc == 0)
    command_usage_error(task, "missing operand");
  else
    command_usage_error(task, "missing operand after %s",
                        quoted_value(task, task->argv[task->argc - 1]));
  return false;
}

int choose_name(Task *task, const char *option, const char *value, const char *names) {
  int found = -1;
  int matches = 0;
  Str rest = str_from(names);
  Str name;
  for (int i = 0; str_split(&rest, ' ', &name); i++) {
    if (str_is(name, value)) return i;
    if (!str_starts(name, str_from(value))) continue;
    found = i;
    matches++;
  }
  if (matches == 1) return found;
  command_usage_error(task, "%s argument %s for %s\nValid arguments are: %s",
                      matches ? "ambiguous" : "invalid", quoted_value(task, value),
                      quoted_value(task, option), names);
  return -1;
}

bool answers_ready(Task *task) {
  Str answers;
  return file_peek(task, task_fd(task, 0), ANSWERS_AHEAD, &answers) != IO_WAIT;
}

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

bool is_dot_or_dot_dot(const char *path) {
  Str name = path_base(str_from(path));
  return str_is(name, ".") || str_is(name, "..");
}

char *path_joined(Task *task, const char *folder, Str name) {
  Buf path = {.heap = &task->heap};
  buf_text(&path, folder);
  path_append(&path, name);
  return buf_cstr(&path);
}

bool read_patterns(Task *task, const char *path, Words *patterns) {
  Str rest;
  Err err = vfs_read(&task->place, path, &rest);
  if (err) command_usage_error(task, "%s: %s", path, err_text(err));
  for (Str line; !err && str_split(&rest, '\n', &line);)
    if (str_trim(line).len) vec_push(&task->heap, patterns, str_copy(&task->heap, str_trim(line)));
  return !err;
}
