// The stream of input values: from each file in turn, as JSON or as raw text.
#pragma once

#include "commands/jq/reader.h"
#include "commands/jq/runtime.h"
#include "kernel/file.h"

typedef enum {
  INPUT_VALUE,
  INPUT_END,
  INPUT_FAILED, // the value is the message
  INPUT_WAITING // see `is_blocked`
} InputResult;

typedef struct Inputs {
  Task *task;
  Jq *jq;
  Words paths; // none means standard input
  bool raw, slurp;
  bool errors_as_events; // --stream-errors
  Reader reader;

  const char *name; // of the latest file; NULL before the first
  uint64_t line;    // how many newlines of it jq would have read by now
  bool had_unreadable;
  bool is_blocked; // whether a wait is for a file, and not only to let other tasks run

  // The rest is private.
  size_t opened;
  File *file;
  size_t seen; // this many unread bytes are known not to be enough
  uint64_t first_line;
  uint64_t next_newline; // the offset of the next, or without `sees_newline` where to look again
  bool sees_newline;
  Buf carried; // as in jq, what one file leaves unfinished goes on in the next
  Value slurped;
  bool is_done;
} Inputs;

void jq_inputs_init(Inputs *inputs, Task *task);
InputResult jq_inputs_next(Inputs *inputs, Value *value);
