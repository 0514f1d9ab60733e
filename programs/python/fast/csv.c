// CSV in a dialect that has no escape character, and reads every field as a string.
#include "fast.h"

#include "pycore_list.h"
#include "pycore_unicodeobject.h"

static bool are_usual(Py_UCS4 delimiter, Py_UCS4 quote) {
  return delimiter && delimiter < 128 && quote > ' ' && quote < 128 && delimiter != quote &&
         delimiter != '\n' && delimiter != '\r';
}

static bool split(PyListObject *fields, PyObject *line, const Py_UCS1 *start, Py_UCS1 delimiter,
                  Py_UCS1 quote, Py_ssize_t field_limit) {
  const Py_UCS1 *last = start + PyUnicode_GET_LENGTH(line);
  while (last > start && (last[-1] == '\n' || last[-1] == '\r')) last--;
  if (last == start) return false;
  for (const Py_UCS1 *first = start;;) {
    bool is_quoted = *first == quote;
    first += is_quoted;
    Py_UCS1 mark = is_quoted ? quote : delimiter;
    const Py_UCS1 *end = fast_find_special(first, mark, mark);
    bool is_ascii = *end < 128;
    while (*end >= 128) end = fast_find_special(end + 1, mark, mark);
    const Py_UCS1 *after = end + is_quoted;
    if ((is_quoted && *end != quote) || (after != last && *after != delimiter)) return false;
    if (end - first >= field_limit) return false;
    PyObject *field = is_ascii ? _PyUnicode_FromASCII((const char *)first, end - first)
                               : PyUnicode_Substring(line, first - start, end - start);
    if (!field || _PyList_AppendTakeRef(fields, field) < 0) return false;
    if (after == last) return true;
    first = after + 1;
  }
}

bool fast_csv_split(PyObject *fields, PyObject *line, Py_UCS4 delimiter, Py_UCS4 quote,
                    Py_ssize_t field_limit) {
  const Py_UCS1 *bytes = are_usual(delimiter, quote) ? fast_narrow(line) : NULL;
  if (!bytes) return false;
  bool is_split =
      split((PyListObject *)fields, line, bytes, (Py_UCS1)delimiter, (Py_UCS1)quote, field_limit);
  fast_narrow_free(line, bytes);
  if (is_split) return true;
  PyErr_Clear();
  (void)PyList_Clear(fields);
  return false;
}

bool fast_csv_is_plain(PyObject *field, Py_UCS4 delimiter, Py_UCS4 quote, PyObject *terminator) {
  if (!are_usual(delimiter, quote) || !PyUnicode_IS_ASCII(field)) return false;
  for (Py_ssize_t i = 0; i < PyUnicode_GET_LENGTH(terminator); i++)
    if (PyUnicode_READ_CHAR(terminator, i) >= ' ') return false;
  const Py_UCS1 *text = PyUnicode_1BYTE_DATA(field);
  return fast_find_special(text, (Py_UCS1)delimiter, (Py_UCS1)quote) ==
         text + PyUnicode_GET_LENGTH(field);
}
