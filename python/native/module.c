// The module's functions: the runtime and tools.
#include "native.h"

#include "base/os.h"

#include <errno.h>
#include <unistd.h>

// The guest's numbers are Linux's. Those that it uses are the same everywhere up to 34.
static int local_errno(int number) {
  static const int differing[] = {[36] = ENAMETOOLONG, [39] = ENOTEMPTY, [40] = ELOOP};
  return (size_t)number < COUNT_OF(differing) && differing[number] ? differing[number] : number;
}

PyObject *raise_error(const AmlaError *error) {
  PyObject *message =
      PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
  if (!message) return NULL;
  if (error->kind == AMLA_ERROR_FILE) {
    errno = local_errno(error->number);
    PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, message);
  } else {
    PyErr_SetObject(error->kind == AMLA_ERROR_INVALID ? PyExc_ValueError : PyExc_RuntimeError,
                    message);
  }
  Py_DECREF(message);
  return NULL;
}

PyObject *take_bytes(AmlaBytes bytes, const AmlaError *error) {
  PyObject *result = bytes.data ? PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.size)
                                : raise_error(error);
  amla_free(bytes);
  return result;
}

PyObject *take_text(AmlaBytes bytes) {
  PyObject *text = PyUnicode_DecodeUTF8(bytes.data, (Py_ssize_t)bytes.size, "replace");
  amla_free(bytes);
  return text;
}

void report_callback_error(PyObject *callback) {
  if (!PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) {
    PyErr_WriteUnraisable(callback);
    return;
  }
  PyErr_Clear();
  PyErr_SetInterrupt();
}

bool capsule_pointer(PyObject *capsule, const char *name, void **pointer) {
  *pointer = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, name);
  return *pointer || capsule == Py_None;
}

bool borrow_bytes(PyObject *object, AmlaBytes *bytes) {
  Py_ssize_t size = 0;
  bytes->data = NULL;
  if (PyUnicode_Check(object))
    bytes->data = PyUnicode_AsUTF8AndSize(object, &size);
  else if (object != Py_None)
    PyBytes_AsStringAndSize(object, (char **)&bytes->data, &size);
  bytes->size = (size_t)size;
  return bytes->data || object == Py_None;
}

int convert_bytes(PyObject *object, void *bytes) { return borrow_bytes(object, bytes); }

// That can take half a minute, and a person would take the silence for a hang.
static void finish_compiling(void) {
  if (amla_is_compiling() && isatty(STDERR_FILENO))
    (void)fputs("amla-sandbox: compiling for this machine, once. Ctrl-C leaves that for later.\n",
                stderr);
  amla_finish_compiling();
}

static PyObject *init(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaSetup setup;
  int without_reuse, without_signals;
  if (!PyArg_ParseTuple(arguments, "yyyypp", &setup.wasmtime_path, &setup.module_path,
                        &setup.pandas_path, &setup.cache_folder, &without_reuse, &without_signals))
    return NULL;
  setup.without_reuse = without_reuse;
  setup.without_signals = without_signals;
  AmlaError error;
  PyThreadState *thread = PyEval_SaveThread();
  bool ready = amla_init(&setup, &error);
  PyEval_RestoreThread(thread);
  if (!ready) return raise_error(&error);
  Py_AtExit(finish_compiling);
  Py_RETURN_NONE;
}

static PyObject *precompile(PyObject *module, PyObject *arguments) {
  (void)module;
  const char *name;
  if (!PyArg_ParseTuple(arguments, "z", &name)) return NULL;
  AmlaError error;
  PyThreadState *thread = PyEval_SaveThread();
  const char *path = amla_precompile(NULL, name, &error);
  PyEval_RestoreThread(thread);
  return path || error.kind == AMLA_ERROR_FILE ? Py_BuildValue("y", path) : raise_error(&error);
}

static PyObject *dumps(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *value, *fallback;
  if (!PyArg_ParseTuple(arguments, "OO", &value, &fallback)) return NULL;
  Text text = {0};
  PyObject *json = encode_json(&text, value, fallback, INT32_MAX)
                       ? PyBytes_FromStringAndSize(text.data, (Py_ssize_t)text.size)
                       : NULL;
  text_free(&text);
  return json;
}

static PyObject *language_number(PyObject *module, PyObject *name) {
  (void)module;
  AmlaBytes text = {0};
  if (PyUnicode_Check(name) && !borrow_bytes(name, &text)) return NULL;
  AmlaLanguage language = name == Py_None ? AMLA_LANGUAGE_DETECT : amla_language_named(text);
  if (language || name == Py_None) return PyLong_FromLong(language);
  Text choices = {0};
  for (AmlaLanguage known = AMLA_LANGUAGE_SHELL; amla_language_name(known); known++)
    text_printf(&choices, "%s\"%s\"", choices.size ? " or " : "", amla_language_name(known));
  PyErr_Format(PyExc_ValueError, "language must be %s, not %R", text_string(&choices), name);
  text_free(&choices);
  return NULL;
}

