// Commands, and the driver that does their waiting. A command fills in the callbacks that it needs,
// and the driver calls them in this order:
//
//   init, the options, start     a plain command does everything in `start`
//   open, line/lines/block, close  for each input in turn, or else
//   whole                        once, with every input read to its end
//   finish                       once what `start` asked to wait for is there
//   generate or step             again and again, until it says that it is done
#pragma once

#include "kernel/options.h"
#include "kernel/out.h"

typedef enum {
  FLOW_ON,
  FLOW_NEXT,   // leave this input: `close`, then the next
  FLOW_FINISH, // leave all the inputs: `close`, then `finish`
  FLOW_EXIT,   // end now, with `task->status`
  FLOW_WAIT    // from `generate` alone: as STEP_WAIT
} Flow;

// A filter's inputs, as `task->feed`.
typedef struct Feed {
  // `start` may change these. They begin as the operands and '\n'. No paths means "-".
  char **paths;
  size_t count;
  char delimiter;

  // The input being read.
  size_t index;
  const char *path;
  File *file;
  bool terminated; // whether the latest `line` had its delimiter
  size_t unused;   // `lines` and `block` may set this to leave their last bytes unread
} Feed;

typedef struct {
  const char *path;
  Str data; // valid until the task ends
} Input;

enum {
  COMMAND_IN_ORDER = 1,  // options end at the first operand: `xargs grep -l`
  COMMAND_OWN_PARSER = 2 // `argv` is left whole; a lone --help is handled under its own name
};

typedef struct Command {
  const char *name;
  const char *usage;   // "[OPTION]... [FILE]..."
  const char *summary; // one line for `help`; any further lines show only in --help
  const char *program; // if set, the command is that program, and the rest is not used
  const Option *options;
  size_t state_size;
  unsigned flags;
  int usage_status; // for bad options; 0 means 1

  void (*init)(Task *task);
  Flow (*start)(Task *task);

  // By default an input that cannot be read prints "NAME: PATH: why", sets the status 1, and is
  // skipped, or for `whole` ends the command.
  Flow (*unreadable)(Task *task, const char *path, Err err);
  Flow (*open)(Task *task);
  Flow (*line)(Task *task, Str line);   // without its delimiter
  Flow (*lines)(Task *task, Str lines); // as file_peek_lines gives them: the quick way
  Flow (*block)(Task *task, Str data);
  Flow (*close)(Task *task);
  Flow (*whole)(Task *task, const Input *inputs, size_t count);
  Flow (*finish)(Task *task);

  Flow (*generate)(Task *task); // does a little each time; FLOW_EXIT after the last
  Step (*step)(Task *task);     // for a command with a loop of its own, such as an interpreter
  void (*destroy)(Task *task);  // as in TaskType
} Command;

// A child that runs the command. `argv[0]` is the name that it was called by.
Task *command_spawn(Task *parent, const Command *command, int argc, char *const *argv);

// For `start`. Delays `finish` until `file` has more than `size` unread bytes, or will get no more,
// so that peeking that far gives no IO_WAIT. SIZE_MAX waits for its end.
void command_await_input(Task *task, File *file, size_t size);
// For `start`, in a command that stands in for its one child. Delays `finish` until the child has
// ended, passes signals on to it, and takes its status.
void command_await_child(Task *task, Task *child);
// Catches each signal that can be caught and is not ignored, so that it can be passed on.
void command_catch_signals(Task *task);

// Prints "NAME: message" and a newline to standard error, and sets the status unless it is 0.
// Returns FLOW_EXIT, for a caller that gives up.
Flow command_error(Task *task, int status, const char *format, ...) PRINTF_LIKE(3, 4);
// The same with the command's `usage_status`, and a pointer to --help.
Flow command_usage_error(Task *task, const char *format, ...) PRINTF_LIKE(2, 3);
int command_usage_status(const Task *task);
void command_help(Buf *out, const Command *command);
