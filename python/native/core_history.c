// Core's methods for what rules read: labels and trusted texts.
#include "core.h"

static PyObject *tell(Core *core, PyObject *object,
                      bool (*take)(AmlaSandbox *, AmlaBytes, AmlaError *)) {
  AmlaBytes bytes;
  if (!borrow_bytes(object, &bytes) || !core_enter(core)) return NULL;
  AmlaError error;
  bool is_taken = take(core->sandbox, bytes, &error);
  core_return(core);
  return core_leave(core, is_taken ? Py_NewRef(Py_None) : raise_error(&error));
}

PyObject *core_add_label(Core *core, PyObject *label) { return tell(core, label, amla_add_label); }

PyObject *core_trust(Core *core, PyObject *text) { return tell(core, text, amla_trust); }

PyObject *core_assume_labels(Core *core, PyObject *unused) {
  (void)unused;
  if (!core_enter(core)) return NULL;
  amla_assume_labels(core->sandbox);
  core_return(core);
  return core_leave(core, Py_NewRef(Py_None));
}

PyObject *core_labels(Core *core, PyObject *unused) {
  (void)unused;
  if (!core_enter(core)) return NULL;
  AmlaBytes names = amla_label_names(core->sandbox);
  core_return(core);
  PyObject *list = decode_json(names);
  amla_free(names);
  return core_leave(core, list);
}

static void release_labels(PyObject *capsule) {
  amla_labels_release(PyCapsule_GetPointer(capsule, LABELS_CAPSULE));
}

PyObject *core_share_labels(Core *core, PyObject *unused) {
  (void)unused;
  if (!core_enter(core)) return NULL;
  AmlaLabels *labels = amla_share_labels(core->sandbox);
  core_return(core);
  return core_leave(core, PyCapsule_New(labels, LABELS_CAPSULE, release_labels));
}