static PyObject *render(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaResult result = {0};
  PyObject *calls;
  if (!PyArg_ParseTuple(arguments, "O&O&iO&O!", convert_bytes, &result.out, convert_bytes,
                        &result.err, &result.exit_code, convert_bytes, &result.attached,
                        &PyTuple_Type, &calls))
    return NULL;
  size_t count = (size_t)PyTuple_Size(calls), read = 0;
  AmlaEvent *pending = NEW_ARRAY(AmlaEvent, count);
  while (read < count &&
         PyArg_ParseTuple(PyTuple_GetItem(calls, (Py_ssize_t)read), "sO&", &pending[read].method,
                          convert_bytes, &pending[read].params))
    read++;
  PyObject *text = read == count ? take_text(amla_render(&result, pending, count)) : NULL;
  free(pending);
  return text;
}

static PyObject *read_attachments(PyObject *module, PyObject *data) {
  (void)module;
  AmlaBytes attached;
  PyObject *list = borrow_bytes(data, &attached) ? PyList_New(0) : NULL;
  for (AmlaAttachment file; list && amla_next_attachment(&attached, &file);) {
    PyObject *fields =
        Py_BuildValue("s#sy#z", file.name.data, (Py_ssize_t)file.name.size, file.media_type,
                      file.data.data, (Py_ssize_t)file.data.size, file.obstacle);
    if (!fields || PyList_Append(list, fields) < 0) Py_CLEAR(list);
    Py_XDECREF(fields);
  }
  return list;
}

static void release_tools(PyObject *capsule) {
  amla_tools_release(PyCapsule_GetPointer(capsule, TOOLS_CAPSULE));
}

static PyObject *new_tools(PyObject *module, PyObject *definitions) {
  (void)module;
  AmlaBytes json;
  AmlaError error;
  if (!borrow_bytes(definitions, &json)) return NULL;
  AmlaTools *tools = amla_tools_new(json, &error);
  return tools ? PyCapsule_New(tools, TOOLS_CAPSULE, release_tools) : raise_error(&error);
}

// The flag is set only once the GIL is free, or the thread that sees it would sleep waiting for
// that.
static PyObject *hand_over(PyObject *module, PyObject *arguments) {
  (void)module;
  Py_buffer given, awaited;
  int microseconds;
  if (!PyArg_ParseTuple(arguments, "w*w*i", &given, &awaited, &microseconds)) return NULL;
  bool has_come = false;
  if (given.len && awaited.len) {
    PyThreadState *thread = PyEval_SaveThread();
    *(atomic_char *)given.buf = 1;
    int64_t end = os_steady_clock() + microseconds;
    while (!(has_come = *(atomic_char *)awaited.buf) && os_steady_clock() < end) continue;
    PyEval_RestoreThread(thread);
  }
  PyBuffer_Release(&given);
  PyBuffer_Release(&awaited);
  return PyBool_FromLong(has_come);
}

static PyMethodDef functions[] = {
    {"init", init, METH_VARARGS},
    {"precompile", precompile, METH_VARARGS},
    {"dumps", dumps, METH_VARARGS},
    {"language_number", language_number, METH_O},
    {"render", render, METH_VARARGS},
    {"new_tools", new_tools, METH_O},
    {"add_packages", add_packages, METH_VARARGS},
    {"open_mounts", open_mounts, METH_O},
    {"read_attachments", read_attachments, METH_O},
    {"hand_over", hand_over, METH_VARARGS},
    {0},
};

// _abi.py has most of them too, but a first run need not wait for that to be read.
static bool add_constants(PyObject *module) {
  static const struct {
    const char *name;
    int value;
  } constants[] = {{"DONE", AMLA_DONE},
                   {"CALL", AMLA_CALL},
                   {"CONVERT", AMLA_CONVERT},
                   {"APPROVE", AMLA_APPROVE},
                   {"WAIT", AMLA_WAIT},
                   {"PAUSED", AMLA_PAUSED},
                   {"ASK", AMLA_ASK},
                   {"OUTCOME", EVENT_OUTCOME},
                   {"UNWRITABLE", EVENT_UNWRITABLE},
                   {"START_INTERACTIVE", AMLA_START_INTERACTIVE}};
  for (size_t i = 0; i < COUNT_OF(constants); i++)
    if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0) return false;
  return true;
}

PyMODINIT_FUNC PyInit__native(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "amla_sandbox._native", NULL, -1,
                                   functions};
  PyObject *module = PyModule_Create(&definition);
  PyObject *core = module ? PyType_FromSpec(&core_spec) : NULL;
  if (!core || PyModule_AddObjectRef(module, "Core", core) < 0 || !add_constants(module) ||
      PyModule_AddFunctions(module, audit_functions) < 0 ||
      PyModule_AddFunctions(module, http_functions) < 0 ||
      PyModule_AddFunctions(module, authority_functions) < 0)
    Py_CLEAR(module);
  Py_XDECREF(core);
  return module;
}
