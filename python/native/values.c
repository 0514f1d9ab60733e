// Between Python's values and JSON.
#include "native.h"

#include "base/os.h"

#include <math.h>

enum { DEPTH_MAX = 500, BYTES_PER_LOOK = 256 << 10 };
// Python hands the GIL only to a thread that has waited 5 ms for it without a break.
enum { TURN_MICROSECONDS = 6000 };

typedef struct {
  Text *out;
  PyObject *fallback;
  uint64_t size_most;
  int depth;
  size_t looked_at;   // the size of `out` at the latest look at the clock
  int64_t turn_began; // or 0, before the first
} Encoder;

static bool encode(Encoder *encoder, PyObject *value);

// Takes over `text`.
static bool add_text(Text *out, PyObject *text) {
  AmlaBytes bytes;
  bool done = text && borrow_bytes(text, &bytes);
  if (done) text_bytes(out, bytes);
  Py_XDECREF(text);
  return done;
}

static bool encode_string(Text *out, PyObject *string) {
  AmlaBytes bytes;
  if (borrow_bytes(string, &bytes)) {
    text_quoted(out, bytes);
    return true;
  }
  // A lone surrogate, which becomes U+FFFD as any other broken text does.
  PyErr_Clear();
  PyObject *raw = PyUnicode_AsEncodedString(string, "utf-8", "surrogatepass");
  if (raw && borrow_bytes(raw, &bytes)) text_quoted(out, bytes);
  Py_XDECREF(raw);
  return raw != NULL;
}

static bool encode_integer(Text *out, PyObject *integer) {
  int overflow;
  long long value = PyLong_AsLongLongAndOverflow(integer, &overflow);
  if (overflow) return add_text(out, PyNumber_ToBase(integer, 10));
  if (value < 0) text_char(out, '-');
  text_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
  return true;
}

// JSON has no NaN or infinity, so they become null, as in JSON.stringify.
static bool encode_float(Text *out, double value) {
  Json number = {0};
  yyjson_mut_set_real(&number, value);
  if (isfinite(value))
    json_write(out, &number);
  else
    text_put(out, "null");
  return true;
}

static bool encode_key(Encoder *encoder, PyObject *key) {
  if (PyUnicode_Check(key)) return encode_string(encoder->out, key);
  Text text = {0};
  bool done = encode(&(Encoder){&text, encoder->fallback, encoder->size_most, encoder->depth}, key);
  if (done && text.data[0] == '"')
    text_bytes(encoder->out, text_view(&text));
  else
    text_quoted(encoder->out, text_view(&text));
  text_free(&text);
  return done;
}

// A large result must not hold up an event loop. False if the container changed meanwhile.
static bool share_interpreter(Encoder *encoder, PyObject *container, Py_ssize_t size) {
  if (encoder->out->size - encoder->looked_at >= BYTES_PER_LOOK) {
    encoder->looked_at = encoder->out->size;
    if (os_steady_clock() - encoder->turn_began >= TURN_MICROSECONDS || !encoder->turn_began) {
      PyEval_RestoreThread(PyEval_SaveThread());
      encoder->turn_began = os_steady_clock();
    }
  }
  if (!encoder->turn_began || PyObject_Size(container) == size) return true;
  PyErr_SetString(PyExc_RuntimeError, "the value changed size while it was written as JSON");
  return false;
}

// The fallback runs Python code, which could drop what is only borrowed.
static bool encode_held(Encoder *encoder, PyObject *value, bool is_key) {
  Py_INCREF(value);
  bool done = is_key ? encode_key(encoder, value) : encode(encoder, value);
  Py_DECREF(value);
  return done;
}

static bool encode_dict(Encoder *encoder, PyObject *dict) {
  PyObject *key, *value;
  Py_ssize_t size = PyDict_Size(dict);
  text_char(encoder->out, '{');
  for (Py_ssize_t at = 0, count = 0; PyDict_Next(dict, &at, &key, &value); count++) {
    if (count) text_char(encoder->out, ',');
    Py_INCREF(value);
    bool done = encode_held(encoder, key, true);
    text_char(encoder->out, ':');
    done = done && encode(encoder, value);
    Py_DECREF(value);
    if (!done || !share_interpreter(encoder, dict, size)) return false;
  }
  text_char(encoder->out, '}');
  return true;
}

