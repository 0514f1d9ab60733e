// Data is mostly many dicts with the same keys. So recent keys are kept, and for each list of keys
// that comes twice, a dict to copy. The copy needs no hashing, searching or growing.
#include "fast.h"

#include "pycore_dict.h"
#include "pycore_object.h"
#include "pycore_unicodeobject.h"

enum { KEY_BITS = 8, KEY_SIZE_MAX = 64, SHAPE_BITS = 6 };
#define GOLDEN_RATIO 0x9E3779B1u

typedef struct {
  uint32_t hash;
  PyObject *model; // has the keys, or is NULL if they have come only once
} Shape;

// Each hash has two places, so that two keys of one record seldom push each other out.
static struct {
  bool is_used;
  PyObject *keys[1 << KEY_BITS][2];
  Shape shapes[1 << SHAPE_BITS][2];
} kept;

static uint32_t mix(uint32_t hash, uint32_t value) { return (hash + value) * GOLDEN_RATIO; }

static bool is_key(PyObject *key, const Py_UCS1 *text, size_t size) {
  return key && (size_t)PyUnicode_GET_LENGTH(key) == size &&
         memcmp(PyUnicode_DATA(key), text, size) == 0;
}

PyObject *fast_record_key(const Py_UCS1 *text, size_t size, PyObject *memo) {
  uint32_t hash = size;
  if (size) hash = mix(hash, text[0] | text[size / 2] << 8 | text[size - 1] << 16);
  PyObject **places = kept.keys[hash >> (32 - KEY_BITS)];
  if (is_key(places[0], text, size)) return Py_NewRef(places[0]);
  if (is_key(places[1], text, size)) return Py_NewRef(places[1]);

  PyObject *made = _PyUnicode_FromASCII((const char *)text, (Py_ssize_t)size), *key = NULL;
  if (made) (void)PyDict_SetDefaultRef(memo, made, made, &key);
  Py_XDECREF(made);
  if (key && size <= KEY_SIZE_MAX) {
    kept.is_used = true;
    Py_XSETREF(places[1], places[0]);
    places[0] = Py_NewRef(key);
  }
  return key;
}

static PyDictUnicodeEntry *entries_of(PyObject *dict) {
  return DK_UNICODE_ENTRIES(((PyDictObject *)dict)->ma_keys);
}

static bool has_keys(PyObject *model, PyObject *const *keys, size_t count) {
  if ((size_t)PyDict_GET_SIZE(model) != count) return false;
  const PyDictUnicodeEntry *entries = entries_of(model);
  for (size_t i = 0; i < count; i++)
    if (entries[i].me_key != keys[i]) return false;
  return true;
}

static PyObject *new_dict(PyObject *const *keys, PyObject *const *values, size_t count) {
  PyObject *dict = PyDict_New();
  for (size_t i = 0; dict && i < count; i++)
    if (PyDict_SetItem(dict, keys[i], values ? values[i] : Py_None) < 0) Py_CLEAR(dict);
  return dict;
}

static PyObject *find_model(PyObject *const *keys, size_t count) {
  uint32_t hash = 0;
  for (size_t i = 0; i < count; i++) hash = mix(hash, (uintptr_t)keys[i]);
  Shape *places = kept.shapes[hash >> (32 - SHAPE_BITS)];
  Shape *shape = &places[places[0].hash != hash];
  if (shape->hash != hash) {
    kept.is_used = true;
    Py_XDECREF(places[1].model);
    places[1] = places[0];
    places[0] = (Shape){hash};
    return NULL;
  }
  if (!shape->model && !(shape->model = new_dict(keys, NULL, count))) return fast_decline();
  return has_keys(shape->model, keys, count) ? shape->model : NULL;
}

PyObject *fast_record_new(PyObject *const *keys, PyObject *const *values, size_t count) {
  PyObject *model = count ? find_model(keys, count) : NULL;
  if (!model) return new_dict(keys, values, count);
  PyObject *dict = PyDict_Copy(model);
  if (!dict) return NULL;
  PyDictUnicodeEntry *entries = entries_of(dict);
  bool holds_container = false;
  for (size_t i = 0; i < count; i++) {
    entries[i].me_value = Py_NewRef(values[i]);
    holds_container |= _PyType_IS_GC(Py_TYPE(values[i]));
  }
  if (holds_container) _PyObject_GC_TRACK(dict);
  return dict;
}

PyObject *fast_record_zip(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 2 || !PyList_CheckExact(arguments[0]) || !PyList_CheckExact(arguments[1]))
    Py_RETURN_NONE;
  PyListObject *keys = (PyListObject *)arguments[0], *values = (PyListObject *)arguments[1];
  Py_ssize_t size = Py_SIZE(keys);
  if (size != Py_SIZE(values)) Py_RETURN_NONE;
  for (Py_ssize_t i = 0; i < size; i++)
    if (!PyUnicode_CheckExact(keys->ob_item[i])) Py_RETURN_NONE;
  return fast_record_new(keys->ob_item, values->ob_item, (size_t)size);
}

void fast_records_forget(void) {
  if (!kept.is_used) return;
  for (int way = 0; way < 2; way++) {
    for (size_t i = 0; i < Py_ARRAY_LENGTH(kept.keys); i++) Py_XDECREF(kept.keys[i][way]);
    for (size_t i = 0; i < Py_ARRAY_LENGTH(kept.shapes); i++) Py_XDECREF(kept.shapes[i][way].model);
  }
  memset(&kept, 0, sizeof kept);
}
