#include "core.h"

static bool take(Core *core) {
  unsigned long self = PyThread_get_thread_ident();
  if (core->owner == self) {
    PyErr_SetString(PyExc_RuntimeError,
                    "a callback cannot use its sandbox while that is computing");
    return false;
  }
  if (!PyThread_acquire_lock(core->lock, NOWAIT_LOCK)) {
    PyThreadState *thread = PyEval_SaveThread();
    PyThread_acquire_lock(core->lock, WAIT_LOCK);
    PyEval_RestoreThread(thread);
  }
  core->owner = self;
  return true;
}

bool core_enter(Core *core) {
  if (!take(core)) return false;
  if (!core->sandbox) {
    core_leave(core, PyErr_Format(PyExc_RuntimeError, "the sandbox is closed"));
    return false;
  }
  core->thread = PyEval_SaveThread();
  return true;
}

void core_return(Core *core) { PyEval_RestoreThread(core->thread); }

PyObject *core_leave(Core *core, PyObject *result) {
  if (core->raised[0]) {
    Py_CLEAR(result);
    PyErr_Restore(core->raised[0], core->raised[1], core->raised[2]);
    memset((void *)core->raised, 0, sizeof core->raised);
  }
  core->owner = 0;
  PyThread_release_lock(core->lock);
  return result;
}

static bool end_callback(Core *core, bool succeeded) {
  if (!succeeded) PyErr_Fetch(&core->raised[0], &core->raised[1], &core->raised[2]);
  core->thread = PyEval_SaveThread();
  return succeeded;
}

static bool poll_signals(void *context) {
  Core *core = context;
  if (core->raised[0]) return false;
  core_return(core);
  return end_callback(core, PyErr_CheckSignals() == 0);
}

static bool pass_output(void *context, int stream, AmlaBytes data) {
  Core *core = context;
  if (!core->on_output || core->raised[0]) return true;
  core_return(core);
  PyObject *result =
      PyObject_CallFunction(core->on_output, "iy#", stream, data.data, (Py_ssize_t)data.size);
  Py_XDECREF(result);
  return end_callback(core, result != NULL);
}

static int convert_limits(PyObject *tuple, void *out) {
  AmlaLimits *limits = out;
  return PyArg_ParseTuple(tuple, "ddKKKKKKK", &limits->timeout, &limits->tool_timeout,
                          &limits->memory, &limits->disk, &limits->files, &limits->output,
                          &limits->tool_calls, &limits->arguments, &limits->recording);
}

int convert_identity(PyObject *tuple, void *out) {
  AmlaIdentity *identity = out;
  return PyArg_ParseTuple(tuple, "O&O&", convert_bytes, &identity->account, convert_bytes,
                          &identity->context);
}

Core *core_allocate(PyTypeObject *type, PyObject *kept, PyObject *fallback) {
  Core *core = (Core *)PyType_GenericAlloc(type, 0);
  if (!core) return NULL;
  core->lock = must(PyThread_allocate_lock());
  core->kept = Py_NewRef(kept);
  core->fallback = fallback;
  return core;
}

static PyObject *core_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
  (void)keywords;
  AmlaOptions options = {.poll = poll_signals, .output = pass_output};
  PyObject *tools, *grant, *ledger, *audit, *mounts, *fallback, *labels = Py_None;
  int has_handler, needs_approval, record, repeats_are_harmless = false;
  if (!PyArg_ParseTuple(arguments, "O&OpOOOppO&OO|O&pO", convert_limits, &options.limits, &tools,
                        &has_handler, &grant, &ledger, &audit, &needs_approval, &record,
                        convert_bytes, &options.env, &mounts, &fallback, convert_identity,
                        &options.identity, &repeats_are_harmless, &labels) ||
      !capsule_pointer(labels, LABELS_CAPSULE, (void **)&options.labels) ||
      !capsule_pointer(mounts, MOUNTS_CAPSULE, (void **)&options.mounts) ||
      !capsule_pointer(tools, TOOLS_CAPSULE, (void **)&options.tools) ||
      !capsule_pointer(grant, GRANT_CAPSULE, (void **)&options.grant) ||
      !capsule_pointer(audit, AUDIT_CAPSULE, (void **)&options.audit))
    return NULL;
  Core *core = core_allocate(type, arguments, fallback);
  if (!core) return NULL;
  AmlaLedger adapted = ledger_adapt(ledger), decisions = ledger_adapt(NULL);
  options.decisions = &decisions;
  options.repeats_are_harmless = repeats_are_harmless;
  options.ledger = ledger == Py_None ? NULL : &adapted;
  options.has_handler = has_handler;
  options.needs_approval = needs_approval;
  options.record = record;
  options.context = core;
  core->memory = options.limits.memory;
  AmlaError error;
  core->sandbox = amla_sandbox_new(&options, &error);
  if (core->sandbox) return (PyObject *)core;
  Py_DECREF(core);
  return raise_error(&error);
}

