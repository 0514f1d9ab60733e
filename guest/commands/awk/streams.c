// Output, redirections, and the commands that they start.
#include "commands/awk/awk.h"
#include "kernel/exec.h"

// Scripts rely on the order that gawk's buffering gives: in `print | "sort"; print "total"` the
// total comes last. So while a command is open, standard output is held as stdio would hold it.
enum { STDIO_BUFFER = 4096, PIPE_CAPACITY = 64 << 10 };

void awk_flush_held(Awk *awk) {
  if (awk->held.len == 0) return;
  out_str(awk->task, buf_view(&awk->held));
  awk->held.len = 0;
}

static bool writes_to_command(const AwkStream *stream) { return stream->child && stream->writer; }

static bool is_fatal(Awk *awk, Str name, Err err) {
  awk_set_system_error(awk, err);
  return !awk_has_stream_setting(awk, name, "NONFATAL");
}

// A command that ends early is no error while a real pipe would have taken the bytes.
static void write_stream(Awk *awk, AwkStream *stream, Str text) {
  Task *task = awk->task;
  uint32_t ignored = task->ignored;
  if (stream->child) task->ignored |= 1u << SIGNAL_PIPE;
  Err err = file_write(task, stream->writer, text);
  task->ignored = ignored;
  stream->written += text.len;
  if (err && (err != ERR_PIPE || stream->written > PIPE_CAPACITY) &&
      is_fatal(awk, stream->name, err))
    awk_fail(awk, "print to \"%s\" failed: %s", stream->name.data, err_text(err));
}

static Env *exported_environment(Awk *awk) {
  const AwkArray *variables = as_array(awk->globals[VAR_ENVIRON]);
  Heap heap = {0};
  Words entries = {0};
  for (uint32_t i = 0; i < variables->used; i++) {
    if (variables->entries[i].key == VALUE_NONE) continue;
    Buf entry = {.heap = &heap};
    awk_write_value(awk, &entry, variables->entries[i].key, VAR_CONVFMT);
    buf_byte(&entry, '=');
    awk_write_value(awk, &entry, variables->entries[i].value, VAR_CONVFMT);
    vec_push(&heap, &entries, buf_cstr(&entry));
  }
  Env *env = env_create(entries.items, entries.count);
  heap_destroy(&heap);
  return env;
}

static Task *start_command(Awk *awk, Str command) {
  awk_readers_settle(awk);
  Task *child = exec_shell(awk->task, command);
  if (awk_mentions(awk, VAR_ENVIRON)) task_set_env(child, exported_environment(awk));
  return child;
}

// Returns our end of a pipe to or from the child's descriptor.
static File *pipe_with(Awk *awk, Task *child, int fd) {
  File *reader, *writer;
  file_pipe(&reader, &writer);
  task_set_fd(child, fd, fd == 0 ? reader : writer);
  file_release(fd == 0 ? reader : writer);
  return task_own(awk->task, fd == 0 ? writer : reader);
}

static Err open_stream(Awk *awk, AwkStream *stream, AwkRedirect kind, const char *name) {
  Task *task = awk->task;
  if (kind == REDIRECT_READ) return task_open_input(task, as_own_input(name), &stream->reader.file);
  if (kind == REDIRECT_WRITE || kind == REDIRECT_APPEND) {
    // Opening these again would empty a file that they lead to.
    bool appends = kind == REDIRECT_APPEND || str_starts(str_from(name), STR("/dev/"));
    return task_open(task, name, appends ? OPEN_EXTEND : OPEN_REPLACE, &stream->writer);
  }
  if (kind != REDIRECT_FROM_COMMAND) awk_flush_held(awk);
  stream->child = start_command(awk, str_from(name));
  if (kind != REDIRECT_TO_COMMAND) stream->reader.file = pipe_with(awk, stream->child, 1);
  if (kind != REDIRECT_FROM_COMMAND) stream->writer = pipe_with(awk, stream->child, 0);
  awk->command_writers += writes_to_command(stream);
  return ERR_NONE;
}

