// A process is either the command `python3`, or the one that serves the sandbox's runs.
#include "native.h"

#include "abi/python.h"
#include "fast/fast.h"
#include "pycore_interp.h"
#include "pycore_runtime.h"
#include "pycore_tracemalloc.h"

#include <sys/time.h>

enum { STATUS_STOPPED = 137, STATUS_BROKEN = 120 };

PyObject *glue_call(const char *module, const char *function, const char *format, ...) {
  // A script may empty sys.modules.
  static PyObject *package;
  if (!package) package = PyImport_ImportModule("_amla");
  va_list list;
  va_start(list, format);
  PyObject *arguments = Py_VaBuildValue(format, list);
  va_end(list);
  PyObject *holder = arguments && package ? PyObject_GetAttrString(package, module) : NULL;
  PyObject *callable = holder ? PyObject_GetAttrString(holder, function) : NULL;
  PyObject *result = callable ? PyObject_Call(callable, arguments, NULL) : NULL;
  Py_XDECREF(callable);
  Py_XDECREF(holder);
  Py_XDECREF(arguments);
  return result;
}

static int report_broken_glue(void) {
  PyErr_FormatUnraisable("Exception ignored while starting or ending the script");
  return STATUS_BROKEN;
}

static int run_command(int argc, char **argv) {
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  // Nobody wants __pycache__ among the changes to a mounted folder.
  config.configure_c_stdio = config.write_bytecode = config.user_site_directory = 0;
  _PyRuntime.preconfig.dev_mode = -1; // as if `-X dev` had not been looked for yet
  PyStatus parsed = PyConfig_SetBytesArgv(&config, argc, argv);
  if (!PyStatus_Exception(parsed))
    parsed = PyConfig_SetString(&config, &config.filesystem_encoding, L"utf-8");
  if (!PyStatus_Exception(parsed)) parsed = PyConfig_Read(&config);
  if (PyStatus_Exception(parsed)) Py_ExitStatusException(parsed);
  if (_PyInterpreterState_SetConfig(&config) < 0) return report_broken_glue();
  if (config.tracemalloc && _PyTraceMalloc_Start(config.tracemalloc) < 0)
    return report_broken_glue();
  PyObject *status =
      glue_call("command", "main", "(uuuii)", config.run_command, config.run_module,
                config.run_filename, config.skip_source_first_line, config.buffered_stdio);
  return status ? (int)PyLong_AsLong(status) : report_broken_glue();
}

// Returns the job's status. `reply` is then bytes, or NULL.
static int serve(const ProgramJob *job, PyObject **reply) {
  // A run that waits is replayed from the scrubbed memory, so this changes nothing that Python
  // sees.
  if (job->kind == AMLA_PYTHON_SCRUB) {
    program_scrub();
    return 0;
  }
  stops_finish();
  PyObject *result =
      glue_call("session", "serve", "(Iy#)", job->kind, job->data, (Py_ssize_t)job->size);
  fast_records_forget();
  // An alarm would otherwise ring in a later run.
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  int status = STATUS_STOPPED;
  static int failures; // in a row
  if (stops_finish()) {
    Py_XDECREF(glue_call("session", "recover", "()"));
    PyErr_Clear();
  } else if (result && PyArg_ParseTuple(result, "iS", &status, reply)) {
    Py_INCREF(*reply);
    failures = 0;
  } else {
    status = report_broken_glue();
    if (++failures == 2) {
      (void)fputs("amla: a script has broken Python, so it starts again without its variables\n",
                  stderr);
      _Exit(status);
    }
  }
  Py_XDECREF(result);
  return status;
}

// Some commands are `python3 -P -m MODULE`.
static int run_module(char *module, int argc, char **argv) {
  char *start[] = {"python3", "-P", "-m", module};
  size_t count = Py_ARRAY_LENGTH(start);
  char **words = calloc(count + (size_t)argc, sizeof *words);
  memcpy(words, start, sizeof start);
  memcpy(words + count, argv + 1, (size_t)argc * sizeof *words);
  int status = run_command((int)count + argc - 1, words);
  free(words);
  return status;
}

int main(int argc, char **argv) {
  // A script's tracer or profiler does not see the glue: call_detached lifts this.
  PyThreadState_EnterTracing(PyThreadState_Get());
  program_on_reseed();
  int status = 0;
  PyObject *reply = NULL;
  ProgramJob job;
  while (program_next_job(status, reply ? PyBytes_AS_STRING(reply) : NULL,
                          reply ? (size_t)PyBytes_GET_SIZE(reply) : 0, &job)) {
    Py_CLEAR(reply);
    program_on_reseed();
    status = serve(&job, &reply);
  }
  const char *slash = strrchr(argv[0], '/');
  const char *name = slash ? slash + 1 : argv[0];
  if (strcmp(name, "pdftotext") == 0) return run_module("_amla.pdftotext", argc, argv);
  return strncmp(name, "pip", 3) == 0 ? run_module("pip", argc, argv) : run_command(argc, argv);
}
