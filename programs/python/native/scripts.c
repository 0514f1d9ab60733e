// The functions of `_amla_native` for running scripts. ../library/_amla_native.pyi describes them.
#include "native.h"

#include "pycore_ast.h"
#include "pycore_compile.h"
#include "pycore_interp.h"
#include "pycore_parser.h"
#include "pycore_pyarena.h"

#include <poll.h>
#include <sys/stat.h>

static PyObject *read_data(PyObject *module, PyObject *arguments) {
  (void)module;
  Py_ssize_t offset, size;
  if (!PyArg_ParseTuple(arguments, "nn", &offset, &size)) return NULL;
  if (offset < 0 || size < 0 || (size_t)offset + (size_t)size > program_data_size())
    return PyErr_Format(PyExc_ValueError, "that is outside the library");
  PyObject *bytes = PyBytes_FromStringAndSize(NULL, size);
  if (bytes) program_data_read(PyBytes_AS_STRING(bytes), (size_t)offset, (size_t)size);
  return bytes;
}

// Turns a last statement `value` into `name = value`.
static bool assign_last_value(mod_ty tree, PyObject *name, PyArena *arena) {
  asdl_stmt_seq *body = tree->v.Module.body;
  if (asdl_seq_LEN(body) == 0) return true;
  stmt_ty last = asdl_seq_GET(body, asdl_seq_LEN(body) - 1);
  if (last->kind != Expr_kind) return true;
  expr_ty value = last->v.Expr.value;
  expr_ty target = _PyAST_Name(name, Store, last->lineno, last->col_offset, last->end_lineno,
                               last->end_col_offset, arena);
  asdl_expr_seq *targets = target ? _Py_asdl_expr_seq_new(1, arena) : NULL;
  if (!targets) return false;
  asdl_seq_SET(targets, 0, target);
  last->kind = Assign_kind;
  last->v.Assign.targets = targets;
  last->v.Assign.value = value;
  last->v.Assign.type_comment = NULL;
  return true;
}

static PyObject *compile_script(PyObject *module, PyObject *arguments) {
  (void)module;
  const char *text;
  Py_ssize_t size;
  PyObject *source, *file, *value_name = NULL;
  if (!PyArg_ParseTuple(arguments, "OU|U", &source, &file, &value_name) ||
      !PyArg_Parse(source, "s#", &text, &size))
    return NULL;
  if (strlen(text) != (size_t)size)
    return PyErr_Format(PyExc_SyntaxError, "source code cannot contain null bytes");
  PyCompilerFlags flags = _PyCompilerFlags_INIT;
  flags.cf_flags = PyCF_ALLOW_TOP_LEVEL_AWAIT | (PyUnicode_Check(source) ? PyCF_IGNORE_COOKIE : 0);
  PyArena *arena = _PyArena_New();
  if (!arena) return NULL;
  mod_ty tree = _PyParser_ASTFromString(text, file, Py_file_input, &flags, arena);
  if (tree && value_name && !assign_last_value(tree, value_name, arena)) tree = NULL;
  PyCodeObject *code = tree ? _PyAST_Compile(tree, file, &flags, -1, arena) : NULL;
  _PyArena_Free(arena);
  return (PyObject *)code;
}

static PyObject *call_detached(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count == 0) return PyErr_Format(PyExc_TypeError, "a function is needed");
  PyThreadState *thread = PyThreadState_Get();
  struct _PyInterpreterFrame *frame = thread->current_frame;
  int depth = thread->py_recursion_limit - thread->py_recursion_remaining;
  int tracing = thread->tracing;
  thread->current_frame = NULL;
  thread->tracing = 0;
  thread->py_recursion_remaining += depth;
  PyObject *result = PyObject_Vectorcall(arguments[0], arguments + 1, (size_t)count - 1, NULL);
  thread->py_recursion_remaining -= depth;
  thread->tracing = tracing;
  thread->current_frame = frame;
  return result;
}

static PyObject *call_in_folder(PyObject *module, PyObject *arguments) {
  (void)module;
  int folder, previous;
  PyObject *function;
  if (!PyArg_ParseTuple(arguments, "iiO", &folder, &previous, &function)) return NULL;
  if (fchdir(folder) < 0) return PyErr_SetFromErrno(PyExc_OSError);
  PyObject *result = PyObject_CallNoArgs(function);
  (void)fchdir(previous);
  return result;
}

static PyObject *read_environment(PyObject *module, PyObject *unused) {
  (void)module;
  (void)unused;
  PyObject *variables = PyDict_New();
  for (char **entry = environ; variables && entry && *entry; entry++) {
    const char *equals = strchr(*entry, '=');
    if (!equals) continue;
    PyObject *name = PyBytes_FromStringAndSize(*entry, equals - *entry);
    PyObject *value = PyBytes_FromString(equals + 1);
    if (!name || !value || PyDict_SetItem(variables, name, value) < 0) Py_CLEAR(variables);
    Py_XDECREF(name);
    Py_XDECREF(value);
  }
  return variables;
}

// Descriptors are given out lowest first, so a script with any open file has one among these.
static bool has_open_descriptor(void) {
  enum { FIRST = 3, COUNT = 61 };
  struct pollfd asked[COUNT];
  for (int i = 0; i < COUNT; i++) asked[i] = (struct pollfd){.fd = FIRST + i};
  if (poll(asked, COUNT, 0) < 0) return true;
  for (int i = 0; i < COUNT; i++)
    if (!(asked[i].revents & POLLNVAL)) return true;
  return false;
}

static PyObject *find_streams(PyObject *module, PyObject *stream_class) {
  (void)module;
  if (!PyType_Check(stream_class)) return PyErr_Format(PyExc_TypeError, "a class is needed");
  PyObject *found = PyList_New(0);
  if (!found || !has_open_descriptor()) return found;
  struct gc_generation *generations = PyInterpreterState_Get()->gc.generations;
  for (int age = NUM_GENERATIONS - 1; age >= 0; age--) {
    PyGC_Head *end = &generations[age].head;
    for (PyGC_Head *head = _PyGCHead_NEXT(end); head != end; head = _PyGCHead_NEXT(head)) {
      PyObject *object = _Py_FROM_GC(head);
      if (!Py_TYPE(object)->tp_finalize ||
          !PyObject_TypeCheck(object, (PyTypeObject *)stream_class))
        continue;
      if (PyList_Append(found, object) < 0) {
        Py_DECREF(found);
        return NULL;
      }
    }
  }
  return found;
}

static PyObject *note_end(PyObject *module, PyObject *arguments) {
  (void)module;
  int was_denied, went_too_deep;
  if (!PyArg_ParseTuple(arguments, "pp", &was_denied, &went_too_deep)) return NULL;
  program_note_end(was_denied, went_too_deep ? AMLA_LIMIT_RECURSION : AMLA_LIMIT_NONE);
  Py_RETURN_NONE;
}

PyMethodDef script_functions[] = {
    {"read_data", read_data, METH_VARARGS},
    {"compile_script", compile_script, METH_VARARGS},
    {"call_detached", _PyCFunction_CAST(call_detached), METH_FASTCALL},
    {"call_in_folder", call_in_folder, METH_VARARGS},
    {"read_environment", read_environment, METH_NOARGS},
    {"find_streams", find_streams, METH_O},
    {"note_end", note_end, METH_VARARGS},
    {0}};
