// Variables at the top level of a script. CPython specialises only those in functions, and most
// scripts have none. The interpreter's loop tries the entry where a name was last found.
#pragma once

#include "fast.h"

#include "pycore_dict.h"
#include "pycore_frame.h"
#include "pycore_gc.h"
#include "pycore_pystate.h"

enum { NAME_HINTS = 512 };

extern uint16_t fast_name_hints[NAME_HINTS];

static inline uint16_t *fast_name_hint(PyObject *name) {
  return &fast_name_hints[(uintptr_t)name / 8 % NAME_HINTS];
}

static inline Py_ALWAYS_INLINE PyObject **fast_name_guess(PyObject *dict, PyObject *name) {
  if (!dict || !PyDict_CheckExact(dict)) return NULL;
  PyDictKeysObject *keys = ((PyDictObject *)dict)->ma_keys;
  Py_ssize_t index = *fast_name_hint(name);
  if (keys->dk_kind != DICT_KEYS_UNICODE || index >= keys->dk_nentries) return NULL;
  PyDictUnicodeEntry *entry = &DK_UNICODE_ENTRIES(keys)[index];
  return entry->me_key == name ? &entry->me_value : NULL;
}

PyObject *fast_name_search(PyObject *locals, PyObject *globals, PyObject *builtins, PyObject *name);
// Where the variables hold the name's value.
PyObject **fast_name_place(PyObject *locals, PyObject *name);

static inline Py_ALWAYS_INLINE PyObject *
fast_name_load(PyObject *locals, _PyInterpreterFrame *frame, PyObject *name) {
  PyObject **value = fast_name_guess(locals, name);
  return value ? Py_NewRef(*value)
               : fast_name_search(locals, frame->f_globals, frame->f_builtins, name);
}

// Takes the reference to the value, and returns the one to the value that it replaces.
static inline Py_ALWAYS_INLINE PyObject *fast_name_replace(PyObject *locals, PyObject *name,
                                                           PyObject *value) {
  PyObject **place = fast_name_guess(locals, name);
  if (!place && !(place = fast_name_place(locals, name))) return NULL;
  PyDictObject *dict = (PyDictObject *)locals;
  if (!_PyObject_GC_IS_TRACKED(locals) || (dict->ma_version_tag & DICT_WATCHER_MASK)) return NULL;
  dict->ma_version_tag = DICT_NEXT_VERSION(_PyInterpreterState_Main()) |
                         (dict->ma_version_tag & DICT_WATCHER_AND_MODIFICATION_MASK);
  PyObject *old = *place;
  *place = value;
  return old;
}