static Str stream_key(Awk *awk, AwkRedirect kind, Str name) {
  awk->stream_key.len = 0;
  buf_byte(&awk->stream_key, (char)(kind == REDIRECT_APPEND ? REDIRECT_WRITE : kind));
  buf_str(&awk->stream_key, name);
  return buf_view(&awk->stream_key);
}

// Opens it if need be. `name` ends in a NUL.
static AwkStream *get_stream(Awk *awk, AwkRedirect kind, Str name, Err *err) {
  AwkStream *stream = map_get(&awk->streams, stream_key(awk, kind, name));
  if (stream) return stream;
  if (name.len == 0) awk_fail(awk, "expression for a redirection has null string value");
  if (kind >= REDIRECT_READ && awk_has_stream_setting(awk, name, "READ_TIMEOUT"))
    awk_fail(awk, "READ_TIMEOUT is not supported here; run the command under `timeout'");
  AwkStream opened = {.kind = kind};
  *err = awk->failed ? ERR_NOENT : open_stream(awk, &opened, kind, name.data);
  if (*err) return NULL;
  MapEntry *entry = map_put(awk->heap, &awk->streams, stream_key(awk, kind, name));
  stream = entry->value = HEAP_NEW(awk->heap, AwkStream);
  *stream = opened;
  stream->name = str_drop(map_key(entry), 1);
  return stream;
}

static AwkStream *find_stream(Awk *awk, Str name, bool only_writers) {
  for (AwkRedirect kind = REDIRECT_WRITE; kind <= REDIRECT_COPROCESS; kind++) {
    AwkStream *stream = map_get(&awk->streams, stream_key(awk, kind, name));
    if (stream && (stream->writer || !only_writers)) return stream;
  }
  return NULL;
}

static bool is_standard_output(Str name) {
  return str_is(name, "/dev/stdout") || str_is(name, "-");
}

static inline void write_setting(Buf *out, Value setting) {
  Str text = as_text(setting);
  if (text.len == 1)
    buf_byte(out, text.data[0]);
  else
    buf_str(out, text);
}

static void write_line(Awk *awk, Buf *out, Value *arguments, size_t count, bool formatted) {
  size_t start = out->len;
  if (formatted) {
    awk->scratch.len = 0;
    awk_format(awk, &awk->scratch, to_text(awk, arguments), arguments + 1, count - 1);
    if (!awk->failed) buf_str(out, buf_view(&awk->scratch));
  } else {
    if (count == 0) buf_str(out, awk_record_text(awk));
    for (size_t i = 0; i < count; i++) {
      if (i > 0) write_setting(out, awk->texts[VAR_OFS]);
      awk_write_value(awk, out, arguments[i], VAR_OFMT);
    }
    write_setting(out, awk->texts[VAR_ORS]);
  }
  work_spend((out->len - start) / 32);
}

static void print_to_stream(Awk *awk, Value *arguments, size_t count, AwkRedirect redirect,
                            bool formatted) {
  Str name = as_text(arguments[count]);
  Err err = ERR_BADF;
  AwkStream *stream = get_stream(awk, redirect, name, &err);
  if (!stream || !stream->writer) {
    if (is_fatal(awk, name, err))
      awk_fail(awk, "cannot redirect to `%s': %s", name.data, err_text(err));
    return;
  }
  awk->outgoing.len = 0;
  write_line(awk, &awk->outgoing, arguments, count, formatted);
  if (!awk->failed) write_stream(awk, stream, buf_view(&awk->outgoing));
}

void awk_print(Awk *awk, Value *arguments, size_t count, AwkRedirect redirect, bool formatted) {
  if (redirect &&
      (!is_standard_output(to_text(awk, &arguments[count])) || redirect > REDIRECT_APPEND)) {
    print_to_stream(awk, arguments, count, redirect, formatted);
  } else if (UNLIKELY(awk->input.editing)) {
    write_line(awk, &awk->input.edited, arguments, count, formatted);
  } else if (UNLIKELY(awk->command_writers > 0)) {
    write_line(awk, &awk->held, arguments, count, formatted);
    if (awk->held.len >= STDIO_BUFFER) awk_flush_held(awk);
  } else {
    write_line(awk, &awk->task->out, arguments, count, formatted);
    out_commit(awk->task);
  }
}

