#include "utilities/echo.h"

#include "kernel/command.h"
#include "lib/text/escape.h"

static bool is_options(const char *word) {
  return word[0] == '-' && word[1] && word[1 + strspn(word + 1, "neE")] == '\0';
}

static void echo(Buf *out, size_t argc, char *const *argv, bool escapes, EscapeStyle style) {
  bool newline = true;
  size_t i = 0;
  for (; i < argc && is_options(argv[i]); i++) {
    for (const char *letter = argv[i] + 1; *letter; letter++) {
      if (*letter == 'n') {
        newline = false;
      } else {
        escapes = *letter == 'e';
      }
    }
  }
  for (; i < argc; i++) {
    if (!escapes) {
      buf_text(out, argv[i]);
    } else if (!escape_expand(out, str_from(argv[i]), style)) {
      return;
    }
    if (i + 1 < argc) buf_byte(out, ' ');
  }
  if (newline) buf_byte(out, '\n');
}

void echo_run(Buf *out, size_t argc, char *const *argv, bool escapes) {
  echo(out, argc, argv, escapes, ESCAPE_ECHO);
}

static Flow start(Task *task) {
  echo(&task->out, (size_t)task->argc, task->argv, false, ESCAPE_GNU_ECHO);
  return FLOW_EXIT;
}

const Command cmd_echo = {
    .name = "echo",
    .usage = "[-neE] [STRING]...",
    .summary = "Print the strings.\n"
               "-n leaves out the newline, -e reads backslash escapes, and -E does not.",
    .flags = COMMAND_OWN_PARSER,
    .start = start,
};
