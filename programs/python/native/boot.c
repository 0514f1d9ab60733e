// What runs during the build: compiling the library, and then starting the interpreter that ships.
#include "native.h"

#include "abi/packages.h"
#include "marshal.h"
#include "pycore_import.h"
#include "pycore_initconfig.h"

#include <sqlite3.h>

// The library's file starts with these, in this order. See ../pack_library.py.
static struct _frozen first_modules[] = {
    {"_frozen_importlib"}, {"_frozen_importlib_external"}, {"zipimport"}, {"_amla_importer"}, {0}};

// NOLINTBEGIN(bugprone-reserved-identifier): these stand in for frozen.c and getpath.c.
static const struct _frozen no_modules[1];
static const struct _module_alias no_aliases[1];
const struct _frozen *_PyImport_FrozenBootstrap = no_modules, *_PyImport_FrozenStdlib = no_modules,
                     *_PyImport_FrozenTest = no_modules, *PyImport_FrozenModules;
const struct _module_alias *_PyImport_FrozenAliases = no_aliases;

PyStatus _PyConfig_InitPathConfig(PyConfig *config, int compute_path_config) {
  (void)compute_path_config;
  const struct {
    wchar_t **field;
    const wchar_t *value;
  } paths[] = {{&config->prefix, L"/usr"},
               {&config->base_prefix, L"/usr"},
               {&config->exec_prefix, L"/usr"},
               {&config->base_exec_prefix, L"/usr"},
               {&config->executable, L"/usr/bin/python3"},
               {&config->base_executable, L"/usr/bin/python3"},
               {&config->platlibdir, L"lib"},
               {&config->stdlib_dir, L"" LIBRARY_FOLDER}};
  for (size_t i = 0; i < Py_ARRAY_LENGTH(paths); i++) {
    PyStatus status = PyConfig_SetString(config, paths[i].field, paths[i].value);
    if (PyStatus_Exception(status)) return status;
  }
  if (config->module_search_paths_set) return PyStatus_Ok();
  config->module_search_paths_set = 1;
  // The operator's version of a package comes before ours.
  wchar_t *folders[] = {L"" LIBRARY_FOLDER, L"" AMLA_PYTHON_PACKAGES,
                        L"" LIBRARY_FOLDER "/site-packages"};
  return PyConfig_SetWideStringList(config, &config->module_search_paths, Py_ARRAY_LENGTH(folders),
                                    folders);
}
// NOLINTEND(bugprone-reserved-identifier)

static void check(PyStatus status) {
  if (PyStatus_Exception(status)) Py_ExitStatusException(status);
}

static void start_core(bool can_import) {
  PyPreConfig early;
  PyPreConfig_InitPythonConfig(&early);
  early.utf8_mode = 0;
  check(Py_PreInitialize(&early));
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  config.configure_c_stdio = config.write_bytecode = config.user_site_directory = 0;
  config.use_hash_seed = 1;
  config._install_importlib = can_import;
  config._init_main = 0;
  check(Py_InitializeFromConfig(&config));
  PyConfig_Clear(&config);
}

PyObject *PyInit_unicodedata(void);

// The compiler needs no bytecode, which is how the build gets by without a Python 3.13 of its own.
AMLA_EXPORT(start_compiler) void start_compiler(void) {
  start_core(false);
  // It looks for this to read "\N{NAME}" and names that are not ASCII, and cannot import.
  PyObject *module = PyImport_AddModule("unicodedata");
  PyModuleDef *definition = (PyModuleDef *)PyInit_unicodedata();
  PyModule_AddFunctions(module, definition->m_methods);
  PyModule_ExecDef(module, definition);
}

static char *compiler_input;

AMLA_EXPORT(reserve_source) char *reserve_source(size_t size) {
  free(compiler_input);
  return compiler_input = calloc(size + 1, 1);
}

// The input is a file's name, a NUL and its text. Returns the size and address of its marshalled
// code, or NULL.
AMLA_EXPORT(compile_source) const size_t *compile_source(void) {
  static PyObject *marshalled;
  static size_t result[2];
  Py_CLEAR(marshalled);
  const char *text = compiler_input + strlen(compiler_input) + 1;
  PyObject *code = Py_CompileStringExFlags(text, compiler_input, Py_file_input, NULL, 0);
  if (code) marshalled = PyMarshal_WriteObjectToString(code, Py_MARSHAL_VERSION);
  Py_XDECREF(code);
  if (!marshalled) return NULL;
  result[0] = (size_t)PyBytes_GET_SIZE(marshalled);
  result[1] = (size_t)PyBytes_AS_STRING(marshalled);
  return result;
}

static void read_first_modules(void) {
  size_t offset = 0;
  for (struct _frozen *module = first_modules; module->name; module++) {
    program_data_read(&module->size, offset, sizeof module->size);
    offset += sizeof module->size;
    unsigned char *code = malloc((size_t)module->size);
    program_data_read(code, offset, (size_t)module->size);
    offset += (size_t)module->size;
    module->code = code;
  }
  _PyImport_FrozenBootstrap = first_modules;
}

// A query's loop counts as work, so that a stop reaches it.
static int on_query_progress(void *unused) {
  (void)unused;
  return stops_count_work(1000);
}

static int watch_queries(sqlite3 *database, char **message, const void *routines) {
  (void)message;
  (void)routines;
  sqlite3_progress_handler(database, 1000, on_query_progress, NULL);
  return SQLITE_OK;
}

static bool import(const char *name) {
  PyObject *module = PyImport_ImportModule(name);
  Py_XDECREF(module);
  return module != NULL;
}

int program_boot(void) {
  read_first_modules();
  start_core(true);
  sqlite3_auto_extension((void (*)(void))watch_queries);
  bool is_ready = import("_amla_importer");
  if (is_ready) check(_Py_InitializeMain());
  if (!is_ready || !import("_amla.boot")) {
    PyErr_Print();
    return 1;
  }
  image_seal();
  return 0;
}
