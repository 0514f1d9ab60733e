// The command, for `env time` and /usr/bin/time. The shell has a keyword of its own.
#include "commands/kit/child.h"
#include "commands/kit/messages.h"
#include "lib/text/escape.h"

enum { FAILED = 125 };

typedef struct {
  const char *format, *output;
  bool portable, append, quiet;
  Time started;
  File *file;
} State;

static const Option options[] = {
    OPT_TEXT('f', "format", "FORMAT", format, "%e or %E for the time, %C command, %x status"),
    OPT_FLAG('p', "portability", portable, "print real, user and sys"),
    OPT_TEXT('o', "output", "FILE", output, "write to FILE, not to standard error"),
    OPT_FLAG('a', "append", append, "with -o, append"),
    OPT_FLAG('q', "quiet", quiet, "do not report a failing status"),
    {0}};

static Flow start(Task *task) {
  State *state = task->state;
  if (task->argc == 0) return command_usage_error(task, "missing program to run");
  state->file = task_fd(task, 2);
  unsigned flags = state->append ? OPEN_EXTEND : OPEN_REPLACE;
  Err err = state->output ? task_open(task, state->output, flags, &state->file) : ERR_NONE;
  if (err) return command_error(task, FAILED, "%s: %s", state->output, err_text(err));
  state->started = clock_now();
  return child_run_in_place(task, (size_t)task->argc, task->argv);
}

static void append_field(Task *task, Buf *out, char letter, int hundredths) {
  int seconds = hundredths / 100;
  switch (letter) {
  case 'e': buf_printf(out, "%d.%02d", seconds, hundredths % 100); break;
  case 'E': buf_printf(out, "%d:%02d.%02d", seconds / 60, seconds % 60, hundredths % 100); break;
  case 'x': buf_int(out, task->status); break;
  case 'C':
    for (int i = 0; i < task->argc; i++) buf_printf(out, "%s%s", i ? " " : "", task->argv[i]);
    break;
  case '%': buf_byte(out, '%'); break;
  // Processor time, memory and the rest are not measured.
  default: buf_byte(out, '?');
  }
}

static Flow report(Task *task) {
  const State *state = task->state;
  int hundredths = (int)((clock_now() - state->started) / (TIME_SECOND / 100));
  const char *format = state->portable ? "real %e\nuser %U\nsys %S" : "%Eelapsed";
  Buf text = {.heap = &task->heap};
  if (task->status && !state->quiet && !state->portable)
    buf_printf(&text, "Command exited with non-zero status %d\n", task->status);
  for (const char *at = state->format ? state->format : format; *at; at++) {
    if (*at == '%' && at[1])
      append_field(task, &text, *++at, hundredths);
    else if (*at == '\\' && at[1] && escape_letter_value(at[1]) >= 0)
      buf_byte(&text, (char)escape_letter_value(*++at));
    else
      buf_byte(&text, *at);
  }
  buf_byte(&text, '\n');
  Err err = file_write(task, state->file, buf_view(&text));
  if (err && state->output) command_error(task, FAILED, "%s: %s", state->output, err_text(err));
  return FLOW_EXIT;
}

const Command cmd_time = {.name = "time",
                          .usage = "[OPTION]... COMMAND [ARG]...",
                          .summary = "run a command, and print how long it took\n"
                                     "What is not measured here, such as memory, shows as ?.",
                          .options = options,
                          .state_size = sizeof(State),
                          .flags = COMMAND_IN_ORDER,
                          .usage_status = FAILED,
                          .start = start,
                          .finish = report};
