// Sorting by tuples, and finding them in dicts, is mostly comparing short strings and numbers.
#include "fast.h"

#include "pycore_long.h"

static int order_of_bytes(PyObject *left, PyObject *right) {
  Py_ssize_t left_size = PyUnicode_GET_LENGTH(left), right_size = PyUnicode_GET_LENGTH(right);
  int order =
      memcmp(PyUnicode_DATA(left), PyUnicode_DATA(right), (size_t)Py_MIN(left_size, right_size));
  return order ? order : left_size - right_size;
}

static bool is_short_int(PyObject *value) {
  return PyLong_CheckExact(value) && _PyLong_IsCompact((PyLongObject *)value);
}

static bool is_latin_1(PyObject *value) {
  return PyUnicode_CheckExact(value) && PyUnicode_KIND(value) == PyUnicode_1BYTE_KIND;
}

Py_ALWAYS_INLINE bool fast_compare(PyObject *left, PyObject *right, int operation, int *result) {
  // For each operation, a bit for each of less, equal and greater.
  static const uint8_t true_for[] = {
      [Py_LT] = 1, [Py_LE] = 3, [Py_EQ] = 2, [Py_NE] = 5, [Py_GT] = 4, [Py_GE] = 6};
  Py_ssize_t order;
  if (is_latin_1(left) && is_latin_1(right))
    order = order_of_bytes(left, right);
  else if (is_short_int(left) && is_short_int(right))
    order =
        _PyLong_CompactValue((PyLongObject *)left) - _PyLong_CompactValue((PyLongObject *)right);
  else
    return false;
  *result = true_for[operation] >> ((order >= 0) + (order > 0)) & 1;
  return true;
}
