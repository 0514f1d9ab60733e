#include "commands/files/file_kind.h"
#include "commands/kit/arguments.h"
#include "lib/text/utf8.h"

// How much of a pipe or a device is read, as in file 5.44.
enum { STREAM_SAMPLE = 7 << 20 };

typedef struct {
  const char *separator;
  int follow;
  bool brief, mime, mime_type, mime_encoding, no_padding, strict;
  int next;
  size_t name_width;
  File *file;
} State;

static const Option options[] = {
    OPT_FLAG('b', "brief", brief, "leave out the names"),
    OPT_FLAG('i', "mime", mime, "print the MIME type and the encoding"),
    OPT_FLAG(0, "mime-type", mime_type, "print the MIME type"),
    OPT_FLAG(0, "mime-encoding", mime_encoding, "print the encoding"),
    OPT_CHOICE('L', "dereference", follow, true, "follow symbolic links"),
    OPT_CHOICE('h', "no-dereference", follow, false, "do not follow them (default)"),
    OPT_TEXT('F', "separator", "TEXT", separator, "put TEXT after each name, not a colon"),
    OPT_FLAG('N', "no-pad", no_padding, "do not align the descriptions"),
    OPT_FLAG('E', NULL, strict, "fail if a file cannot be read"),
    {0}};

static const char *shown_name(const char *path) { return strcmp(path, "-") ? path : "/dev/stdin"; }

static void print_kind(Task *task, const char *path, const FileKind *kind) {
  State *state = task->state;
  if (!state->brief) {
    size_t padding =
        state->no_padding ? 0 : state->name_width - utf8_length(str_from(shown_name(path)));
    out_printf(task, "%s%s %*s", shown_name(path), state->separator ? state->separator : ":",
               (int)padding, "");
  }
  bool type = state->mime || state->mime_type;
  bool encoding = state->mime || state->mime_encoding;
  if (!kind->mime_type || (!type && !encoding))
    out_str(task, buf_view(&kind->description));
  else if (type && encoding)
    out_printf(task, "%s; charset=%s", kind->mime_type, kind->encoding);
  else
    out_text(task, type ? kind->mime_type : kind->encoding);
  out_byte(task, '\n');
}

// Describes what needs no reading, or else opens the file.
static Err examine(Task *task, const char *path, FileKind *kind) {
  State *state = task->state;
  Stat stat = {.type = NODE_PIPE};
  Err err = strcmp(path, "-") ? (state->follow ? vfs_stat : vfs_lstat)(&task->place, path, &stat)
                              : ERR_NONE;
  if (err) return err;
  if (stat.type == NODE_FOLDER) {
    kind->mime_type = "inode/directory";
    buf_text(&kind->description, stat.mode & 01000 ? "sticky, directory" : "directory");
  } else if (stat.type == NODE_DEVICE) {
    kind->mime_type = "inode/chardevice";
    buf_text(&kind->description, "character special");
  } else if (stat.type == NODE_LINK) {
    kind->mime_type = "inode/symlink";
    buf_printf(&kind->description, "%ssymbolic link to ",
               vfs_stat(&task->place, path, &stat) ? "broken " : "");
    vfs_readlink(&task->place, path, &kind->description);
  } else {
    return task_open_input(task, path, &state->file);
  }
  return ERR_NONE;
}

static Flow generate(Task *task) {
  State *state = task->state;
  const char *path = task->argv[state->next];
  FileKind kind = {.description.heap = &task->heap, .encoding = "binary"};
  Err err = state->file ? ERR_NONE : examine(task, path, &kind);
  if (state->file) {
    // A regular file costs nothing to see whole, and gzip's size is at its end.
    Stat stat;
    file_stat(state->file, &stat);
    Str data;
    Io io = file_peek(task, state->file, stat.type == NODE_FILE ? SIZE_MAX : STREAM_SAMPLE, &data);
    if (io == IO_WAIT) return FLOW_WAIT;
    if (io == IO_ERROR)
      err = file_error(state->file);
    else
      kind = file_kind(&task->heap, data, io == IO_END);
    task_close(task, state->file);
    state->file = NULL;
  }
  if (err) buf_printf(&kind.description, "cannot open `%s' (%s)", path, err_text(err));
  if (err && state->strict) task->status = 1;
  print_kind(task, path, &kind);
  buf_free(&kind.description);
  work_spend(1000);
  return ++state->next < task->argc ? FLOW_ON : FLOW_EXIT;
}

static Flow start(Task *task) {
  State *state = task->state;
  for (int i = 0; i < task->argc; i++)
    state->name_width = MAX(state->name_width, utf8_length(str_from(shown_name(task->argv[i]))));
  return check_operands(task, 1, INT32_MAX) ? FLOW_ON : FLOW_EXIT;
}

const Command cmd_file = {.name = "file",
                          .usage = "[OPTION]... FILE...",
                          .summary = "tell a file's type and its text encoding",
                          .options = options,
                          .state_size = sizeof(State),
                          .start = start,
                          .generate = generate};
