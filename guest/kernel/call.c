#include "kernel/call.h"

#include "kernel/private.h"
#include "lib/base/wire.h"

// The calls that wait for an answer. A call's id is its index plus `first_id`; those from
// `first_unsent` on have not left yet.
static VEC(Call *) open_calls;
static uint32_t first_id = 1;
static size_t first_unsent, open_count;

Call *call_start(Task *task, AmlaRequestKind kind, Str name, Str json, Str words) {
  Call *call = HEAP_NEW(&sandbox_heap, Call);
  call->task = task;
  call->id = first_id + (uint32_t)open_calls.count;
  call->next = task->calls;
  if (call->next) call->next->previous = call;
  task->calls = call;

  call->request.heap = &sandbox_heap;
  buf_reserve(&call->request, 20 + size_add(name.len, size_add(json.len, words.len)));
  wire_u32(&call->request, call->id);
  wire_u32(&call->request, kind);
  wire_bytes(&call->request, name);
  wire_bytes(&call->request, json);
  wire_bytes(&call->request, words);
  vec_push(&sandbox_heap, &open_calls, call);
  open_count++;
  return call;
}

// Takes the call with this id out of the open ones, if it is there.
static Call *close_call(uint32_t id) {
  uint32_t index = id - first_id;
  Call *call = index < open_calls.count ? open_calls.items[index] : NULL;
  if (!call) return NULL;
  open_calls.items[index] = NULL;
  if (--open_count == 0) {
    first_id += (uint32_t)open_calls.count;
    open_calls.count = first_unsent = 0;
  }
  return call;
}

void call_release(Call *call) {
  close_call(call->id);
  *(call->previous ? &call->previous->next : &call->task->calls) = call->next;
  if (call->next) call->next->previous = call->previous;
  buf_free(&call->request);
  slice_release(&call->value);
  heap_free(&sandbox_heap, call);
}

void calls_withdraw(Task *task) {
  while (task->calls) call_release(task->calls);
}

void calls_begin(void) { first_id = 1; }

bool calls_are_open(void) { return open_count > 0; }

void calls_send(Buf *reply) {
  for (; first_unsent < open_calls.count; first_unsent++) {
    Call *call = open_calls.items[first_unsent];
    if (!call || call->task->killed_by) continue;
    buf_str(reply, buf_view(&call->request));
    buf_free(&call->request);
  }
}

void calls_answer(uint32_t id, AmlaOutcome outcome, Slice value) {
  Call *call = close_call(id);
  if (!call) return;
  Task *task = call->task;
  call->outcome = outcome;
  call->value = slice_retain(value);
  *(task->first_answer ? &task->last_answer->next_answer : &task->first_answer) = call;
  task->last_answer = call;
  task_wake(task);
}

Call *call_take_answer(Task *task) {
  Call *call = task->first_answer;
  if (call) task->first_answer = call->next_answer;
  return call;
}
