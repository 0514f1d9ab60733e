// Fast paths for the commonest data, which patches/python makes CPython try first.
//
// Each takes only what it can do exactly as CPython does. For anything else, errors included, it
// declines: it returns NULL, 0 or false, with no exception and no effect, and CPython's own code
// runs. None of them runs a script's code.
#pragma once

#include "Python.h"

#include <stdbool.h>

// For the start of a function: returns the result of a fast path, unless that declines.
#define FAST_TRY(call)                                                                             \
  do {                                                                                             \
    PyObject *fast_result = (call);                                                                \
    if (fast_result) return fast_result;                                                           \
  } while (0)

static inline PyObject *fast_decline(void) {
  PyErr_Clear();
  return NULL;
}

// Numbers

enum { FAST_NUMBER_MAX = 32 };

// Reads [-]digits[.digits], and moves `text` past it. `is_float` makes a float of a whole number.
PyObject *fast_number_read(const Py_UCS1 **text, bool is_float);
// As int(text) or float(text).
PyObject *fast_number_from_string(PyObject *text, bool is_float);
// These return the length, and add no NUL.
size_t fast_int_write(char out[FAST_NUMBER_MAX], Py_ssize_t value);
size_t fast_float_write(char out[FAST_NUMBER_MAX], double value);
// As PyOS_double_to_string.
char *fast_float_format(double value, char code, int precision, int flags);
PyObject *fast_float_round(double value, int places);

// Strings

// The first byte that is `one`, `other`, a control character or not ASCII. A string's NUL is one.
const Py_UCS1 *fast_find_special(const Py_UCS1 *text, Py_UCS1 one, Py_UCS1 other);
// The text with a byte for each character, where 255 stands for any above it. NULL is for no room.
const Py_UCS1 *fast_narrow(PyObject *text);
void fast_narrow_free(PyObject *text, const Py_UCS1 *narrow);
PyObject *fast_lower(PyObject *text);
PyObject *fast_split_lines(PyObject *text, bool keeps_ends);

// Comparing

// As PyObject_RichCompareBool.
bool fast_compare(PyObject *left, PyObject *right, int operation, int *result);
// Puts the values in the order of their keys. With no values, the keys are put in order.
bool fast_sort(PyObject **keys, PyObject **values, Py_ssize_t size);

// Whether its `__class__` is sure to be its type.
static inline bool fast_is_builtin_value(PyObject *value) {
  return PyUnicode_CheckExact(value) || PyLong_CheckExact(value) || PyFloat_CheckExact(value) ||
         PyDict_CheckExact(value) || PyList_CheckExact(value) || PyTuple_CheckExact(value) ||
         PyBool_Check(value) || value == Py_None;
}

// Regular expressions

// As sre_match or sre_search, whose result goes in `status`: negative if a signal's handler has
// raised an exception. If it declines, it may have moved the start past places where no match
// begins.
bool regex_with_plan(void *sre_state, Py_UCS4 *code, bool is_search, Py_ssize_t *status);
// For a method table: (latest, text, flags), where `latest` maps texts to (flags, pattern). It
// declines with None.
PyObject *fast_regex_recall(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

// Records, which are dicts with the keys of earlier ones

// The string for an ASCII key. `memo` holds those of this document.
PyObject *fast_record_key(const Py_UCS1 *text, size_t size, PyObject *memo);
// The keys are plain strings. It takes no references.
PyObject *fast_record_new(PyObject *const *keys, PyObject *const *values, size_t count);
// As dict(zip(keys, values)), for a method table. It declines with None.
PyObject *fast_record_zip(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
// Drops the keys that were kept, so that they do not outlast the data that they came from.
void fast_records_forget(void);

// JSON

// CPython's scanner, which is given each string and number that is out of the ordinary.
typedef PyObject *FastScan(void *scanner, PyObject *memo, PyObject *text, Py_ssize_t start,
                           Py_ssize_t *end);
// The text is one array or object.
PyObject *fast_json_read(FastScan *scan, void *scanner, PyObject *text);

typedef struct {
  PyCFunction quote;
  PyObject *indent, *key_separator, *item_separator; // the first is None, an int or a string
  bool sorts_keys;
} FastJsonStyle;

PyObject *fast_json_write(PyObject *value, FastJsonStyle style);

// CSV

// Appends the fields of a line that is a whole record to an empty list.
bool fast_csv_split(PyObject *fields, PyObject *line, Py_UCS4 delimiter, Py_UCS4 quote,
                    Py_ssize_t field_limit);
// Whether a field needs neither quotes nor escapes.
bool fast_csv_is_plain(PyObject *field, Py_UCS4 delimiter, Py_UCS4 quote, PyObject *terminator);

// Dates

// The module's PyDateTime_CAPI, which _datetimemodule.c defines.
extern const void *const fast_date_api;

PyObject *fast_date_parse(PyObject *type, PyObject *text, PyObject *format);
PyObject *fast_date_format(PyObject *date, PyObject *format);
// As isoformat, less the offset. The separator is 'T', a space, or 0 for a date.
PyObject *fast_date_iso(PyObject *date, int separator);
PyObject *fast_delta_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords);
