#include "commands/jq/inputs.h"

void jq_inputs_init(Inputs *inputs, Task *task) {
  *inputs = (Inputs){.task = task, .carried = {.heap = &task->heap}, .slurped = JQ_NONE};
  jq_reader_init(&inputs->reader, &task->heap);
  inputs->reader.pausable = true;
}

static void report_unreadable(Inputs *inputs, const char *path, Err err) {
  buf_printf(jq_text_begin(inputs->jq), "jq: error: Could not open file %s: %s\n", path,
             err_text(err));
  jq_text_warn(inputs->jq);
  inputs->had_unreadable = true;
}

static void open_next(Inputs *inputs) {
  while (!inputs->file && inputs->opened < MAX(inputs->paths.count, 1)) {
    const char *path = inputs->paths.count > 0 ? inputs->paths.items[inputs->opened] : "-";
    inputs->opened++;
    inputs->name = strcmp(path, "-") == 0 ? "<stdin>" : path;
    inputs->line = 0;
    inputs->first_line = inputs->reader.line;
    File *file;
    Err err = task_open_input(inputs->task, path, &file);
    if (err)
      report_unreadable(inputs, path, err);
    else
      inputs->file = file;
  }
}

static void close_file(Inputs *inputs) {
  task_close(inputs->task, inputs->file);
  inputs->file = NULL;
  inputs->seen = 0;
}

// Puts what was carried over in front of the file. False if that has to wait.
static bool prepend_carried(Inputs *inputs) {
  Str data;
  if (file_peek_all(inputs->task, inputs->file, &data) == IO_WAIT) return false;
  buf_str(&inputs->carried, data);
  file_consume(inputs->file, data.len);
  close_file(inputs);
  inputs->file = task_own(inputs->task, file_from_bytes(buf_view(&inputs->carried)));
  inputs->carried.len = 0;
  return true;
}

static ReadResult read_text(Inputs *inputs, Str *data, bool last, Value *value) {
  size_t from = MIN(inputs->seen, data->len);
  const char *newline = inputs->slurp ? NULL : memchr(data->data + from, '\n', data->len - from);
  if (!newline && !last) return READ_HUNGRY;
  if (data->len == 0) return READ_END;
  Str line = newline ? str_span(data->data, newline) : *data;
  *value = jq_string_repaired(&inputs->task->heap, line);
  *data = str_drop(*data, line.len + (newline != NULL));
  inputs->line += newline ? 1 : str_count(line, '\n');
  return READ_VALUE;
}

// jq reads a line at a time, up to this size, and so has seen the newline that ends a value's line.
static void count_lines(Inputs *inputs, Str rest) {
  enum { LINE_PIECE = 4095 };
  const Reader *reader = &inputs->reader;
  if (inputs->next_newline <= reader->offset) {
    bool is_next = rest.len > 0 && rest.data[0] == '\n';
    const char *newline = is_next ? rest.data : memchr(rest.data, '\n', MIN(rest.len, LINE_PIECE));
    inputs->sees_newline = newline != NULL;
    inputs->next_newline =
        reader->offset + (newline ? (size_t)(newline - rest.data) : MIN(rest.len, LINE_PIECE));
  }
  inputs->line = reader->line - inputs->first_line + inputs->sees_newline;
}

static ReadResult read_json(Inputs *inputs, Str *data, bool last, Value *value) {
  ReadResult result = jq_read(&inputs->reader, data, last, value);
  count_lines(inputs, *data);
  if (result != READ_FAILED) return result;
  inputs->is_done = !inputs->reader.sequence;
  if (!inputs->errors_as_events) return result;
  *value = jq_pair(&inputs->task->heap, *value, jq_reader_path(&inputs->reader));
  return READ_VALUE;
}

static ReadResult read_data(Inputs *inputs, Str *data, bool last, Value *value) {
  return inputs->raw ? read_text(inputs, data, last, value) : read_json(inputs, data, last, value);
}

// READ_HUNGRY: call again, unless it is blocked.
static ReadResult read_file(Inputs *inputs, Value *value) {
  Str data;
  Io io = file_peek(inputs->task, inputs->file, inputs->seen, &data);
  // An event that is queued needs no more bytes.
  inputs->is_blocked = io == IO_WAIT && inputs->reader.queued == JQ_NONE;
  if (inputs->is_blocked) return READ_HUNGRY;
  if (io == IO_ERROR) report_unreadable(inputs, inputs->name, file_error(inputs->file));
  bool last = io != IO_OK && io != IO_WAIT && inputs->opened >= inputs->paths.count &&
              inputs->carried.len == 0;
  size_t size = data.len;
  if (size == 0) data = STR("");
  ReadResult result = read_data(inputs, &data, last, value);
  bool is_spent = io != IO_OK && (result == READ_HUNGRY || result == READ_END);
  if (is_spent) buf_str(&inputs->carried, data);
  file_consume(inputs->file, is_spent ? size : size - data.len);
  inputs->seen = result == READ_HUNGRY ? data.len : 0;
  if (is_spent) close_file(inputs);
  return result;
}

static ReadResult read_carried(Inputs *inputs, Value *value) {
  Str rest = buf_view(&inputs->carried);
  ReadResult result = read_data(inputs, &rest, true, value);
  if (rest.len > 0) memmove(inputs->carried.data, rest.data, rest.len);
  inputs->carried.len = rest.len;
  return result;
}

static InputResult next_value(Inputs *inputs, Value *value) {
  inputs->is_blocked = false;
  while (!inputs->is_done) {
    if (!inputs->file) open_next(inputs);
    bool wants_one_text = inputs->raw && inputs->slurp; // which is simply carried to the end
    if (inputs->file && inputs->carried.len > 0 && !wants_one_text)
      inputs->is_blocked = !prepend_carried(inputs);
    if (inputs->is_blocked) return INPUT_WAITING;
    ReadResult result = inputs->file ? read_file(inputs, value) : read_carried(inputs, value);
    if (result == READ_VALUE) return INPUT_VALUE;
    if (result == READ_FAILED) return INPUT_FAILED;
    if (result == READ_END) inputs->is_done = true;
    if (result == READ_PAUSED || inputs->is_blocked || work_should_yield(1)) return INPUT_WAITING;
  }
  return INPUT_END;
}

InputResult jq_inputs_next(Inputs *inputs, Value *value) {
  if (!inputs->slurp) return next_value(inputs, value);
  Heap *heap = &inputs->task->heap;
  if (inputs->slurped == JQ_NULL) return INPUT_END;
  if (inputs->slurped == JQ_NONE)
    inputs->slurped = inputs->raw ? jq_string(heap, STR("")) : jq_array(heap, 0);
  InputResult result;
  while ((result = next_value(inputs, value)) == INPUT_VALUE) {
    if (inputs->raw)
      jq_store(heap, &inputs->slurped, *value);
    else
      jq_array_push(heap, &inputs->slurped, *value);
    if (work_should_yield(1)) return INPUT_WAITING;
  }
  if (result != INPUT_END) return result;
  *value = jq_move(&inputs->slurped);
  return INPUT_VALUE;
}
