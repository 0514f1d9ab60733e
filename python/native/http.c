// The module's functions for the http tool's rules.
#include "native.h"

#define HTTP_CAPSULE "amla.http"

static void free_http(PyObject *capsule) {
  amla_http_free(PyCapsule_GetPointer(capsule, HTTP_CAPSULE));
}

// For "O&".
static int convert_http(PyObject *capsule, void *http) {
  return (*(void **)http = PyCapsule_GetPointer(capsule, HTTP_CAPSULE)) != NULL;
}

static PyObject *take_json(AmlaBytes json, const AmlaError *error) {
  PyObject *value = json.data ? decode_json(json) : raise_error(error);
  amla_free(json);
  return value;
}

static PyObject *new_http(PyObject *module, PyObject *settings) {
  (void)module;
  AmlaBytes json;
  AmlaError error;
  if (!borrow_bytes(settings, &json)) return NULL;
  AmlaHttp *http = amla_http_new(json, &error);
  return http ? PyCapsule_New(http, HTTP_CAPSULE, free_http) : raise_error(&error);
}

static PyObject *http_definition(PyObject *module, PyObject *capsule) {
  (void)module;
  AmlaHttp *http;
  return convert_http(capsule, &http) ? take_json(amla_http_definition(http), NULL) : NULL;
}

static PyObject *http_prepare(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaHttp *http;
  AmlaBytes call;
  AmlaError error;
  if (!PyArg_ParseTuple(arguments, "O&O&", convert_http, &http, convert_bytes, &call)) return NULL;
  return take_json(amla_http_prepare(http, call, &error), &error);
}

static PyObject *http_check_address(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaHttp *http;
  AmlaBytes prefix, address;
  AmlaError error;
  if (!PyArg_ParseTuple(arguments, "O&O&O&", convert_http, &http, convert_bytes, &prefix,
                        convert_bytes, &address))
    return NULL;
  if (!amla_http_may_connect(http, prefix, address, &error)) return raise_error(&error);
  Py_RETURN_NONE;
}

static PyObject *http_headers(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaHttp *http;
  AmlaBytes fields;
  long long size;
  int decodes;
  if (!PyArg_ParseTuple(arguments, "O&O&Lp", convert_http, &http, convert_bytes, &fields, &size,
                        &decodes))
    return NULL;
  return take_json(amla_http_headers(http, fields, size, decodes), NULL);
}

static PyObject *http_scrub(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaHttp *http;
  PyObject *data;
  AmlaBytes bytes;
  if (!PyArg_ParseTuple(arguments, "O&S", convert_http, &http, &data)) return NULL;
  borrow_bytes(data, &bytes);
  AmlaBytes scrubbed = amla_http_scrub(http, bytes);
  return scrubbed.data ? take_bytes(scrubbed, NULL) : Py_NewRef(data);
}

PyMethodDef http_functions[] = {
    {"new_http", new_http, METH_O},
    {"http_definition", http_definition, METH_O},
    {"http_prepare", http_prepare, METH_VARARGS},
    {"http_check_address", http_check_address, METH_VARARGS},
    {"http_headers", http_headers, METH_VARARGS},
    {"http_scrub", http_scrub, METH_VARARGS},
    {0},
};
