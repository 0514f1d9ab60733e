// Opening mounts, and Core's methods for what scripts have changed in them.
#include "core.h"

enum { LINUX_EIO = 5 };

// A store's methods return an errno in place of raising.
static int32_t take_answer(PyObject *store, PyObject *result, char *answer, uint32_t room) {
  AmlaBytes bytes = {0};
  int32_t size = -LINUX_EIO;
  if (result && PyLong_Check(result))
    size = -(int32_t)PyLong_AsLong(result);
  else if (result && borrow_bytes(result, &bytes))
    size = (int32_t)MIN(bytes.size, INT32_MAX);
  else
    report_callback_error(store);
  if (bytes.size && bytes.size <= room) memcpy(answer, bytes.data, bytes.size);
  Py_XDECREF(result);
  return size;
}

static int32_t store_ask(void *store, AmlaMountQuestion kind, AmlaBytes path, uint64_t offset,
                         char *answer, uint32_t room) {
  PyGILState_STATE state = PyGILState_Ensure();
  int32_t size =
      take_answer(store,
                  PyObject_CallMethod(store, "ask", "iy#KI", kind, path.data, (Py_ssize_t)path.size,
                                      (unsigned long long)offset, room),
                  answer, room);
  PyGILState_Release(state);
  return size;
}

static int store_change(void *store, AmlaBytes path, uint32_t old_mode, uint32_t mode,
                        AmlaBytes data) {
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject *result =
      PyObject_CallMethod(store, "change", "y#IIy#", path.data, (Py_ssize_t)path.size, old_mode,
                          mode, data.data, (Py_ssize_t)data.size);
  int number = -take_answer(store, result, NULL, 0);
  PyGILState_Release(state);
  return number;
}

static void store_close(void *store) { Py_DECREF((PyObject *)store); }

static void close_mounts(PyObject *capsule) {
  amla_mounts_close(PyCapsule_GetPointer(capsule, MOUNTS_CAPSULE));
}

static bool add_mount(AmlaMounts *mounts, PyObject *fields) {
  AmlaMount mount = {0};
  PyObject *source;
  int read_only;
  if (!PyArg_ParseTuple(fields, "O&OO&p", convert_bytes, &mount.path, &source, convert_bytes,
                        &mount.exclude, &read_only))
    return false;
  mount.read_only = read_only;
  if (PyBytes_Check(source))
    borrow_bytes(source, &mount.folder);
  else
    mount.store = (AmlaStore){source, store_ask, store_change, store_close};
  AmlaError error;
  if (!amla_mounts_add(mounts, &mount, &error)) return raise_error(&error);
  if (mount.store.ask) Py_INCREF(source);
  return true;
}

PyObject *open_mounts(PyObject *module, PyObject *list) {
  (void)module;
  AmlaError error;
  AmlaMounts *mounts = amla_mounts_open(BYTES(""), &error);
  if (!mounts) return raise_error(&error);
  PyObject *capsule = PyCapsule_New(mounts, MOUNTS_CAPSULE, close_mounts);
  for (Py_ssize_t i = 0; capsule && i < PyList_Size(list); i++)
    if (!add_mount(mounts, PyList_GetItem(list, i))) Py_CLEAR(capsule);
  return capsule;
}

PyObject *add_packages(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *capsule, *archive;
  AmlaBytes path;
  if (!PyArg_ParseTuple(arguments, "OO&O", &capsule, convert_bytes, &path, &archive)) return NULL;
  AmlaMounts *mounts = PyCapsule_GetPointer(capsule, MOUNTS_CAPSULE);
  if (!mounts) return NULL;
  AmlaStore store = {archive, store_ask, NULL, store_close};
  AmlaError error;
  if (!amla_mounts_add_packages(mounts, path, archive == Py_None ? NULL : &store, &error))
    return raise_error(&error);
  if (archive != Py_None) Py_INCREF(archive);
  return Py_NewRef(Py_None);
}

PyObject *core_diff(Core *core, PyObject *path_object) {
  AmlaBytes path;
  if (!borrow_bytes(path_object, &path) || !core_enter(core)) return NULL;
  AmlaError error;
  AmlaBytes patch = amla_diff(core->sandbox, path, &error);
  core_return(core);
  return core_leave(core, take_bytes(patch, &error));
}

PyObject *core_apply_changes(Core *core, PyObject *path_object) {
  AmlaBytes path;
  if (!borrow_bytes(path_object, &path) || !core_enter(core)) return NULL;
  AmlaError error;
  AmlaApplied applied = {0};
  bool done = amla_apply_changes(core->sandbox, path, &applied, &error);
  core_return(core);
  PyObject *result =
      !done && error.kind != AMLA_ERROR_CONFLICT
          ? raise_error(&error)
          : Py_BuildValue("y#y#y", applied.changes.data, (Py_ssize_t)applied.changes.size,
                          applied.skipped.data, (Py_ssize_t)applied.skipped.size,
                          done ? NULL : error.message);
  amla_free(applied.changes);
  amla_free(applied.skipped);
  return core_leave(core, result);
}
