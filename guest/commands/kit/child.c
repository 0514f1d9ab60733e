#include "commands/kit/child.h"

#include "kernel/exec.h"
#include "lib/text/quote.h"

Task *child_start(Task *task, size_t count, char *const *words) {
  Task *child = NULL;
  Err err = exec_spawn(task, words[0], (int)count, words, &child);
  if (!err) return child;
  command_error(task, exec_status(err), "%s: %s", quoted_text(&task->heap, str_from(words[0])),
                err_text(err));
  return NULL;
}

Flow child_run_in_place(Task *task, size_t count, char *const *words) {
  Task *child = child_start(task, count, words);
  if (!child) return FLOW_EXIT;
  command_await_child(task, child);
  return FLOW_ON;
}

char *child_fill_in(Heap *heap, const char *word, Str placeholder, Str value) {
  Buf out = {.heap = heap};
  Str rest = str_from(word);
  for (const char *at = str_find(rest, placeholder); at; at = str_find(rest, placeholder)) {
    buf_str(&out, str_span(rest.data, at));
    buf_str(&out, value);
    rest = str_drop(rest, (size_t)(at - rest.data) + placeholder.len);
  }
  buf_str(&out, rest);
  return buf_cstr(&out);
}
