#include "commands/text/arguments.h"
#include "lib/utf8.h"

typedef struct {
  bool zero;
} State;

static const Option options[] = {OPT_FLAG('0', "zero", zero, "lines end in NUL"), {0}};

static Flow start(Task *task) {
  if (((State *)task->state)->zero) task->feed->delimiter = '\0';
  return FLOW_ON;
}

static Flow line(Task *task, Str text) {
  char *to = buf_reserve(&task->out, text.len + 1) + text.len;
  *to = task->feed->delimiter;
  for (Str rest = text; rest.len > 0;) {
    uint32_t code;
    size_t size = utf8_decode(rest, &code);
    if (code >= UTF8_STRAY) {
      return command_error(task, 1, "%s: Invalid or incomplete multibyte or wide character",
                           task->argc ? show_path(task, task->feed->path) : "stdin");
    }
    to -= size;
    *to = rest.data[0];
    for (size_t i = 1; i < size; i++) to[i] = rest.data[i];
    rest = str_drop(rest, size);
  }
  task->out.len += text.len + task->feed->terminated;
  out_commit(task);
  return FLOW_ON;
}

const Command cmd_rev = {
    .name = "rev",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Reverse the characters of each line.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .line = line,
};
