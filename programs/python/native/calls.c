// The functions of `_amla_native` for tools. ../library/_amla_native.pyi describes them.
#include "native.h"

#include "pycore_frame.h"

enum { METHOD_SIZE_MAX = 1024 };

PyObject *hook_find_tool(PyObject *name) {
  // The library tries names such as `unicode` to see whether they exist.
  if (PyErr_Occurred() || code_is_built_in(_PyFrame_GetCode(PyThreadState_Get()->current_frame)))
    return NULL;
  PyObject *found = glue_call("tools", "find_global", "(O)", name);
  if (found == Py_None) Py_CLEAR(found);
  return found;
}

PyObject *hook_await_result(PyObject *value) {
  PyObject *awaitable = glue_call("results", "awaitable", "(O)", value);
  if (awaitable == value) Py_CLEAR(awaitable);
  return awaitable;
}

static PyObject *start_call(PyObject *module, PyObject *arguments) {
  (void)module;
  int kind, is_watched;
  const char *name, *json;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(arguments, "iss#p", &kind, &name, &json, &size, &is_watched)) return NULL;
  if (!program_can_pause())
    return PyErr_Format(PyExc_RuntimeError, "a tool cannot be called from a finalizer, a signal's "
                                            "handler, the hash or comparison of a key, or "
                                            "a library's C code that cannot wait");
  int id = program_call_start((AmlaRequestKind)kind, name, json, (size_t)size, is_watched);
  return id < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(id);
}

// Returns 0, or the errno.
static int wait_without_gil(int id, double seconds, ProgramAnswer *answer) {
  PyThreadState *thread = PyEval_SaveThread();
  int error = program_call_wait_for(id, seconds, answer) < 0 ? errno : 0;
  PyEval_RestoreThread(thread);
  return error;
}

static PyObject *take_answer(PyObject *module, PyObject *arguments) {
  (void)module;
  int id, error;
  double seconds = 0;
  if (!PyArg_ParseTuple(arguments, "i|d", &id, &seconds)) return NULL;
  ProgramAnswer answer;
  while ((error = wait_without_gil(id, seconds, &answer)) == EINTR && PyErr_CheckSignals() == 0)
    continue;
  if (error == EAGAIN) Py_RETURN_NONE;
  if (error) {
    if (id) program_call_take(id, NULL);
    errno = error;
    return PyErr_Occurred() ? NULL : PyErr_SetFromErrno(PyExc_OSError);
  }
  PyObject *value = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)answer.size);
  program_call_take(answer.id, value ? PyBytes_AS_STRING(value) : NULL);
  return Py_BuildValue("iiN", answer.id, answer.outcome, value);
}

static PyObject *read_tools(PyObject *module, PyObject *unused) {
  (void)module;
  (void)unused;
  ssize_t size = program_tools(NULL, 0);
  if (size < 0) return PyErr_SetFromErrno(PyExc_OSError);
  PyObject *lines = PyBytes_FromStringAndSize(NULL, size);
  if (lines) program_tools(PyBytes_AS_STRING(lines), (size_t)size);
  return lines;
}

static PyObject *match_tool(PyObject *module, PyObject *argument) {
  (void)module;
  const char *path;
  if (!PyArg_Parse(argument, "s", &path)) return NULL;
  char method[METHOD_SIZE_MAX] = "";
  int flags = program_tool_match(path, method, sizeof method);
  return Py_BuildValue("is", flags < 0 ? 0 : flags, method);
}

PyMethodDef call_functions[] = {{"start_call", start_call, METH_VARARGS},
                                {"take_answer", take_answer, METH_VARARGS},
                                {"read_tools", read_tools, METH_NOARGS},
                                {"match_tool", match_tool, METH_O},
                                {0}};