Io awk_stream_read(Awk *awk, AwkRedirect redirect, Str name, Str *record) {
  Err err = ERR_BADF;
  AwkStream *stream = awk->latest_read;
  if (!stream || stream->kind != redirect || !str_equal(stream->name, name)) {
    if (stream) awk_reader_settle(&stream->reader);
    stream = awk->latest_read = get_stream(awk, redirect, name, &err);
  }
  if (stream && stream->reader.file) {
    AwkReader *reader = &stream->reader;
    bool is_shared = reader->file == awk->input.reader.file;
    if (is_shared) awk_reader_settle(&awk->input.reader);
    Io io = awk_read(awk, reader, record);
    // A file that has ended may yet grow.
    if (is_shared || reader->at_end) awk_reader_settle(reader);
    if (io != IO_ERROR) return io;
    err = file_error(reader->file);
  }
  awk_set_system_error(awk, err);
  return IO_ERROR;
}

static void close_writer(Awk *awk, AwkStream *stream) {
  if (!stream->writer) return;
  awk->command_writers -= writes_to_command(stream);
  task_close(awk->task, stream->writer);
  stream->writer = NULL;
}

static void close_reader(Awk *awk, AwkStream *stream) {
  awk_reader_settle(&stream->reader);
  if (awk->latest_read == stream) awk->latest_read = NULL;
  if (stream->reader.file) task_close(awk->task, stream->reader.file);
  stream->reader.file = NULL;
}

// gawk gives 256 plus the signal, where a shell gives 128 plus it.
static bool reap(Task *child, int *status) {
  int signal = child->killed_by;
  if (!task_reap(child, status)) return false;
  if (signal) *status = 256 + signal;
  return true;
}

static bool close_stream(Awk *awk, AwkStream *stream, int *status) {
  close_writer(awk, stream);
  close_reader(awk, stream);
  *status = 0;
  if (stream->child && !reap(stream->child, status)) return false;
  map_remove(awk->heap, &awk->streams, stream_key(awk, stream->kind, stream->name));
  heap_free(awk->heap, stream);
  return true;
}

bool awk_close(Awk *awk, Value *arguments, size_t count, int *status) {
  Str name = to_text(awk, &arguments[0]), end = count > 1 ? to_text(awk, &arguments[1]) : STR("");
  AwkStream *stream = find_stream(awk, name, false);
  *status = stream || is_standard_output(name) ? 0 : -1;
  if (*status) awk_set_errno(awk, "close of redirection that was never opened");
  if (!stream) return true;
  awk_flush_held(awk);
  if (str_is(end, "to"))
    close_writer(awk, stream);
  else if (str_is(end, "from"))
    close_reader(awk, stream);
  else if (count > 1)
    awk_fail(awk, "close: second argument must be `to' or `from'");
  if (count > 1 && (stream->writer || stream->reader.file)) return true;
  return close_stream(awk, stream, status);
}

// The latest first, as gawk does. Files close with the task.
bool awk_close_all(Awk *awk) {
  for (size_t i = awk->streams.used; i-- > 0;) {
    const MapEntry *entry = &awk->streams.entries[i];
    AwkStream *stream = entry->key ? entry->value : NULL;
    if (!stream || !stream->child) continue;
    int status;
    close_writer(awk, stream);
    close_reader(awk, stream);
    if (!task_reap(stream->child, &status)) return false;
    stream->child = NULL;
  }
  awk_flush_held(awk);
  return true;
}

bool awk_system(Awk *awk, Str command, int *status) {
  if (!awk->child) {
    awk_flush_held(awk);
    awk->child = start_command(awk, command);
  }
  if (!reap(awk->child, status)) return false;
  awk->child = NULL;
  return true;
}

int awk_flush(Awk *awk, Str name) {
  if (name.len == 0 || is_standard_output(name)) {
    awk_flush_held(awk);
  } else if (!find_stream(awk, name, true) && !str_is(name, "/dev/stderr")) {
    awk_warn(awk, "fflush: `%s' is not an open file, pipe or co-process", name.data);
    return -1;
  }
  return 0;
}
