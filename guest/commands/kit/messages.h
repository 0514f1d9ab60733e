// Messages and questions, with names quoted as the GNU tools quote them.
#pragma once

#include "kernel/command.h"
#include "lib/text/quote.h"

static inline const char *quoted(Task *task, const char *name) {
  return quoted_name(&task->heap, name);
}
static inline const char *quoted_if_needed(Task *task, const char *name) {
  return quoted_name_if_needed(&task->heap, name);
}
static inline const char *quoted_value(Task *task, const char *text) {
  return quoted_text(&task->heap, str_from(text));
}
// Prints "rm: cannot remove 'x': why" and sets the status 1. Returns false.
bool report_failure(Task *task, const char *action, const char *path, Err err);

// For -i. `ask` cannot wait, so call await_answers in `start`, and ask in `finish`.
void await_answers(Task *task);
bool ask(Task *task, const char *format, ...) PRINTF_LIKE(2, 3);
