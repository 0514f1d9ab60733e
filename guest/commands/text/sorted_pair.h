// What comm and join share: two inputs that should be sorted.
#pragma once

#include "commands/kit/arguments.h"

// By default, disorder is reported only once some line has found no partner.
typedef enum { ORDER_CHECK_DEFAULT, ORDER_CHECK_STRICT, ORDER_CHECK_NEVER } OrderCheck;

#define ORDER_CHECK_OPTIONS(field)                                                                 \
  OPT_CHOICE(0, "check-order", field, ORDER_CHECK_STRICT, "fail if an input is not sorted"),       \
      OPT_CHOICE(0, "nocheck-order", field, ORDER_CHECK_NEVER, "do not check the order")

static inline bool order_is_checked(OrderCheck check, bool seen_unpaired) {
  return check == ORDER_CHECK_STRICT || (check == ORDER_CHECK_DEFAULT && seen_unpaired);
}

// The views lie in `window`, which keeps only what they need. Only `line` keeps its place when it
// is empty.
typedef struct {
  Str rest;          // whole lines; empty only at the end of the input
  Str line, key;     // the current line, and what the next is checked against
  Str group, cursor; // for join: the lines being paired, and those of them still to print
  const char *path;
  File *file; // NULL after its end
  Buf window;
} SortedInput;

// Opens the two operands. False after a message.
bool sorted_pair_open(Task *task, SortedInput *first, SortedInput *second);
// A command's step: calls `next`, which may take one line from each input, until FLOW_EXIT.
Step sorted_pair_step(Task *task, SortedInput *first, SortedInput *second, Flow next(Task *task));
