// The module's functions for audit trails and their logs.
#include "native.h"

// A sink holds its trail's lock.
static _Thread_local bool in_sink;

static bool call_sink(void *sink, AmlaBytes entry) {
  PyGILState_STATE gil = PyGILState_Ensure();
  bool was_in_sink = in_sink;
  in_sink = true;
  PyObject *result = PyObject_CallFunction(sink, "y#", entry.data, (Py_ssize_t)entry.size);
  bool taken = result == Py_True;
  in_sink = was_in_sink;
  if (!result) report_callback_error(sink);
  Py_XDECREF(result);
  PyGILState_Release(gil);
  return taken;
}

static void release_audit(PyObject *capsule) {
  amla_audit_release(PyCapsule_GetPointer(capsule, AUDIT_CAPSULE));
  Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

static PyObject *new_audit(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaBytes redact;
  PyObject *sink;
  if (!PyArg_ParseTuple(arguments, "O&O", convert_bytes, &redact, &sink)) return NULL;
  AmlaError error;
  AmlaAudit *audit = amla_audit_new(redact, sink == Py_None ? NULL : call_sink, sink, &error);
  PyObject *capsule =
      audit ? PyCapsule_New(audit, AUDIT_CAPSULE, release_audit) : raise_error(&error);
  if (capsule) PyCapsule_SetContext(capsule, Py_NewRef(sink));
  return capsule;
}

static PyObject *read_audit(PyObject *module, PyObject *capsule) {
  (void)module;
  AmlaAudit *audit = PyCapsule_GetPointer(capsule, AUDIT_CAPSULE);
  if (!audit) return NULL;
  if (in_sink) return PyErr_Format(PyExc_RuntimeError, "on_audit cannot read the audit trail");
  // A sink may hold the trail's lock while it waits for the GIL.
  PyThreadState *thread = PyEval_SaveThread();
  AmlaBytes lines = amla_audit_read(audit);
  PyEval_RestoreThread(thread);
  return take_bytes(lines, NULL);
}

static PyObject *log_append(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaBytes tail, entry;
  int is_whole;
  if (!PyArg_ParseTuple(arguments, "O&pO&", convert_bytes, &tail, &is_whole, convert_bytes, &entry))
    return NULL;
  AmlaError error;
  size_t torn;
  AmlaBytes line = amla_log_append(tail, is_whole, entry, &torn, &error);
  if (!line.data && error.kind == AMLA_ERROR_STATE) Py_RETURN_NONE;
  return Py_BuildValue("nN", (Py_ssize_t)torn, take_bytes(line, &error));
}

static PyObject *log_verify(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaLogReader reader = {0};
  AmlaBytes head, line;
  if (!PyArg_ParseTuple(arguments, "KO&O&", &reader.lines, convert_bytes, &head, convert_bytes,
                        &line))
    return NULL;
  if (head.size == AMLA_HASH_DIGITS) memcpy(reader.head, head.data, head.size);
  AmlaError error;
  if (!amla_log_verify(&reader, line, &error)) return raise_error(&error);
  return Py_BuildValue("z", reader.is_torn ? NULL : reader.head);
}

static PyObject *should_stop_waiting(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  return PyBool_FromLong(amla_should_stop_waiting());
}

PyMethodDef audit_functions[] = {
    {"new_audit", new_audit, METH_VARARGS},
    {"read_audit", read_audit, METH_O},
    {"log_append", log_append, METH_VARARGS},
    {"log_verify", log_verify, METH_VARARGS},
    {"should_stop_waiting", should_stop_waiting, METH_NOARGS},
    {0},
};
