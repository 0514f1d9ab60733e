#include "commands/kit/arguments.h"

#include "lib/text/size.h"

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

bool take_digits(const char **text, int64_t *value) {
  if (!ascii_is_digit(**text)) return false;
  for (*value = 0; ascii_is_digit(**text); ++*text) {
    int digit = **text - '0';
    *value = *value > (INT64_MAX - digit) / 10 ? INT64_MAX : *value * 10 + digit;
  }
  return true;
}

static const char *skip_to_digits(const char *text) {
  while (ascii_is_space(*text)) text++;
  return text + (*text == '+');
}

static bool check_number(Task *task, bool valid, bool in_range, const char *text,
                         const char *problem) {
  if (valid && in_range) return true;
  command_error(task, 1, "%s: %s%s", problem, quoted_value(task, text),
                valid ? ": Numerical result out of range" : "");
  return false;
}

bool argument_count(Task *task, const char *text, int64_t minimum, const char *problem,
                    int64_t *count) {
  const char *at = skip_to_digits(text);
  bool valid = take_digits(&at, count) && !*at;
  return check_number(task, valid, valid && *count >= minimum, text, problem);
}

bool argument_size(Task *task, const char *text, int64_t minimum, const char *problem,
                   int64_t *size) {
  bool valid = size_parse(str_from(skip_to_digits(text)), size);
  return check_number(task, valid, valid && *size >= minimum, text, problem);
}

int argument_choice(Task *task, const char *option, const char *value, const char *names) {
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
  task->status = 1;
  return -1;
}

bool read_patterns(Task *task, const char *path, Words *patterns) {
  Str rest;
  Err err = vfs_read(&task->place, path, &rest);
  if (err) command_usage_error(task, "%s: %s", path, err_text(err));
  for (Str line; !err && str_split(&rest, '\n', &line);)
    if (str_trim(line).len) vec_push(&task->heap, patterns, str_copy(&task->heap, str_trim(line)));
  return !err;
}

Flow read_file_list_first(Task *task, const char **list_path) {
  if (task->argc > 0) {
    return command_usage_error(
        task, "extra operand %s\nfile operands cannot be combined with --files0-from",
        quoted(task, task->argv[0]));
  }
  task->feed->paths = (char **)list_path;
  task->feed->count = 1;
  return FLOW_ON;
}

bool read_listed_files_next(Task *task, Str list, int status) {
  Words paths = {0};
  vec_push(&task->heap, &paths, task->feed->paths[0]);
  for (Str name; str_split(&list, '\0', &name);) {
    if (name.len == 0) {
      command_error(task, status, "%s:%zu: invalid zero-length file name",
                    quoted_if_needed(task, paths.items[0]), paths.count);
      return false;
    }
    vec_push(&task->heap, &paths, str_copy(&task->heap, name));
  }
  task->feed->count = paths.count;
  task->argc = (int)paths.count - 1;
  vec_push(&task->heap, &paths, NULL);
  task->feed->paths = paths.items;
  task->argv = paths.items + 1;
  return true;
}
