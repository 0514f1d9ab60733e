// Writes JSON for data that is made only of the built-in types themselves.
#include "fast.h"

#include "hooks.h"
#include "pycore_long.h"
#include "pycore_runtime.h"

// It cannot pause, so its recursion must fit the smallest stack.
enum { DEPTH_MAX = 32, FIRST_ROOM = 200 };

typedef struct {
  _PyUnicodeWriter out;
  const FastJsonStyle *style;
  int depth;
  PyObject *containers[DEPTH_MAX]; // those that are open
} Writer;

static bool put_value(Writer *writer, PyObject *value);

static inline bool put_ascii(Writer *writer, const void *text, size_t size) {
  _PyUnicodeWriter *out = &writer->out;
  if (out->kind != PyUnicode_1BYTE_KIND || size > (size_t)(out->size - out->pos))
    return _PyUnicodeWriter_WriteASCIIString(out, text, (Py_ssize_t)size) == 0;
  memcpy((char *)out->data + out->pos, text, size);
  out->pos += (Py_ssize_t)size;
  return true;
}

static bool put_text(Writer *writer, PyObject *text) {
  if (!PyUnicode_IS_ASCII(text)) return _PyUnicodeWriter_WriteStr(&writer->out, text) == 0;
  return put_ascii(writer, PyUnicode_DATA(text), (size_t)PyUnicode_GET_LENGTH(text));
}

static bool put_made(Writer *writer, PyObject *text) {
  bool is_put = text && put_text(writer, text);
  Py_XDECREF(text);
  return is_put;
}

static bool put_string(Writer *writer, PyObject *string) {
  const Py_UCS1 *text = PyUnicode_DATA(string);
  size_t size = (size_t)PyUnicode_GET_LENGTH(string);
  // DEL is the one ASCII character past the controls that may need an escape.
  if (!PyUnicode_IS_ASCII(string) || fast_find_special(text, '"', '\\') != text + size ||
      memchr(text, 0x7F, size))
    return put_made(writer, writer->style->quote(NULL, string));
  return put_ascii(writer, "\"", 1) && put_ascii(writer, text, size) && put_ascii(writer, "\"", 1);
}

static bool put_number(Writer *writer, PyObject *number) {
  char text[FAST_NUMBER_MAX];
  size_t size = 0;
  if (PyFloat_CheckExact(number)) {
    if (!isfinite(PyFloat_AS_DOUBLE(number))) return false;
    size = fast_float_write(text, PyFloat_AS_DOUBLE(number));
  } else if (_PyLong_IsCompact((PyLongObject *)number)) {
    size = fast_int_write(text, _PyLong_CompactValue((PyLongObject *)number));
  } else if (_PyLong_DigitCount((PyLongObject *)number) > 100) {
    return false; // CPython converts the longest with code in Python
  }
  return size ? put_ascii(writer, text, size) : put_made(writer, Py_TYPE(number)->tp_repr(number));
}

static bool put_line_break(Writer *writer) {
  PyObject *indent = writer->style->indent;
  if (indent == Py_None) return true;
  bool is_put = put_ascii(writer, "\n", 1);
  for (int level = 0; is_put && level < writer->depth; level++) is_put = put_text(writer, indent);
  return is_put;
}

static inline bool start_item(Writer *writer, Py_ssize_t index) {
  return (!index || put_text(writer, writer->style->item_separator)) && put_line_break(writer);
}

static bool put_items(Writer *writer, PyObject *sequence) {
  PyObject **items = PySequence_Fast_ITEMS(sequence);
  for (Py_ssize_t i = 0; i < Py_SIZE(sequence); i++)
    if (!start_item(writer, i) || !put_value(writer, items[i])) return false;
  return true;
}

static bool put_key(Writer *writer, PyObject *key) {
  if (PyUnicode_CheckExact(key)) return put_string(writer, key);
  return PyLong_CheckExact(key) && put_ascii(writer, "\"", 1) && put_number(writer, key) &&
         put_ascii(writer, "\"", 1);
}

