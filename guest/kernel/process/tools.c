// The system calls for tools. A process's calls are its task's, and go through the same gate.
#include "kernel/process/private.h"
#include "kernel/run.h"
#include "kernel/tool_names.h"

// NULL if there is no such call, or it has been taken.
static ProcessCall *find_call(Process *process, uint32_t id) {
  uint32_t index = id - process->calls_before - 1;
  return index < process->calls.count && process->calls.items[index].call
             ? &process->calls.items[index]
             : NULL;
}

static void collect_answers(Process *process) {
  for (Call *call; (call = call_take_answer(process->task));) {
    uint32_t id = (uint32_t)(uintptr_t)call->context;
    ProcessCall *entry = find_call(process, id);
    entry->is_answered = true;
    if (entry->is_watched) vec_push(&process->heap, &process->answered, id);
  }
}

uint32_t process_first_answer(Process *process) {
  collect_answers(process);
  for (; process->answered_seen < process->answered.count; process->answered_seen++) {
    uint32_t id = process->answered.items[process->answered_seen];
    if (find_call(process, id)) return id;
  }
  return 0;
}

void process_forget_calls(Process *process) {
  process->calls_before += (uint32_t)process->calls.count;
  process->calls.count = process->answered.count = process->answered_seen = process->open_calls = 0;
}

Result sys_call_start(Process *process, const uint32_t *arguments) {
  if (process->is_confined) return failure(ERR_INTR);
  uint32_t id = process->calls_before + (uint32_t)process->calls.count + 1;
  if (arguments[0] > AMLA_REQUEST_SEARCH_PYTHON || id > INT32_MAX) return failure(ERR_INVAL);
  Str name, json;
  if (copy_in_bytes(process, arguments[1], arguments[2], &name) ||
      copy_in_bytes(process, arguments[3], arguments[4], &json))
    return -SYS_EFAULT;
  Call *call = call_start(process->task, arguments[0], name, json, STR(""));
  call->context = (void *)(uintptr_t)id; // NOLINT(performance-no-int-to-ptr)
  vec_push(&process->heap, &process->calls, (ProcessCall){call, false, arguments[5]});
  process->open_calls++;
  return (Result)id;
}

Result sys_call_wait(Process *process, uint32_t id, Address answer) {
  uint32_t first = process_first_answer(process);
  if (!id && !first) return -SYS_EAGAIN;
  if (!id) id = first;
  const ProcessCall *entry = find_call(process, id);
  if (!entry) return failure(ERR_SRCH);
  if (!entry->is_answered) return AMLA_SYS_WAIT;
  AmlaCallAnswer given = {id, entry->call->outcome, (uint32_t)entry->call->value.len};
  return copy_out(process, answer, &given, sizeof given);
}

Result sys_call_take(Process *process, uint32_t id, Address to) {
  collect_answers(process);
  ProcessCall *entry = find_call(process, id);
  if (!entry) return failure(ERR_SRCH);
  if (to && !entry->is_answered) return -SYS_EAGAIN;
  Str value = slice_view(entry->call->value);
  if (to && copy_out(process, to, value.data, value.len)) return -SYS_EFAULT;
  call_release(entry->call);
  entry->call = NULL;
  if (--process->open_calls == 0) process_forget_calls(process);
  return 0;
}

Result sys_tool_match(Process *process, Address path, uint32_t size, Address to, uint32_t room) {
  Str wanted;
  if (copy_in_bytes(process, path, size, &wanted)) return -SYS_EFAULT;
  Buf method = {.heap = &process->scratch};
  ToolMatch match = tool_names_match(slice_view(settings.tools), wanted, &method);
  buf_byte(&method, '\0');
  if (method.len > room) return failure(ERR_NAMETOOLONG);
  if (copy_out(process, to, method.data, method.len)) return -SYS_EFAULT;
  return match.is_tool * AMLA_MATCH_TOOL | match.is_namespace * AMLA_MATCH_NAMESPACE |
         match.by_pattern * AMLA_MATCH_BY_PATTERN | match.by_wildcard * AMLA_MATCH_BY_WILDCARD;
}