static void free_sandbox(Core *core) {
  AmlaSandbox *sandbox = core->sandbox;
  core->sandbox = NULL;
  if (!sandbox) return;
  PyThreadState *thread = PyEval_SaveThread();
  amla_sandbox_free(sandbox);
  PyEval_RestoreThread(thread);
}

static void core_dealloc(Core *core) {
  PyTypeObject *type = Py_TYPE((PyObject *)core);
  PyObject *raised[3];
  PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
  free_sandbox(core);
  PyErr_Restore(raised[0], raised[1], raised[2]);
  PyThread_free_lock(core->lock);
  Py_XDECREF(core->kept);
  Py_XDECREF(core->on_output);
  PyObject_Free(core);
  Py_DECREF(type);
}

static PyObject *core_cancel(Core *core, PyObject *unused) {
  (void)unused;
  if (core->sandbox) amla_cancel(core->sandbox);
  Py_RETURN_NONE;
}

static PyObject *core_close(Core *core, PyObject *unused) {
  (void)unused;
  if (!take(core)) return NULL;
  free_sandbox(core);
  return core_leave(core, Py_NewRef(Py_None));
}

static PyObject *core_size(Core *core, PyObject *unused) {
  (void)unused;
  if (!take(core)) return NULL;
  return core_leave(core, PyLong_FromSize_t(core->sandbox ? amla_memory_used(core->sandbox) : 0));
}

static PyObject *core_watch(Core *core, PyObject *on_output) {
  if (!take(core)) return NULL;
  PyObject *before = core->on_output;
  core->on_output = on_output == Py_None ? NULL : Py_NewRef(on_output);
  core_leave(core, NULL);
  Py_XDECREF(before);
  Py_RETURN_NONE;
}

static PyObject *core_start(Core *core, PyObject *arguments) {
  int language, is_lenient;
  AmlaBytes script, input;
  if (!PyArg_ParseTuple(arguments, "iO&O&p", &language, convert_bytes, &script, convert_bytes,
                        &input, &is_lenient) ||
      !core_enter(core))
    return NULL;
  AmlaError error;
  bool started = (is_lenient ? amla_start_lenient : amla_start)(core->sandbox, language, script,
                                                                input, &error);
  core_return(core);
  return core_leave(core, started ? Py_NewRef(Py_None) : raise_error(&error));
}

static PyObject *core_result(Core *core, PyObject *unused) {
  (void)unused;
  if (!core_enter(core)) return NULL;
  AmlaResult result = amla_result(core->sandbox);
  core_return(core);
  return core_leave(core,
                    Py_BuildValue("y#y#izNNy#", result.out.data, (Py_ssize_t)result.out.size,
                                  result.err.data, (Py_ssize_t)result.err.size, result.exit_code,
                                  amla_limit_name(result.limit), PyBool_FromLong(result.denied),
                                  PyBool_FromLong(result.rolled_back), result.attached.data,
                                  (Py_ssize_t)result.attached.size));
}

static PyObject *core_file(Core *core, PyObject *arguments) {
  int message;
  AmlaBytes path, data, reply;
  if (!PyArg_ParseTuple(arguments, "iO&O&", &message, convert_bytes, &path, convert_bytes, &data) ||
      !core_enter(core))
    return NULL;
  AmlaError error;
  bool done = amla_file(core->sandbox, message, path, data, &reply, &error);
  core_return(core);
  return core_leave(core, done ? PyBytes_FromStringAndSize(reply.data, (Py_ssize_t)reply.size)
                               : raise_error(&error));
}

