// Variables at the top level of a script. CPython specialises only those in functions, and most
// scripts have none. Names are interned, so a search compares only pointers.
#include "fast.h"

#include "pycore_dict.h"
#include "pycore_pystate.h"

enum { PERTURB_SHIFT = 5, SHORT_INDEX_BITS = 15 };

static PyObject *absent;

// Where the dict holds the name's value, or `&absent`, or NULL if that is not sure.
static inline Py_ALWAYS_INLINE PyObject **find(PyObject *dict, PyObject *name) {
  if (!dict || !PyDict_CheckExact(dict)) return NULL;
  PyDictKeysObject *keys = ((PyDictObject *)dict)->ma_keys;
  Py_hash_t hash = ((PyASCIIObject *)name)->hash;
  if (keys->dk_kind != DICT_KEYS_UNICODE || keys->dk_log2_size > SHORT_INDEX_BITS || hash == -1)
    return NULL;
  size_t mask = ((size_t)1 << keys->dk_log2_size) - 1;
  for (size_t perturb = (size_t)hash, at = perturb;;
       at = at * 5 + (perturb >>= PERTURB_SHIFT) + 1) {
    at &= mask;
    int index =
        mask > INT8_MAX ? ((int16_t *)keys->dk_indices)[at] : ((int8_t *)keys->dk_indices)[at];
    if (index == DKIX_EMPTY) return &absent;
    if (index < 0) continue;
    PyDictUnicodeEntry *entry = &DK_UNICODE_ENTRIES(keys)[index];
    if (entry->me_key == name) return &entry->me_value;
    if (((PyASCIIObject *)entry->me_key)->hash == hash) return NULL;
  }
}

Py_NO_INLINE PyObject *fast_name_load(PyObject *locals, PyObject *globals, PyObject *builtins,
                                      PyObject *name) {
  PyObject **value = find(locals, name);
  if (value == &absent && locals == globals) value = find(builtins, name);
  return value ? Py_XNewRef(*value) : NULL;
}

Py_NO_INLINE PyObject *fast_name_replace(PyObject *locals, PyObject *name, PyObject *value) {
  PyObject **place = find(locals, name);
  if (!place || place == &absent || !_PyObject_GC_IS_TRACKED(locals)) return NULL;
  PyObject *old = *place;
  PyDictObject *dict = (PyDictObject *)locals;
  dict->ma_version_tag =
      _PyDict_NotifyEvent(_PyInterpreterState_GET(), PyDict_EVENT_MODIFIED, dict, name, value);
  *place = value;
  return old;
}
