// A ledger written in Python. An exception in it is reported as unraisable, and denies the call.
#include "native.h"

// No object stands for the machine's ledger, whose module is loaded only if it is needed.
static PyObject *find_method(PyObject *object, const char *method) {
  if (object) return PyObject_GetAttrString(object, method);
  PyObject *module = PyImport_ImportModule("amla_sandbox.ledger");
  PyObject *ledger = module ? PyObject_GetAttrString(module, "machine_ledger") : NULL;
  PyObject *function = ledger ? PyObject_GetAttrString(ledger, method) : NULL;
  Py_XDECREF(ledger);
  Py_XDECREF(module);
  return function;
}

static bool call_method(void *object, const char *method, uint64_t *count, const char *format,
                        ...) {
  PyGILState_STATE gil = PyGILState_Ensure();
  va_list values;
  va_start(values, format);
  PyObject *arguments = Py_VaBuildValue(format, values);
  va_end(values);
  PyObject *function = arguments ? find_method(object, method) : NULL;
  PyObject *result = function ? PyObject_CallObject(function, arguments) : NULL;
  if (result && count) *count = PyLong_AsUnsignedLongLong(result);
  bool failed = PyErr_Occurred();
  if (failed && amla_should_stop_waiting() && PyErr_ExceptionMatches(PyExc_InterruptedError))
    PyErr_Clear();
  else if (failed)
    report_callback_error(object);
  Py_XDECREF(result);
  Py_XDECREF(function);
  Py_XDECREF(arguments);
  PyGILState_Release(gil);
  return !failed;
}

static bool begin(void *object) { return call_method(object, "begin", NULL, "()"); }

static bool get(void *object, const char *key, uint64_t *count) {
  return call_method(object, "get", count, "(s)", key);
}

static bool set(void *object, const char *key, uint64_t count) {
  return call_method(object, "set", NULL, "(sK)", key, (unsigned long long)count);
}

static bool end(void *object, bool commit) {
  return call_method(object, "end", NULL, "(O)", commit ? Py_True : Py_False);
}

AmlaLedger ledger_adapt(PyObject *object) { return (AmlaLedger){object, begin, get, set, end}; }
