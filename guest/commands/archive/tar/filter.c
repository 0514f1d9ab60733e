// Compression other than gzip, which another command does at the far end of a pipe.
#include "commands/archive/tar/tar.h"
#include "kernel/exec.h"

static const struct {
  const char *program, *magic, *suffixes;
} formats[] = {
    {"xz", "\xfd\x37zXZ", ".xz .txz"},
    {"bzip2", "BZh", ".bz2 .tbz .tbz2 .tz2"},
    {"zstd", "\x28\xb5\x2f\xfd", ".zst .tzst"},
};

const char *filter_for_name(Str name) {
  for (size_t i = 0; i < COUNT_OF(formats); i++)
    for (Str rest = str_from(formats[i].suffixes), suffix; str_split(&rest, ' ', &suffix);)
      if (str_ends(name, suffix)) return formats[i].program;
  return NULL;
}

const char *filter_for_data(State *state, Str data) {
  // A member's name may look like a magic number.
  if (data.len >= TAR_BLOCK_SIZE && header_read(str_take(data, TAR_BLOCK_SIZE), &state->member))
    return NULL;
  for (size_t i = 0; i < COUNT_OF(formats); i++)
    if (str_starts(data, str_from(formats[i].magic))) return formats[i].program;
  return NULL;
}

File *filter_start(Task *task, File *archive, bool reads) {
  State *state = task->state;
  Buf script = {.heap = &task->heap};
  buf_printf(&script, "%s%s", state->filter, reads ? " -d" : "");
  File *reader, *writer;
  file_pipe(&reader, &writer);
  state->child = exec_shell(task, buf_view(&script));
  task_set_fd(state->child, 0, reads ? archive : reader);
  task_set_fd(state->child, 1, reads ? writer : archive);
  file_release(reads ? writer : reader);
  task_close(task, archive);
  return task_own(task, reads ? reader : writer);
}

Flow filter_await(Task *task) {
  State *state = task->state;
  int status = 0;
  if (state->child && !task_reap(state->child, &status)) return FLOW_WAIT;
  state->child = NULL;
  return status ? command_error(task, STATUS_FAILED, "Child returned status %d", status) : FLOW_ON;
}
