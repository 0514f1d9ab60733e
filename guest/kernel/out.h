// A task's standard output, buffered, and its standard error. The buffer is flushed at the end of
// each step, and before anything that could show the order: other writes, new tasks, task_set_fd.
#pragma once

#include "kernel/file.h"

enum { OUT_FLUSH_SIZE = 32 << 10 };

// A command that ignores the error has it reported, and fails, when it ends.
Err out_flush(Task *task);

// Call this after appending to `task->out` directly.
static inline void out_commit(Task *task) {
  if (UNLIKELY(task->out.len >= OUT_FLUSH_SIZE)) out_flush(task);
}

static inline void out_str(Task *task, Str s) {
  buf_str(&task->out, s);
  out_commit(task);
}
static inline void out_byte(Task *task, char byte) {
  buf_byte(&task->out, byte);
  out_commit(task);
}
static inline void out_text(Task *task, const char *text) { out_str(task, str_from(text)); }
static inline void out_line(Task *task, Str line, char delimiter) {
  buf_str(&task->out, line);
  out_byte(task, delimiter);
}
void out_printf(Task *task, const char *format, ...) PRINTF_LIKE(2, 3);

// Writes just this text to standard error.
void err_printf(Task *task, const char *format, ...) PRINTF_LIKE(2, 3);
