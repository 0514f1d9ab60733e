// Core's methods for forks, saved sandboxes and recordings.
#include "core.h"

PyObject *core_fork(Core *core, PyObject *identity_tuple) {
  AmlaIdentity identity;
  if (!convert_identity(identity_tuple, &identity)) return NULL;
  Core *fork = core_allocate(Py_TYPE((PyObject *)core), core->kept, core->fallback);
  if (!fork || !core_enter(core)) {
    Py_XDECREF((PyObject *)fork);
    return NULL;
  }
  fork->memory = core->memory;
  AmlaError error;
  fork->sandbox = amla_fork_as(core->sandbox, &identity, fork, &error);
  core_return(core);
  if (fork->sandbox) return core_leave(core, (PyObject *)fork);
  Py_DECREF(fork);
  return core_leave(core, raise_error(&error));
}

PyObject *core_save(Core *core, PyObject *note_object) {
  AmlaBytes note, saved = {0};
  AmlaError error;
  if (!borrow_bytes(note_object, &note) || !core_enter(core)) return NULL;
  amla_save(core->sandbox, note, &saved, &error);
  core_return(core);
  return core_leave(core, take_bytes(saved, &error));
}

PyObject *core_load(Core *core, PyObject *arguments) {
  AmlaBytes saved;
  PyObject *capsule;
  void *grant;
  if (!PyArg_ParseTuple(arguments, "O&O", convert_bytes, &saved, &capsule) ||
      !capsule_pointer(capsule, GRANT_CAPSULE, &grant) || !core_enter(core))
    return NULL;
  AmlaError error;
  AmlaLoaded loaded;
  bool done = (!grant || amla_grant_adopt(grant, saved, &error)) &&
              amla_load(core->sandbox, saved, &loaded, &error);
  core_return(core);
  if (!done) return core_leave(core, raise_error(&error));
  PyObject *result = Py_BuildValue(
      "y#y#N", loaded.note.data ? loaded.note.data : "", (Py_ssize_t)loaded.note.size,
      loaded.lost.data, (Py_ssize_t)loaded.lost.size, PyBool_FromLong(loaded.has_result));
  amla_free(loaded.lost);
  return core_leave(core, result);
}

PyObject *core_waiting(Core *core, PyObject *unused) {
  (void)unused;
  if (!core_enter(core)) return NULL;
  core_return(core);
  if (!amla_is_running(core->sandbox)) return core_leave(core, Py_NewRef(Py_None));
  PyObject *list = PyList_New(0);
  AmlaEvent event;
  AmlaBytes given;
  for (size_t cursor = 0; list && amla_waiting(core->sandbox, &cursor, &event, &given);) {
    PyObject *item = Py_BuildValue("NN", core_describe_event(&event),
                                   given.size ? decode_json(given) : Py_NewRef(Py_None));
    if (!item || PyList_Append(list, item) < 0) Py_CLEAR(list);
    Py_XDECREF(item);
  }
  return core_leave(core, list);
}

PyObject *core_may_drive(Core *core, PyObject *note_object) {
  AmlaBytes note;
  if (!borrow_bytes(note_object, &note) || !core_enter(core)) return NULL;
  bool may_drive = amla_may_drive(core->sandbox, note);
  core_return(core);
  return core_leave(core, PyBool_FromLong(may_drive));
}

PyObject *core_recording(Core *core, PyObject *unused) {
  (void)unused;
  AmlaBytes recording = {0};
  AmlaError error;
  if (!core_enter(core)) return NULL;
  amla_recording(core->sandbox, &recording, &error);
  core_return(core);
  return core_leave(core, take_bytes(recording, &error));
}

PyObject *core_open_replay(Core *core, PyObject *data) {
  AmlaBytes recording;
  if (!borrow_bytes(data, &recording) || !core_enter(core)) return NULL;
  AmlaError error;
  size_t count;
  bool done = amla_replay_open(core->sandbox, recording, &count, &error);
  core_return(core);
  PyObject *list = done ? PyList_New((Py_ssize_t)count) : raise_error(&error);
  for (size_t i = 0; list && i < count; i++) {
    AmlaMoment moment = amla_replay_event(core->sandbox, i);
    PyObject *item =
        Py_BuildValue("iIIILy#y#", moment.kind, moment.run, moment.id, moment.code,
                      (long long)moment.time, moment.name.data, (Py_ssize_t)moment.name.size,
                      moment.data.data, (Py_ssize_t)moment.data.size);
    if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0) Py_CLEAR(list);
  }
  return core_leave(core, list);
}

PyObject *core_seek(Core *core, PyObject *number) {
  size_t count = PyLong_AsSize_t(number);
  if (PyErr_Occurred() || !core_enter(core)) return NULL;
  AmlaError error;
  bool done = amla_replay_seek(core->sandbox, count, &error);
  core_return(core);
  if (done) return core_leave(core, Py_NewRef(Py_None));
  return core_leave(core, error.kind == AMLA_ERROR_REPLAY
                              ? Py_BuildValue("si", error.message, error.number)
                              : raise_error(&error));
}
