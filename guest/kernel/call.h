// Requests to the host: tool calls, and questions about the tools. They leave when the guest's step
// ends; one whose task ends before that never leaves.
#pragma once

#include "kernel/task.h"

typedef struct Call {
  void *context; // the caller's
  AmlaOutcome outcome;
  Slice value; // a NUL follows it

  // The rest is the kernel's.
  uint32_t id;
  Task *task;
  Buf request;
  struct Call *next, *previous, *next_answer;
} Call;

// See AmlaRequestKind. Copies its arguments. The task is woken when the answer comes.
Call *call_start(Task *task, AmlaRequestKind kind, Str name, Str json, Str words);
// The task's next answered call, in the order that the host answered, or NULL.
Call *call_take_answer(Task *task);
// For a call that call_take_answer gave. The rest are released when their task ends.
void call_release(Call *call);
