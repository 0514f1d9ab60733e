// amla_sandbox._native: libamla for Python, on the stable ABI. _native.pyi describes it.
#pragma once

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/json.h"

// Some later headers leave out the new reference, which 3.11 needs, whatever version is asked for.
#undef Py_RETURN_NONE
#define Py_RETURN_NONE return Py_NewRef(Py_None)

#define TOOLS_CAPSULE "amla.tools"
#define GRANT_CAPSULE "amla.grant"
#define AUDIT_CAPSULE "amla.audit"
#define LABELS_CAPSULE "amla.labels"
#define MOUNTS_CAPSULE "amla.mounts"

// Further kinds of event, about a function that core_calls.c called itself.
enum { EVENT_OUTCOME = -1, EVENT_UNWRITABLE = -2 };

// Sets the exception, and returns NULL.
PyObject *raise_error(const AmlaError *error);
// Frees bytes that are the caller's, and gives them as Python's. With no data, raises `error`.
PyObject *take_bytes(AmlaBytes bytes, const AmlaError *error);
// The same, as a str.
PyObject *take_text(AmlaBytes bytes);
// For an exception that cannot be raised here. Ctrl-C is put off until it can.
void report_callback_error(PyObject *callback);
// None gives NULL. False after an exception.
bool capsule_pointer(PyObject *capsule, const char *name, void **pointer);
// A str as UTF-8, or bytes; valid while the object lives. None gives no data.
bool borrow_bytes(PyObject *object, AmlaBytes *bytes);
// For "O&".
int convert_bytes(PyObject *object, void *bytes);

// `fallback` is called for an object that is not JSON, and returns one to write in its place.
bool encode_json(Text *out, PyObject *value, PyObject *fallback, uint64_t size_most);
PyObject *decode_json(AmlaBytes text);

// Adapts an object with begin, get, set and end methods. The caller keeps the object alive. NULL
// gives the machine's ledger.
AmlaLedger ledger_adapt(PyObject *object);

PyObject *add_packages(PyObject *module, PyObject *arguments);
PyObject *open_mounts(PyObject *module, PyObject *list);

extern PyType_Spec core_spec;
extern PyMethodDef audit_functions[], authority_functions[], http_functions[];
