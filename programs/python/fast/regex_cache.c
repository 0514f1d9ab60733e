// `re.search(text, line)` in a loop would take longer to find its pattern than to match it.
#include "fast.h"

// Subclasses count, since `re.I` and the default flags of `re.sub` are of those.
static bool is_small_int(PyObject *value) {
  return PyLong_Check(value) && _PyLong_IsCompact((PyLongObject *)value);
}

static bool are_same_flags(PyObject *one, PyObject *other) {
  return is_small_int(one) && is_small_int(other) &&
         _PyLong_CompactValue((PyLongObject *)one) == _PyLong_CompactValue((PyLongObject *)other);
}

PyObject *fast_regex_recall(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 3 || !PyDict_CheckExact(arguments[0]) || !PyUnicode_CheckExact(arguments[1]))
    Py_RETURN_NONE;
  PyObject *entry = PyDict_GetItemWithError(arguments[0], arguments[1]);
  if (!entry) return PyErr_Occurred() ? NULL : Py_None;
  bool fits = PyTuple_CheckExact(entry) && PyTuple_GET_SIZE(entry) == 2 &&
              are_same_flags(PyTuple_GET_ITEM(entry, 0), arguments[2]);
  return Py_NewRef(fits ? PyTuple_GET_ITEM(entry, 1) : Py_None);
}