static PyObject *core_check(Core *core, PyObject *arguments) {
  AmlaBytes method, params;
  if (!PyArg_ParseTuple(arguments, "O&O&", convert_bytes, &method, convert_bytes, &params) ||
      !core_enter(core))
    return NULL;
  AmlaError error;
  bool allowed = amla_can_call(core->sandbox, method, params, &error);
  core_return(core);
  return core_leave(core,
                    Py_BuildValue("yN", allowed ? NULL : error.message,
                                  PyBool_FromLong(!allowed && error.kind == AMLA_ERROR_STATE)));
}

static PyObject *core_system_prompt(Core *core, PyObject *unused) {
  (void)unused;
  if (!core_enter(core)) return NULL;
  AmlaBytes text = amla_system_prompt(core->sandbox);
  core_return(core);
  return core_leave(core, take_text(text));
}

static PyObject *core_tool_description(Core *core, PyObject *unused) {
  (void)unused;
  if (!core_enter(core)) return NULL;
  AmlaBytes text = amla_tool_description(core->sandbox);
  core_return(core);
  return core_leave(core, take_text(text));
}

static PyObject *core_set_tools(Core *core, PyObject *capsule) {
  AmlaTools *tools;
  if (!capsule_pointer(capsule, TOOLS_CAPSULE, (void **)&tools) || !core_enter(core)) return NULL;
  AmlaError error;
  bool done = amla_set_tools(core->sandbox, tools, &error);
  core_return(core);
  return core_leave(core, done ? Py_NewRef(Py_None) : raise_error(&error));
}

static PyObject *core_shorten(Core *core, PyObject *arguments) {
  AmlaBytes text;
  Py_ssize_t budget;
  if (!PyArg_ParseTuple(arguments, "O&n", convert_bytes, &text, &budget) || !core_enter(core))
    return NULL;
  AmlaBytes shortened = amla_shorten(core->sandbox, text, (size_t)MAX(budget, 0));
  core_return(core);
  return core_leave(core, take_text(shortened));
}

#define METHOD(name, flags) {#name, (PyCFunction)(void (*)(void))core_##name, flags}

static PyMethodDef methods[] = {METHOD(start, METH_VARARGS),
                                METHOD(watch, METH_O),
                                METHOD(next, METH_O),
                                METHOD(answer, METH_FASTCALL),
                                METHOD(fail, METH_VARARGS),
                                METHOD(convert, METH_VARARGS),
                                METHOD(decide, METH_VARARGS),
                                METHOD(result, METH_NOARGS),
                                METHOD(file, METH_VARARGS),
                                METHOD(diff, METH_O),
                                METHOD(apply_changes, METH_O),
                                METHOD(check, METH_VARARGS),
                                METHOD(system_prompt, METH_NOARGS),
                                METHOD(tool_description, METH_NOARGS),
                                METHOD(set_tools, METH_O),
                                METHOD(shorten, METH_VARARGS),
                                METHOD(refuse, METH_VARARGS),
                                METHOD(set_tool_time, METH_O),
                                METHOD(may_drive, METH_O),
                                METHOD(cancel, METH_NOARGS),
                                METHOD(close, METH_NOARGS),
                                METHOD(fork, METH_O),
                                METHOD(save, METH_O),
                                METHOD(load, METH_VARARGS),
                                METHOD(waiting, METH_NOARGS),
                                METHOD(recording, METH_NOARGS),
                                METHOD(open_replay, METH_O),
                                METHOD(seek, METH_O),
                                METHOD(size, METH_NOARGS),
                                METHOD(add_label, METH_O),
                                METHOD(assume_labels, METH_NOARGS),
                                METHOD(labels, METH_NOARGS),
                                METHOD(share_labels, METH_NOARGS),
                                METHOD(trust, METH_O),
                                {0}};

static PyType_Slot slots[] = {{Py_tp_new, (void *)core_new},
                              {Py_tp_dealloc, (void *)core_dealloc},
                              {Py_tp_methods, methods},
                              {0}};

PyType_Spec core_spec = {"amla_sandbox._native.Core", sizeof(Core), 0, Py_TPFLAGS_DEFAULT, slots};
