#include "sandbox/sandbox.h"

AmlaLimits amla_default_limits(void) {
  return (AmlaLimits){.timeout = 30,
                      .tool_timeout = 300,
                      .memory = 512 << 20,
                      .disk = 256 << 20,
                      .files = 100000,
                      .output = 8 << 20,
                      .tool_calls = 1000,
                      .arguments = 64 << 20,
                      .recording = 256 << 20};
}

const char *amla_limit_name(AmlaLimit limit) {
  static const char *const names[] = {[AMLA_LIMIT_RECURSION] = "recursion",
                                      [AMLA_LIMIT_TASKS] = "tasks",
                                      [AMLA_LIMIT_DISK] = "disk",
                                      [AMLA_LIMIT_FILES] = "files",
                                      [AMLA_LIMIT_TIMEOUT] = "timeout",
                                      [AMLA_LIMIT_MEMORY] = "memory",
                                      [AMLA_LIMIT_OUTPUT] = "output",
                                      [AMLA_LIMIT_TOOL_CALLS] = "tool_calls",
                                      [AMLA_LIMIT_TOOL_TIMEOUT] = "tool_timeout",
                                      [AMLA_LIMIT_JOURNAL] = "recording",
                                      [AMLA_LIMIT_CANCELLED] = "cancelled",
                                      [AMLA_LIMIT_CRASH] = "crash",
                                      [AMLA_LIMIT_DIVERGED] = "diverged"};
  return (size_t)limit < COUNT_OF(names) ? names[limit] : NULL;
}

static void explain_size(Text *out, AmlaLimit limit, uint64_t bytes, const char *advice) {
  bool is_round = bytes >= 1 << 20 && bytes % (1 << 20) == 0;
  text_printf(out, "%s limit of %llu %s reached%s", amla_limit_name(limit),
              (unsigned long long)(is_round ? bytes >> 20 : bytes), is_round ? "MiB" : "bytes",
              advice);
}

void limit_explain(Text *out, AmlaLimit limit, const AmlaLimits *limits) {
  switch (limit) {
  case AMLA_LIMIT_TIMEOUT:
    text_printf(out, "timeout limit of %g s reached", limits->timeout);
    break;
  case AMLA_LIMIT_TOOL_TIMEOUT:
    text_printf(out, "tool_timeout limit of %g s reached: a tool has not answered",
                limits->tool_timeout);
    break;
  case AMLA_LIMIT_TOOL_CALLS:
    text_printf(out, "tool_calls limit of %llu calls in one run reached",
                (unsigned long long)limits->tool_calls);
    break;
  case AMLA_LIMIT_MEMORY: explain_size(out, limit, limits->memory, ""); break;
  case AMLA_LIMIT_OUTPUT:
    explain_size(out, limit, limits->output, "; write large results to a file");
    break;
  case AMLA_LIMIT_JOURNAL: explain_size(out, limit, limits->recording, ""); break;
  case AMLA_LIMIT_RECURSION: text_put(out, "recursion limit reached: the stack is full"); break;
  case AMLA_LIMIT_CANCELLED: text_put(out, "the run was cancelled"); break;
  case AMLA_LIMIT_DIVERGED:
    text_put(out, "the run was saved while it waited, and could not be brought back to that point");
    break;
  default: text_put(out, "the script crashed the sandbox's runtime");
  }
}
