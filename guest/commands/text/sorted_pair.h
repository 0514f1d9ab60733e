// What comm and join share: two inputs that should be sorted.
#pragma once

#include "commands/text/arguments.h"

// By default, disorder is reported only once some line has found no partner.
typedef enum { ORDER_CHECK_DEFAULT, ORDER_CHECK_STRICT, ORDER_CHECK_NEVER } OrderCheck;

#define ORDER_CHECK_OPTIONS(field)                                                                 \
  OPT_CHOICE(0, "check-order", field, ORDER_CHECK_STRICT, "fail if an input is not sorted"),       \
      OPT_CHOICE(0, "nocheck-order", field, ORDER_CHECK_NEVER, "do not check the order")

static inline bool order_is_checked(OrderCheck check, bool seen_unpaired) {
  return check == ORDER_CHECK_STRICT || (check == ORDER_CHECK_DEFAULT && seen_unpaired);
}

static inline bool sorted_pair_operands(Task *task) {
  if (!operands_between(task, 2, 2)) return false;
  if (strcmp(task->argv[0], "-") != 0 || strcmp(task->argv[1], "-") != 0) return true;
  command_error(task, 1, "both files cannot be standard input");
  return false;
}
