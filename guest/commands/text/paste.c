#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "lib/base/for_size.h"
#include "lib/text/escape.h"

typedef struct {
  const char *path;
  File *file;
  bool ended;
  Str lines; // peeked in this step, and not yet consumed
  size_t used;
} Source;

typedef struct {
  const char *delimiter_text;
  bool serial, zero;

  Strs delimiters;
  VEC(Source *) columns; // a file that is named twice is one source
  size_t column, next_delimiter;
  bool row_begun;
  Buf withheld; // the delimiters after ended files, until the row proves to have a line
} State;

static const Option options[] = {
    OPT_TEXT('d', "delimiters", "LIST", delimiter_text, "use these characters in turn, not TAB"),
    OPT_FLAG('s', "serial", serial, "join the lines of each file, one file at a time"),
    OPT_FLAG('z', "zero-terminated", zero, "lines end in NUL"),
    {0}};

FOR_SIZE static bool read_delimiters(Task *task, Str list) {
  State *state = task->state;
  if (list.len == 0) list = STR("\\0");
  while (list.len > 0) {
    bool escaped = list.data[0] == '\\';
    list = str_drop(list, escaped);
    if (list.len == 0) return false;
    Str delimiter = str_take(list, 1);
    list = str_drop(list, 1);
    char control = (char)escape_letter_value(delimiter.data[0]);
    if (escaped && control > '\a') delimiter.data = str_copy(&task->heap, (Str){&control, 1});
    if (escaped && delimiter.data[0] == '0') delimiter.len = 0;
    vec_push(&task->heap, &state->delimiters, delimiter);
  }
  return true;
}

FOR_SIZE static Source *source_for(Task *task, const char *path, File *file) {
  State *state = task->state;
  for (size_t i = state->columns.count; i-- > 0;) {
    if (state->columns.items[i]->file == file) return state->columns.items[i];
  }
  Source *source = HEAP_NEW(&task->heap, Source);
  *source = (Source){.path = path, .file = file};
  return source;
}

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  state->withheld.heap = &task->heap;
  if (!read_delimiters(task, str_from(state->delimiter_text ? state->delimiter_text : "\t"))) {
    return command_error(task, 1, "delimiter list ends with an unescaped backslash: %s",
                         state->delimiter_text);
  }
  for (int i = 0; i < MAX(task->argc, 1) && !work_interrupted((uint32_t)i / 8); i++) {
    const char *path = task->argc ? task->argv[i] : "-";
    File *file;
    Err err = task_open_input(task, path, &file);
    if (!err) vec_push(&task->heap, &state->columns, source_for(task, path, file));
    if (err) command_error(task, 1, "%s: %s", quoted_if_needed(task, path), err_text(err));
    if (err && !state->serial) return FLOW_EXIT;
  }
  return FLOW_ON;
}

static void settle(Source *source) {
  file_consume(source->file, source->used);
  source->used = source->lines.len = 0;
}

// Gives IO_OK, IO_END or IO_WAIT.
static inline Io next_line(Task *task, Source *source, char ending, Str *line) {
  if (source->lines.len == 0) {
    if (source->ended) return IO_END;
    settle(source);
    Str lines;
    Io io = file_peek_lines(task, source->file, ending, &lines);
    if (io == IO_WAIT) return io;
    if (io == IO_ERROR) {
      command_error(task, 1, "%s: %s", source->path, err_text(file_error(source->file)));
    }
    source->ended = io != IO_OK;
    if (source->ended) return IO_END;
    source->lines = lines;
  }
  size_t before = source->lines.len;
  scan_line(&source->lines, ending, line);
  source->used += before - source->lines.len;
  return IO_OK;
}

static inline void append_delimiter(State *state, Buf *out) {
  Str delimiter = state->delimiters.items[state->next_delimiter];
  if (delimiter.len) buf_byte(out, delimiter.data[0]);
  if (++state->next_delimiter == state->delimiters.count) state->next_delimiter = 0;
}

static void end_row(Task *task, char ending) {
  State *state = task->state;
  buf_byte(&task->out, ending);
  state->next_delimiter = 0;
  state->row_begun = false;
}

// These two take the outcome of reading the current column, and return false after the last.
static inline bool paste_serial(Task *task, const Str *line, char ending) {
  State *state = task->state;
  if (!line) {
    end_row(task, ending);
    return ++state->column < state->columns.count;
  }
  if (state->row_begun) append_delimiter(state, &task->out);
  state->row_begun = true;
  scan_append(&task->out, *line);
  return true;
}

static inline bool paste_parallel(Task *task, const Str *line, char ending) {
  State *state = task->state;
  if (line) {
    buf_str(&task->out, buf_view(&state->withheld));
    state->withheld.len = 0;
    state->row_begun = true;
    scan_append(&task->out, *line);
  }
  if (++state->column < state->columns.count) {
    append_delimiter(state, state->row_begun ? &task->out : &state->withheld);
    return true;
  }
  if (!state->row_begun) return false;
  state->column = 0;
  end_row(task, ending);
  return true;
}

static Step paste_some(Task *task) {
  State *state = task->state;
  char ending = state->zero ? '\0' : '\n';
  while (state->columns.count > 0 && !task->write_error) {
    Str line;
    Io io = next_line(task, state->columns.items[state->column], ending, &line);
    if (io == IO_WAIT) return STEP_WAIT;
    const Str *found = io == IO_OK ? &line : NULL;
    if (!(state->serial ? paste_serial(task, found, ending)
                        : paste_parallel(task, found, ending))) {
      break;
    }
    out_commit(task);
    if (work_should_yield(1)) return STEP_MORE;
  }
  return STEP_DONE;
}

static Step step(Task *task) {
  State *state = task->state;
  Step result = paste_some(task);
  for (size_t i = 0; i < state->columns.count; i++) settle(state->columns.items[i]);
  return result;
}

const Command cmd_paste = {
    .name = "paste",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Put the lines of several files side by side.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .step = step,
};
