// Core: one AmlaSandbox, safe to use from any thread.
#pragma once

#include "native.h"

typedef struct {
  PyObject_HEAD AmlaSandbox *sandbox; // NULL once closed
  PyObject *kept;                     // what the sandbox's pointers lead to
  PyObject *fallback, *on_output;
  uint64_t memory; // the limit
  PyThread_type_lock lock;
  unsigned long owner; // the thread that holds `lock`, or 0
  PyThreadState *thread;
  PyObject *raised[3]; // by a callback; raised again when the guest has stopped
} Core;

// Takes the sandbox and lets go of the GIL. False after an exception.
bool core_enter(Core *core);
// Takes the GIL back. The sandbox stays taken, so that its bytes can be read.
void core_return(Core *core);
// Lets go of the sandbox, and returns `result`, or NULL for an exception from a callback.
PyObject *core_leave(Core *core, PyObject *result);

// For "O&": an AmlaIdentity, from a tuple that must outlive it.
int convert_identity(PyObject *tuple, void *out);

// It has no sandbox yet. `kept` holds `fallback`.
Core *core_allocate(PyTypeObject *type, PyObject *kept, PyObject *fallback);

// core_calls.c
PyObject *core_describe_event(const AmlaEvent *event);
PyObject *core_next(Core *core, PyObject *functions);
PyObject *core_answer(Core *core, PyObject *const *arguments, Py_ssize_t count);
PyObject *core_refuse(Core *core, PyObject *arguments);
PyObject *core_set_tool_time(Core *core, PyObject *number);
PyObject *core_fail(Core *core, PyObject *arguments);
PyObject *core_convert(Core *core, PyObject *arguments);
PyObject *core_decide(Core *core, PyObject *arguments);

// core_history.c
PyObject *core_add_label(Core *core, PyObject *label);
PyObject *core_assume_labels(Core *core, PyObject *unused);
PyObject *core_labels(Core *core, PyObject *unused);
PyObject *core_share_labels(Core *core, PyObject *unused);
PyObject *core_trust(Core *core, PyObject *text);

// core_state.c
PyObject *core_fork(Core *core, PyObject *identity_tuple);
PyObject *core_save(Core *core, PyObject *note_object);
PyObject *core_load(Core *core, PyObject *arguments);
PyObject *core_waiting(Core *core, PyObject *unused);
PyObject *core_may_drive(Core *core, PyObject *note_object);
PyObject *core_recording(Core *core, PyObject *unused);
PyObject *core_open_replay(Core *core, PyObject *data);
PyObject *core_seek(Core *core, PyObject *number);

// mounts.c
PyObject *core_diff(Core *core, PyObject *path_object);
PyObject *core_apply_changes(Core *core, PyObject *path_object);
