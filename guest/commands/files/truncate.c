#include "commands/kit/file_info.h"
#include "lib/text/size.h"

typedef struct {
  const char *size_text, *reference;
  bool no_create, in_blocks;
} State;

static const Option options[] = {
    OPT_TEXT('s', "size", "SIZE", size_text,
             "such as 10K; or first + - to change it, < > to bound it, / % to round it"),
    OPT_TEXT('r', "reference", "FILE", reference, "start from FILE's size"),
    OPT_FLAG('c', "no-create", no_create, "create no files"),
    OPT_FLAG('o', "io-blocks", in_blocks, "count SIZE in blocks"),
    {0}};

static uint64_t new_size(char action, uint64_t size, uint64_t amount) {
  switch (action) {
  case '+': return size + amount;
  case '-': return size - MIN(size, amount);
  case '<': return MIN(size, amount);
  case '>': return MAX(size, amount);
  case '/': return size / amount * amount;
  case '%': return (size + amount - 1) / amount * amount;
  default: return amount;
  }
}

static void resize(Task *task, const char *path, char action, uint64_t amount, const Stat *model) {
  State *state = task->state;
  File *file = NULL;
  Err err = task_open(task, path, OPEN_WRITE | (state->no_create ? 0 : OPEN_CREATE), &file);
  if (err && !(err == ERR_NOENT && state->no_create))
    command_error(task, 1, "cannot open %s for writing: %s", quoted(task, path), err_text(err));
  if (err) return;
  Stat stat;
  file_stat(file, &stat);
  uint64_t size = new_size(action, model ? model->size : stat.size, amount);
  err = file_truncate(file, size);
  if (err)
    command_error(task, 1, "failed to truncate %s at %llu bytes: %s", quoted(task, path),
                  (unsigned long long)size, err_text(err));
  task_close(task, file);
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!state->size_text && !state->reference)
    return command_usage_error(task, "you must specify either ‘--size’ or ‘--reference’");
  Str text = str_trim(str_from(state->size_text ? state->size_text : "+0"));
  char action = text.len && strchr("+-<>/%", text.data[0]) ? text.data[0] : '=';
  int64_t amount = 0;
  Str number = str_drop(text, action != '=');
  if (action != '+' && action != '-') number = str_trim(number);
  if ((number.len && number.data[0] < '0') || !size_parse_with(number, "gkmt", &amount))
    return command_error(task, 1, "Invalid number: %s", quoted_text(&task->heap, text));
  if (state->in_blocks) amount = MIN(amount, INT64_MAX / DISK_BLOCK) * DISK_BLOCK;
  if (amount == 0 && (action == '/' || action == '%'))
    return command_error(task, 1, "division by zero");
  if (state->reference && action == '=')
    return command_usage_error(task, "you must specify a relative ‘--size’ with ‘--reference’");
  if (task->argc == 0) return command_usage_error(task, "missing file operand");
  Stat model;
  Err err = state->reference ? task_stat(task, state->reference, &model) : ERR_NONE;
  if (err) report_failure(task, "cannot stat", state->reference, err);
  for (int i = 0; !err && i < task->argc && !work_interrupted(50); i++)
    resize(task, task->argv[i], action, (uint64_t)amount, state->reference ? &model : NULL);
  return FLOW_EXIT;
}

const Command cmd_truncate = {.name = "truncate",
                              .usage = "OPTION... FILE...",
                              .summary = "shrink or extend files",
                              .options = options,
                              .state_size = sizeof(State),
                              .start = start};
