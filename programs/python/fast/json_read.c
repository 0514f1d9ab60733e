// Reads valid JSON for a decoder that has no hooks. The text's NUL ends every loop.
#include "fast.h"

#include "pycore_list.h"
#include "pycore_unicodeobject.h"

// It cannot pause, so its recursion must fit the smallest stack.
enum { DEPTH_MAX = 32, RECORD_MAX = 32 };

typedef struct {
  const Py_UCS1 *at, *start;
  PyObject *text, *memo;
  FastScan *scan;
  void *scanner;
  int depth;
} Reader;

static PyObject *read_value(Reader *reader);

static inline Py_UCS1 peek(Reader *reader) {
  const Py_UCS1 *at = reader->at;
  if (*at == ' ') at++;
  if (*at <= ' ')
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r') at++;
  reader->at = at;
  return *at;
}

static inline bool take(Reader *reader, Py_UCS1 mark) {
  bool is_next = peek(reader) == mark;
  reader->at += is_next;
  return is_next;
}

static PyObject *read_with_scanner(Reader *reader) {
  Py_ssize_t end;
  PyObject *value =
      reader->scan(reader->scanner, reader->memo, reader->text, reader->at - reader->start, &end);
  if (value) reader->at = reader->start + end;
  return value;
}

static PyObject *read_string(Reader *reader) {
  const Py_UCS1 *first = reader->at + 1, *end = fast_find_special(first, '"', '\\');
  bool is_ascii = *end < 128;
  while (*end >= 128) end = fast_find_special(end + 1, '"', '\\');
  if (*end != '"') return read_with_scanner(reader);
  reader->at = end + 1;
  if (is_ascii) return _PyUnicode_FromASCII((const char *)first, end - first);
  return PyUnicode_Substring(reader->text, first - reader->start, end - reader->start);
}

static PyObject *read_key(Reader *reader) {
  if (peek(reader) != '"') return NULL;
  const Py_UCS1 *first = reader->at + 1, *end = fast_find_special(first, '"', '\\');
  if (*end == '"') {
    reader->at = end + 1;
    return fast_record_key(first, (size_t)(end - first), reader->memo);
  }
  PyObject *made = read_string(reader), *key = NULL;
  if (made) (void)PyDict_SetDefaultRef(reader->memo, made, made, &key);
  Py_XDECREF(made);
  return key;
}

static PyObject *read_number(Reader *reader) {
  const Py_UCS1 *end = reader->at, *digits = end + (*end == '-');
  if (!Py_ISDIGIT(digits[0]) || (digits[0] == '0' && Py_ISDIGIT(digits[1]))) return NULL;
  PyObject *number = fast_number_read(&end, false);
  if (number && (*end | 32) == 'e') Py_CLEAR(number);
  if (!number) return read_with_scanner(reader);
  reader->at = end;
  return number;
}

static inline PyObject *read_word(Reader *reader, const char *word, PyObject *value) {
  if (memcmp(reader->at, word, strlen(word)) != 0) return NULL;
  reader->at += strlen(word);
  return Py_NewRef(value);
}

// array = "[" [value {"," value}] "]"
static PyObject *read_array(Reader *reader) {
  if (take(reader, ']')) return PyList_New(0);
  PyObject *list = PyList_New(0);
  if (!list) return NULL;
  do {
    PyObject *item = read_value(reader);
    if (!item || _PyList_AppendTakeRef((PyListObject *)list, item) < 0) break;
    if (take(reader, ']')) return list;
  } while (take(reader, ','));
  Py_DECREF(list);
  return NULL;
}

// member = string ":" value
static inline bool read_member(Reader *reader, PyObject **key, PyObject **value) {
  *key = read_key(reader);
  *value = *key && take(reader, ':') ? read_value(reader) : NULL;
  if (!*value) Py_XDECREF(*key);
  return *value != NULL;
}

static bool add_member(Reader *reader, PyObject *dict) {
  PyObject *key, *value;
  if (!read_member(reader, &key, &value)) return false;
  int status = PyDict_SetItem(dict, key, value);
  Py_DECREF(key);
  Py_DECREF(value);
  return status == 0;
}

// object = "{" [member {"," member}] "}"
static PyObject *read_object(Reader *reader) {
  if (take(reader, '}')) return PyDict_New();
  PyObject *keys[RECORD_MAX], *values[RECORD_MAX];
  size_t count = 0;
  bool is_valid;
  do {
    is_valid = read_member(reader, &keys[count], &values[count]);
    count += is_valid;
  } while (is_valid && count < RECORD_MAX && take(reader, ','));
  PyObject *dict = is_valid ? fast_record_new(keys, values, count) : NULL;
  for (size_t i = 0; i < count; i++) {
    Py_DECREF(keys[i]);
    Py_DECREF(values[i]);
  }
  while (dict && !take(reader, '}'))
    if (!take(reader, ',') || !add_member(reader, dict)) Py_CLEAR(dict);
  return dict;
}

static PyObject *read_value(Reader *reader) {
  Py_UCS1 first = peek(reader);
  switch (first) {
  case '"': return read_string(reader);
  case 't': return read_word(reader, "true", Py_True);
  case 'f': return read_word(reader, "false", Py_False);
  case 'n': return read_word(reader, "null", Py_None);
  case '[':
  case '{': break;
  default: return read_number(reader);
  }
  if (++reader->depth > DEPTH_MAX) return NULL;
  reader->at++;
  PyObject *container = first == '[' ? read_array(reader) : read_object(reader);
  reader->depth--;
  return container;
}

Py_NO_INLINE PyObject *fast_json_read(FastScan *scan, void *scanner, PyObject *text) {
  const Py_UCS1 *bytes = PyUnicode_CheckExact(text) ? fast_narrow(text) : NULL;
  if (!bytes) return NULL;
  Reader reader = {bytes, bytes, text, PyDict_New(), scan, scanner};
  Py_UCS1 first = peek(&reader);
  PyObject *value = reader.memo && (first == '[' || first == '{') ? read_value(&reader) : NULL;
  if (value && (peek(&reader) || reader.at - bytes != PyUnicode_GET_LENGTH(text))) Py_CLEAR(value);
  Py_XDECREF(reader.memo);
  fast_narrow_free(text, bytes);
  return value ? value : fast_decline();
}
