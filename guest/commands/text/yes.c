#include "kernel/command.h"

typedef struct {
  Buf lines;
} State;

static Flow start(Task *task) {
  Buf *lines = &((State *)task->state)->lines;
  lines->heap = &task->heap;
  if (task->argc == 0) buf_text(lines, "y\n");
  for (int i = 0; i < task->argc; i++) {
    buf_text(lines, task->argv[i]);
    buf_byte(lines, i + 1 < task->argc ? ' ' : '\n');
  }
  return FLOW_ON;
}

static Flow generate(Task *task) {
  Buf *lines = &((State *)task->state)->lines;
  work_spend((uint32_t)lines->len / 32);
  out_str(task, buf_view(lines));
  if (lines->len < OUT_FLUSH_SIZE / 4) {
    char *copy = buf_reserve(lines, lines->len);
    memcpy(copy, lines->data, lines->len);
    lines->len *= 2;
  }
  return FLOW_ON;
}

const Command cmd_yes = {
    .name = "yes",
    .usage = "[STRING]...",
    .summary = "Print a line, or 'y', until stopped.",
    .state_size = sizeof(State),
    .start = start,
    .generate = generate,
};
