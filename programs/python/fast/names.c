// Names are interned, so a search compares only pointers.
#include "names.h"

enum { PERTURB_SHIFT = 5, SHORT_INDEX_BITS = 15 };

uint16_t fast_name_hints[NAME_HINTS];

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
    if (entry->me_key == name) {
      *fast_name_hint(name) = (uint16_t)index;
      return &entry->me_value;
    }
    if (((PyASCIIObject *)entry->me_key)->hash == hash) return NULL;
  }
}

Py_NO_INLINE PyObject *fast_name_search(PyObject *locals, PyObject *globals, PyObject *builtins,
                                        PyObject *name) {
  PyObject **value = find(locals, name);
  if (value == &absent && locals == globals)
    value = fast_name_guess(builtins, name) ?: find(builtins, name);
  return value ? Py_XNewRef(*value) : NULL;
}

Py_NO_INLINE PyObject **fast_name_place(PyObject *locals, PyObject *name) {
  PyObject **place = find(locals, name);
  return place == &absent ? NULL : place;
}
