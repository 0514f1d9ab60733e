// What the C half of the glue shares. The other half is the package in ../library/_amla.
#pragma once

#define Py_BUILD_CORE_BUILTIN
#include "Python.h"

#include "program.h"

#include "hooks.h"

#define LIBRARY_FOLDER "/usr/lib/python3.13"

// Calls a function of a module that has been imported. The format is Py_BuildValue's, for a tuple.
PyObject *glue_call(const char *module, const char *function, const char *format, ...);

// The module `_amla_native`, and its parts.
PyObject *native_module_create(void);
extern PyMethodDef script_functions[], call_functions[], key_functions[];

// Whether it is the library's or the glue's, and so not the script's.
bool code_is_built_in(PyCodeObject *code);

// Adds the exception that a stop raises.
int stops_add_class(PyObject *module);
// For the main thread, when a job has unwound. If the job was stopped, this ends the stop, clears
// the exception, and returns true. The threads that the job left will never run again.
bool stops_finish(void);

// Takes back a request for a collection, if the latest have found nothing.
void collector_skip_if_fruitless(PyThreadState *thread);

// Prepares what is alive now to be shared by every sandbox, and so to be written to seldom.
void image_seal(void);
