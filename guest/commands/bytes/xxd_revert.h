// xxd -r: turning a dump back into bytes, on standard output.
#pragma once

#include "kernel/command.h"

typedef struct {
  bool plain;
  int64_t columns; // the most bytes that a line holds, unless `plain`
  int64_t shift;   // added to each address

  // The rest is its own.
  Buf line;
  int64_t written; // the output's position
  int high_digit;  // half of a byte, or -1
  int others;      // counts up to the end of the digits, or -1 before a line's first
} Revert;

Flow revert_begin(Task *task, Revert *revert);
Flow revert_block(Task *task, Revert *revert, Str data);
Flow revert_finish(Task *task, Revert *revert);
