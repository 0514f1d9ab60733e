// The module's functions: the runtime, tools and audit trails.
#include "native.h"

#include <errno.h>

// The guest's numbers are Linux's. Those that it uses are the same everywhere up to 34.
static int local_errno(int number) {
  static const int differing[] = {[36] = ENAMETOOLONG, [39] = ENOTEMPTY, [40] = ELOOP};
  return (size_t)number < COUNT_OF(differing) && differing[number] ? differing[number] : number;
}

PyObject *raise_error(const AmlaError *error) {
  PyObject *message =
      PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
  if (!message) return NULL;
  if (error->kind == AMLA_ERROR_FILE) {
    errno = local_errno(error->number);
    PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, message);
  } else {
    PyErr_SetObject(error->kind == AMLA_ERROR_INVALID ? PyExc_ValueError : PyExc_RuntimeError,
                    message);
  }
  Py_DECREF(message);
  return NULL;
}

PyObject *take_bytes(AmlaBytes bytes, const AmlaError *error) {
  PyObject *result = bytes.data ? PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.size)
                                : raise_error(error);
  amla_free(bytes);
  return result;
}

PyObject *take_text(AmlaBytes bytes) {
  PyObject *text = PyUnicode_DecodeUTF8(bytes.data, (Py_ssize_t)bytes.size, "replace");
  amla_free(bytes);
  return text;
}

void report_callback_error(PyObject *callback) {
  if (!PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) {
    PyErr_WriteUnraisable(callback);
    return;
  }
  PyErr_Clear();
  PyErr_SetInterrupt();
}

bool capsule_pointer(PyObject *capsule, const char *name, void **pointer) {
  *pointer = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, name);
  return *pointer || capsule == Py_None;
}

bool borrow_bytes(PyObject *object, AmlaBytes *bytes) {
  Py_ssize_t size = 0;
  bytes->data = NULL;
  if (PyUnicode_Check(object))
    bytes->data = PyUnicode_AsUTF8AndSize(object, &size);
  else if (object != Py_None)
    PyBytes_AsStringAndSize(object, (char **)&bytes->data, &size);
  bytes->size = (size_t)size;
  return bytes->data || object == Py_None;
}

int convert_bytes(PyObject *object, void *bytes) { return borrow_bytes(object, bytes); }

static PyObject *init(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaSetup setup;
  if (!PyArg_ParseTuple(arguments, "yyy", &setup.wasmtime_path, &setup.module_path,
                        &setup.cache_folder))
    return NULL;
  AmlaError error;
  PyThreadState *thread = PyEval_SaveThread();
  bool ready = amla_init(&setup, &error);
  PyEval_RestoreThread(thread);
  return ready ? Py_BuildValue("y", amla_cache_path()) : raise_error(&error);
}

static PyObject *dumps(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *value, *fallback;
  if (!PyArg_ParseTuple(arguments, "OO", &value, &fallback)) return NULL;
  Text text = {0};
  PyObject *json = encode_json(&text, value, fallback, INT32_MAX)
                       ? PyBytes_FromStringAndSize(text.data, (Py_ssize_t)text.size)
                       : NULL;
  text_free(&text);
  return json;
}

static PyObject *render(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaResult result = {0};
  PyObject *calls;
  if (!PyArg_ParseTuple(arguments, "O&O&iO!", convert_bytes, &result.out, convert_bytes,
                        &result.err, &result.exit_code, &PyTuple_Type, &calls))
    return NULL;
  size_t count = (size_t)PyTuple_Size(calls), read = 0;
  AmlaEvent *pending = NEW_ARRAY(AmlaEvent, count);
  while (read < count &&
         PyArg_ParseTuple(PyTuple_GetItem(calls, (Py_ssize_t)read), "sO&", &pending[read].method,
                          convert_bytes, &pending[read].params))
    read++;
  PyObject *text = read == count ? take_text(amla_render(&result, pending, count)) : NULL;
  free(pending);
  return text;
}

static void release_tools(PyObject *capsule) {
  amla_tools_release(PyCapsule_GetPointer(capsule, TOOLS_CAPSULE));
}

static PyObject *new_tools(PyObject *module, PyObject *definitions) {
  (void)module;
  AmlaBytes json;
  AmlaError error;
  if (!borrow_bytes(definitions, &json)) return NULL;
  AmlaTools *tools = amla_tools_new(json, &error);
  return tools ? PyCapsule_New(tools, TOOLS_CAPSULE, release_tools) : raise_error(&error);
}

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

static PyMethodDef functions[] = {
    {"init", init, METH_VARARGS},           {"dumps", dumps, METH_VARARGS},
    {"render", render, METH_VARARGS},       {"new_tools", new_tools, METH_O},
    {"new_audit", new_audit, METH_VARARGS}, {"read_audit", read_audit, METH_O},
    {"open_mounts", open_mounts, METH_O},   {0},
};

PyMODINIT_FUNC PyInit__native(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "amla_sandbox._native", NULL, -1,
                                   functions};
  PyObject *module = PyModule_Create(&definition);
  PyObject *core = module ? PyType_FromSpec(&core_spec) : NULL;
  if (!core || PyModule_AddObjectRef(module, "Core", core) < 0 ||
      PyModule_AddIntMacro(module, EVENT_OUTCOME) < 0 ||
      PyModule_AddIntMacro(module, EVENT_UNWRITABLE) < 0 ||
      PyModule_AddFunctions(module, authority_functions) < 0)
    Py_CLEAR(module);
  Py_XDECREF(core);
  return module;
}
