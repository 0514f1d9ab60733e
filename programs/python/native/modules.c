// The modules that are written in C.
#include "native.h"

#include "abi/packages.h"

#undef errno
// clang-format off
#define MODULES(X) \
  X(_abc) X(_ast) X(_asyncio) X(_bisect) X(_blake2) X(_bz2) X(_codecs) X(_codecs_cn) X(_codecs_hk) \
  X(_codecs_iso2022) X(_codecs_jp) X(_codecs_kr) X(_codecs_tw) X(_collections) X(_contextvars) \
  X(_csv) X(_datetime) X(_decimal) X(_elementtree) X(_functools) X(_heapq) X(_imp) X(_io) X(_json) \
  X(_locale) X(_lsprof) X(_lzma) X(_md5) X(_multibytecodec) X(_opcode) X(_operator) X(_pickle) \
  X(_queue) X(_random) X(_sha1) X(_sha2) X(_sha3) X(_signal) X(_sqlite3) X(_sre) X(_stat) \
  X(_statistics) X(_string) X(_struct) X(_suggestions) X(_symtable) X(_sysconfig) X(_thread) \
  X(_tokenize) X(_tracemalloc) X(_typing) X(_weakref) X(_zoneinfo) X(array) X(atexit) X(binascii) \
  X(cmath) X(errno) X(faulthandler) X(fcntl) X(gc) X(grp) X(itertools) X(math) X(mmap) X(posix) \
  X(pwd) X(pyexpat) X(resource) X(select) X(termios) X(time) X(unicodedata) X(zlib)
// clang-format on

#define DECLARE(name) PyObject *PyInit_##name(void);
#define ENTRY(name) {#name, PyInit_##name},
MODULES(DECLARE)
PyObject *PyMarshal_Init(void);
// NOLINTBEGIN(bugprone-reserved-identifier)
PyObject *_PyWarnings_Init(void);

struct _inittab _PyImport_Inittab[] = {{"_amla_native", native_module_create},
                                       {"_warnings", _PyWarnings_Init},
                                       {"builtins", NULL},
                                       {"marshal", PyMarshal_Init},
                                       {"sys", NULL},
                                       MODULES(ENTRY){0}};
// NOLINTEND(bugprone-reserved-identifier)

static int add_functions(PyObject *module) {
  PyMethodDef *parts[] = {script_functions, call_functions, key_functions};
  for (size_t i = 0; i < Py_ARRAY_LENGTH(parts); i++)
    if (PyModule_AddFunctions(module, parts[i]) < 0) return -1;
  if (stops_add_class(module) < 0) return -1;
  if (PyModule_AddStringConstant(module, "OPERATORS_FOLDER", AMLA_PYTHON_PACKAGES) < 0) return -1;
  return PyModule_AddIntConstant(module, "ANSWERS_FD", PROGRAM_ANSWERS_FD);
}

PyObject *native_module_create(void) {
  static PyModuleDef_Slot slots[] = {{Py_mod_exec, add_functions}, {0}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_amla_native", .m_slots = slots};
  return PyModuleDef_Init(&definition);
}
