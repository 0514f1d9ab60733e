// Turns, stops and the depth of the stack.
//
// A thread gives up its turn only when it does not hold the GIL, so nobody ever waits for the GIL,
// and the order of threads does not depend on the clock.
#include "native.h"

#include "pycore_ceval.h"
#include "pycore_frame.h"
#include "pycore_pystate.h"

#include <pthread.h>

// The library may release its locks as a stop passes, but gets only this many checks to do it in.
enum { CLEANUP_CHECKS = 1000 };

unsigned hook_seed_epoch = 1;

static PyObject *stop_class;
static bool is_stopping;
static int cleanup_checks_left;
// Threads up to this one, but for the main one, belonged to a job that was stopped.
static uint64_t last_stopped_thread;

void program_on_reseed(void) { hook_seed_epoch++; }

void program_on_stop(void) {
  is_stopping = true;
  cleanup_checks_left = 0;
  last_stopped_thread = PyInterpreterState_Main()->threads.next_unique_id;
  program_work_left = -1;
}

int stops_add_class(PyObject *module) {
  if (stop_class) return PyModule_AddObjectRef(module, "Stop", stop_class);
  // The library's own catch-all handlers let one or the other of these through.
  PyObject *bases = PyTuple_Pack(2, PyExc_SystemExit, PyExc_KeyboardInterrupt);
  stop_class = bases ? PyErr_NewException("_amla.Stop", bases, NULL) : NULL;
  Py_XDECREF(bases);
  return PyModule_AddObjectRef(module, "Stop", stop_class);
}

bool stops_finish(void) {
  if (!is_stopping) return false;
  is_stopping = false;
  PyErr_Clear();
  // Each other thread then passes through hook_handle_pending before it does anything.
  _Py_set_eval_breaker_bit_all(PyInterpreterState_Get(), _PY_ASYNC_EXCEPTION_BIT);
  return true;
}

bool stops_count_work(int units) {
  program_pins++;
  program_work(units);
  program_pins--;
  return is_stopping;
}

static bool file_starts_with(PyCodeObject *code, const char *prefix) {
  PyObject *name = code->co_filename;
  return PyUnicode_IS_ASCII(name) && strncmp(PyUnicode_DATA(name), prefix, strlen(prefix)) == 0;
}

bool hook_is_glue(PyCodeObject *code) { return file_starts_with(code, "<sandbox "); }

bool code_is_built_in(PyCodeObject *code) {
  return hook_is_glue(code) || file_starts_with(code, LIBRARY_FOLDER "/") ||
         file_starts_with(code, "<frozen ");
}

bool hook_skips_handler(PyThreadState *thread, PyCodeObject *code) {
  return Py_IS_TYPE(thread->current_exception, (PyTypeObject *)stop_class) &&
         !code_is_built_in(code);
}

static int raise_stop(void) {
  cleanup_checks_left = CLEANUP_CHECKS;
  program_work_left = -1;
  PyErr_SetNone(stop_class);
  return -1;
}

static bool is_stopped_thread(PyThreadState *thread) {
  return thread->id <= last_stopped_thread && !_Py_IsMainThread();
}

static int end_thread(PyThreadState *thread) {
  if (!program_can_pause()) return raise_stop();
  thread->current_frame = NULL;
  PyEval_SaveThread();
  pthread_exit(NULL);
}

static void give_turn(PyThreadState *thread) {
  bool has_company = (thread->next || thread->prev) && program_can_pause();
  if (has_company) PyEval_SaveThread();
  program_checkpoint();
  if (has_company) PyEval_RestoreThread(thread);
}

int hook_handle_pending(PyThreadState *thread) {
  if (program_work_left < 0 && !is_stopping) give_turn(thread);
  if (is_stopped_thread(thread)) return end_thread(thread);
  collector_skip_if_fruitless(thread);
  if (!is_stopping) return _Py_HandlePending(thread);
  program_work_left = -1;
  PyCodeObject *code = _PyFrame_GetCode(thread->current_frame);
  return code_is_built_in(code) && cleanup_checks_left-- > 0 ? 0 : raise_stop();
}

int hook_check_stop(PyThreadState *thread) {
  if (!is_stopping && (program_work_left -= 32) < 0) give_turn(thread);
  if (is_stopped_thread(thread)) return end_thread(thread);
  collector_skip_if_fruitless(thread);
  return is_stopping ? raise_stop() : 0;
}

bool hook_make_stack_room(PyThreadState *thread) {
  enum { STRETCH = 32, STRETCHES = Py_C_RECURSION_LIMIT / STRETCH + 2 };
  enum { STACK_RESERVE = 48 << 10, PINNED_STRETCHES_MAX = 32 };
  // For each depth, how many stretches lay on the engine's stack when it was last reached.
  static uint8_t unflattened[STRETCHES];
  int stretch = (thread->c_recursion_remaining + 1) / STRETCH;
  bool can_pause = program_can_pause();
  unflattened[stretch] = can_pause ? 0 : unflattened[stretch + 1] + 1;
  if (can_pause) program_flatten();
  return program_stack_left() > STACK_RESERVE && unflattened[stretch] <= PINNED_STRETCHES_MAX;
}
