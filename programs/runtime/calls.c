// Tool calls.
#include "runtime.h"

#include <string.h>

int program_call_start(AmlaRequestKind kind, const char *name, const char *json, size_t json_size,
                       bool watched) {
  return (int)__syscall_ret(sys_kernel(AMLA_SYS_call_start, kind, (long)name, (long)strlen(name),
                                       (long)json, (long)json_size, watched));
}

int program_call_wait(int id, ProgramAnswer *answer) {
  return program_call_wait_for(id, 0, answer);
}

int program_call_wait_for(int id, double seconds, ProgramAnswer *answer) {
  AmlaCallAnswer given = {0};
  Time deadline = seconds > 0 && seconds < 1e9 ? runtime_now() + (Time)(seconds * TIME_SECOND) : 0;
  long result = sys_blocking_until(AMLA_SYS_call_wait, id, (long)&given, 0, deadline);
  *answer = (ProgramAnswer){(int)given.id, given.outcome, given.size};
  return (int)__syscall_ret(result);
}

int program_call_take(int id, void *value) {
  return (int)__syscall_ret(sys_call(AMLA_SYS_call_take, id, (long)value, 0));
}

ssize_t program_tools(char *lines, size_t room) {
  return __syscall_ret(sys_call(AMLA_SYS_tools, (long)lines, (long)room, 0));
}

ssize_t program_tasks(char *records, size_t room) {
  return __syscall_ret(sys_call(AMLA_SYS_tasks, (long)records, (long)room, 0));
}

int program_tool_match(const char *path, char *method, size_t room) {
  return (int)__syscall_ret(sys_kernel(AMLA_SYS_tool_match, (long)path, (long)strlen(path),
                                       (long)method, (long)room, 0, 0));
}
