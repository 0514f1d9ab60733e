// What patches/python makes CPython call.
#pragma once

#include <stdbool.h>

extern int program_work_left; // NOLINT(readability-redundant-declaration): also in program.h

// For each backward jump and call. True if hook_handle_pending is due.
static inline bool hook_count_work(void) {
  return __builtin_expect((program_work_left -= 4) < 0, 0);
}

// Gives other threads and tasks their turn, and then does what _Py_HandlePending does.
int hook_handle_pending(PyThreadState *thread);
// For long loops in C, and waits that were interrupted. Raises a stop and returns -1, or returns 0.
int hook_check_stop(PyThreadState *thread);
// For a loop that cannot pause. True if it should give up.
bool stops_count_work(int units);
// Whether the exception in hand is a stop that this code may not catch.
bool hook_skips_handler(PyThreadState *thread, PyCodeObject *code);
// Called every 32 levels of recursion in C. False if going deeper would overrun a stack.
bool hook_make_stack_room(PyThreadState *thread);

bool hook_is_glue(PyCodeObject *code);
// These return a new reference, or NULL with or without an exception.
PyObject *hook_find_tool(PyObject *name);
PyObject *hook_await_result(PyObject *value);

// Goes up whenever the sandbox may have become a copy of another. Never 0.
extern unsigned hook_seed_epoch;