static bool put_member(Writer *writer, Py_ssize_t index, PyObject *key, PyObject *value) {
  return start_item(writer, index) && put_key(writer, key) &&
         put_text(writer, writer->style->key_separator) && put_value(writer, value);
}

static bool put_sorted_members(Writer *writer, PyObject *dict) {
  PyObject *key;
  for (Py_ssize_t place = 0; PyDict_Next(dict, &place, &key, NULL);)
    if (!PyUnicode_CheckExact(key)) return false;
  PyObject *keys = PyDict_Keys(dict);
  bool is_put = keys && PyList_Sort(keys) == 0;
  for (Py_ssize_t i = 0; is_put && i < PyList_GET_SIZE(keys); i++) {
    key = PyList_GET_ITEM(keys, i);
    is_put = put_member(writer, i, key, PyDict_GetItemWithError(dict, key));
  }
  Py_XDECREF(keys);
  return is_put;
}

static bool put_members(Writer *writer, PyObject *dict) {
  if (writer->style->sorts_keys) return put_sorted_members(writer, dict);
  PyObject *key, *value;
  for (Py_ssize_t place = 0, i = 0; PyDict_Next(dict, &place, &key, &value); i++)
    if (!put_member(writer, i, key, value)) return false;
  return true;
}

static bool put_container(Writer *writer, PyObject *container, bool is_dict) {
  const char *marks = is_dict ? "{}" : "[]";
  if (!(is_dict ? PyDict_GET_SIZE(container) : Py_SIZE(container)))
    return put_ascii(writer, marks, 2);
  // Shared parts can make the text far larger than the data. The interpreter raises the stop.
  if ((program_work_left -= 8) < 0 && stops_count_work(0)) return false;
  if (writer->depth == DEPTH_MAX || !put_ascii(writer, marks, 1)) return false;
  for (int level = 0; level < writer->depth; level++)
    if (writer->containers[level] == container) return false;
  writer->containers[writer->depth++] = container;
  if (!(is_dict ? put_members(writer, container) : put_items(writer, container))) return false;
  writer->depth--;
  return put_line_break(writer) && put_ascii(writer, marks + 1, 1);
}

static bool put_value(Writer *writer, PyObject *value) {
  if (PyUnicode_CheckExact(value)) return put_string(writer, value);
  if (PyLong_CheckExact(value) || PyFloat_CheckExact(value)) return put_number(writer, value);
  if (value == Py_None) return put_ascii(writer, "null", 4);
  if (value == Py_True) return put_ascii(writer, "true", 4);
  if (value == Py_False) return put_ascii(writer, "false", 5);
  bool is_dict = PyDict_CheckExact(value);
  return (is_dict || PyList_CheckExact(value) || PyTuple_CheckExact(value)) &&
         put_container(writer, value, is_dict);
}

static PyObject *indent_as_text(PyObject *indent) {
  if (indent == Py_None || PyUnicode_CheckExact(indent)) return Py_NewRef(indent);
  if (!PyLong_CheckExact(indent) || !_PyLong_IsCompact((PyLongObject *)indent)) return NULL;
  return PySequence_Repeat(_Py_LATIN1_CHR(' '), _PyLong_CompactValue((PyLongObject *)indent));
}

Py_NO_INLINE PyObject *fast_json_write(PyObject *value, FastJsonStyle style) {
  if (!PyUnicode_CheckExact(style.key_separator) || !PyUnicode_CheckExact(style.item_separator) ||
      !(style.indent = indent_as_text(style.indent)))
    return fast_decline();
  Writer writer;
  writer.style = &style;
  writer.depth = 0;
  _PyUnicodeWriter_Init(&writer.out);
  writer.out.overallocate = 1;
  writer.out.min_length = FIRST_ROOM;
  PyObject *text = put_value(&writer, value) ? _PyUnicodeWriter_Finish(&writer.out) : NULL;
  _PyUnicodeWriter_Dealloc(&writer.out);
  Py_DECREF(style.indent);
  return text ? text : fast_decline();
}
