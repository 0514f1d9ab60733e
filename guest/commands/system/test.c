// test and [, for `find -exec`, `xargs` and `env`. The shell has its own, on the same evaluator.
#include "kernel/test.h"
#include "kernel/command.h"

static Flow start(Task *task) {
  Buf error = {.heap = &task->heap};
  Tester tester = {.task = task, .error = &error};
  bool bracket = task->name[0] == '[';
  TestResult result = test_evaluate(&tester, bracket, (size_t)task->argc, task->argv);
  if (result == TEST_ERROR) command_error(task, 0, "%s", buf_cstr(&error));
  task->status = (int)result;
  return FLOW_EXIT;
}

#define SUMMARY                                                                                    \
  "check files and compare values\n"                                                               \
  "Files: -e -f -d -L -s -r -w -x FILE, and FILE -nt -ot -ef FILE.\n"                              \
  "Text: -z -n TEXT, and TEXT = != < > TEXT. Integers: -eq -ne -lt -le -gt -ge.\n"                 \
  "Combine them with ! -a -o and ( )."

const Command cmd_test = {.name = "test",
                          .usage = "EXPRESSION",
                          .summary = SUMMARY,
                          .flags = COMMAND_OWN_PARSER,
                          .start = start};

const Command cmd_bracket = {.name = "[",
                             .usage = "EXPRESSION ]",
                             .summary = SUMMARY,
                             .flags = COMMAND_OWN_PARSER,
                             .start = start};