static bool encode_sequence(Encoder *encoder, PyObject *items, bool is_list) {
  text_char(encoder->out, '[');
  for (Py_ssize_t at = 0, size = Py_SIZE(items); at < Py_SIZE(items); at++) {
    if (at) text_char(encoder->out, ',');
    PyObject *item = is_list ? PyList_GetItem(items, at) : PyTuple_GetItem(items, at);
    if (!encode_held(encoder, item, false) || !share_interpreter(encoder, items, size))
      return false;
  }
  text_char(encoder->out, ']');
  return true;
}

static bool encode_nested(Encoder *encoder, PyObject *value) {
  if (PyDict_CheckExact(value)) return encode_dict(encoder, value);
  if (PyList_CheckExact(value)) return encode_sequence(encoder, value, true);
  if (PyTuple_CheckExact(value)) return encode_sequence(encoder, value, false);
  if (PyUnicode_Check(value)) return encode_string(encoder->out, value);
  if (PyLong_Check(value)) return encode_integer(encoder->out, value);
  if (PyFloat_Check(value)) return encode_float(encoder->out, PyFloat_AsDouble(value));
  PyObject *plain = PyObject_CallFunctionObjArgs(encoder->fallback, value, NULL);
  if (!plain) return false;
  // Bytes from the fallback are JSON already: a decimal's digits.
  if (PyBytes_Check(plain)) return add_text(encoder->out, plain);
  bool done = encode(encoder, plain);
  Py_DECREF(plain);
  return done;
}

static bool encode(Encoder *encoder, PyObject *value) {
  // A small value that holds one part many times over can have a text of any size.
  if (encoder->out->size > encoder->size_most) {
    PyErr_SetString(PyExc_MemoryError, "the value is larger than the sandbox's memory");
    return false;
  }
  if (PyUnicode_CheckExact(value)) return encode_string(encoder->out, value);
  if (PyLong_CheckExact(value)) return encode_integer(encoder->out, value);
  if (value == Py_None || PyBool_Check(value)) {
    text_put(encoder->out, value == Py_None ? "null" : value == Py_True ? "true" : "false");
    return true;
  }
  if (encoder->depth == DEPTH_MAX) {
    PyErr_Format(PyExc_ValueError, "the value is circular, or nested more than %d deep", DEPTH_MAX);
    return false;
  }
  encoder->depth++;
  bool done = encode_nested(encoder, value);
  encoder->depth--;
  return done;
}

bool encode_json(Text *out, PyObject *value, PyObject *fallback, uint64_t size_most) {
  return encode(&(Encoder){out, fallback, size_most}, value);
}

static PyObject *decode(yyjson_val *value);

static PyObject *decode_container(yyjson_val *container) {
  bool is_object = yyjson_is_obj(container);
  Py_ssize_t count = (Py_ssize_t)yyjson_get_len(container);
  PyObject *result = is_object ? PyDict_New() : PyList_New(count);
  yyjson_val *child = container + 1;
  for (Py_ssize_t at = 0; result && at < count; at++, child = unsafe_yyjson_get_next(child)) {
    PyObject *key = is_object ? decode(child++) : NULL;
    PyObject *item = key || !is_object ? decode(child) : NULL;
    bool added = item && (is_object ? PyDict_SetItem(result, key, item)
                                    : PyList_SetItem(result, at, Py_NewRef(item))) == 0;
    Py_XDECREF(key);
    Py_XDECREF(item);
    if (!added) Py_CLEAR(result);
  }
  return result;
}

static PyObject *decode(yyjson_val *value) {
  switch (yyjson_get_type(value)) {
  case YYJSON_TYPE_STR:
    return PyUnicode_FromStringAndSize(yyjson_get_str(value), (Py_ssize_t)yyjson_get_len(value));
  case YYJSON_TYPE_BOOL: return PyBool_FromLong(yyjson_get_bool(value));
  case YYJSON_TYPE_RAW: return PyLong_FromString(yyjson_get_raw(value), NULL, 10);
  case YYJSON_TYPE_NULL: Py_RETURN_NONE;
  case YYJSON_TYPE_NUM:
    if (yyjson_is_real(value)) return PyFloat_FromDouble(yyjson_get_real(value));
    return yyjson_is_sint(value) ? PyLong_FromLongLong(yyjson_get_sint(value))
                                 : PyLong_FromUnsignedLongLong(yyjson_get_uint(value));
  default: return decode_container(value);
  }
}

// Only for what the host wrote, whose nesting it has bounded.
PyObject *decode_json(AmlaBytes text) {
  JsonSpace space;
  yyjson_doc *document = json_read(text, &space, NULL);
  PyObject *value = document ? decode(document->root) : PyErr_NoMemory();
  yyjson_doc_free(document);
  return value;
}
