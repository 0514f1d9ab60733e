// The module's functions for grants, tokens and the process's ledger.
#include "native.h"

static void release_grant(PyObject *capsule) {
  amla_grant_release(PyCapsule_GetPointer(capsule, GRANT_CAPSULE));
}

static PyObject *wrap_grant(AmlaGrant *grant, const AmlaError *error) {
  return grant ? PyCapsule_New(grant, GRANT_CAPSULE, release_grant) : raise_error(error);
}

static int convert_key(PyObject *object, void *key) {
  AmlaBytes bytes;
  if (!borrow_bytes(object, &bytes)) return 0;
  if (bytes.size != AMLA_KEY_SIZE)
    PyErr_Format(PyExc_ValueError, "a key has %d bytes", AMLA_KEY_SIZE);
  *(const char **)key = bytes.data;
  return bytes.size == AMLA_KEY_SIZE;
}

static PyObject *new_grant(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject *parent_capsule, *known_capsule;
  AmlaBytes policy, id;
  void *parent, *known;
  if (!PyArg_ParseTuple(arguments, "OO&O&O", &parent_capsule, convert_bytes, &policy, convert_bytes,
                        &id, &known_capsule) ||
      !capsule_pointer(parent_capsule, GRANT_CAPSULE, &parent) ||
      !capsule_pointer(known_capsule, TOOLS_CAPSULE, &known))
    return NULL;
  if (id.data && id.size != AMLA_ID_SIZE)
    return PyErr_Format(PyExc_ValueError, "an id has %d bytes", AMLA_ID_SIZE);
  AmlaError error;
  return wrap_grant(amla_grant_new(parent, policy, (const uint8_t *)id.data, known, &error),
                    &error);
}

static int convert_tools(PyObject *capsule, void *tools) {
  return capsule_pointer(capsule, TOOLS_CAPSULE, (void **)tools);
}

static PyObject *shorthand(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaBytes json;
  void *tools;
  AmlaError error;
  if (!PyArg_ParseTuple(arguments, "O&O&", convert_tools, &tools, convert_bytes, &json))
    return NULL;
  return take_bytes(amla_shorthand(tools, json, &error), &error);
}

static PyObject *check_policy(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaBytes policy;
  void *tools;
  AmlaError error;
  if (!PyArg_ParseTuple(arguments, "O&O&", convert_bytes, &policy, convert_tools, &tools))
    return NULL;
  return take_bytes(amla_policy_check(policy, tools, &error), &error);
}

static PyObject *test_policy(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaBytes policy, log;
  void *tools;
  AmlaError error;
  if (!PyArg_ParseTuple(arguments, "O&O&O&", convert_bytes, &policy, convert_tools, &tools,
                        convert_bytes, &log))
    return NULL;
  return take_bytes(amla_policy_test(policy, tools, log, &error), &error);
}

static PyObject *check_schema(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaBytes schema, value;
  AmlaError error;
  if (!PyArg_ParseTuple(arguments, "O&O&", convert_bytes, &schema, convert_bytes, &value))
    return NULL;
  return amla_schema_check(schema, value, &error) ? Py_NewRef(Py_None) : raise_error(&error);
}

static PyObject *has_ask(PyObject *module, PyObject *capsule) {
  (void)module;
  void *grant;
  if (!capsule_pointer(capsule, GRANT_CAPSULE, &grant)) return NULL;
  return PyBool_FromLong(amla_grant_may_ask(grant));
}

static PyObject *public_key(PyObject *module, PyObject *secret_key) {
  (void)module;
  const uint8_t *secret;
  uint8_t key[AMLA_KEY_SIZE];
  if (!convert_key(secret_key, (void *)&secret)) return NULL;
  amla_public_key(secret, key);
  return PyBytes_FromStringAndSize((char *)key, sizeof key);
}

static PyObject *issue_token(PyObject *module, PyObject *arguments) {
  (void)module;
  const uint8_t *secret;
  AmlaBytes policy;
  long long expires;
  AmlaError error;
  if (!PyArg_ParseTuple(arguments, "O&O&L", convert_key, &secret, convert_bytes, &policy, &expires))
    return NULL;
  return take_bytes(amla_token_issue(secret, policy, expires, &error), &error);
}

static PyObject *attenuate_token(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaBytes token, policy;
  long long expires;
  AmlaError error;
  if (!PyArg_ParseTuple(arguments, "O&O&L", convert_bytes, &token, convert_bytes, &policy,
                        &expires))
    return NULL;
  return take_bytes(amla_token_attenuate(token, policy, expires, &error), &error);
}

static PyObject *describe_token(PyObject *module, PyObject *data) {
  (void)module;
  AmlaBytes token;
  AmlaError error;
  return borrow_bytes(data, &token) ? take_bytes(amla_token_describe(token, &error), &error) : NULL;
}

static PyObject *verify_token(PyObject *module, PyObject *arguments) {
  (void)module;
  AmlaBytes token, trusted;
  AmlaError error;
  if (!PyArg_ParseTuple(arguments, "O&O&", convert_bytes, &token, convert_bytes, &trusted))
    return NULL;
  return wrap_grant(amla_token_verify(token, trusted, &error), &error);
}

static PyObject *set_count(PyObject *module, PyObject *arguments) {
  (void)module;
  const char *key;
  unsigned long long count;
  if (!PyArg_ParseTuple(arguments, "sK", &key, &count)) return NULL;
  const AmlaLedger *ledger = amla_process_ledger();
  ledger->begin(ledger->context);
  ledger->set(ledger->context, key, count);
  ledger->end(ledger->context, true);
  Py_RETURN_NONE;
}

PyMethodDef authority_functions[] = {
    {"new_grant", new_grant, METH_VARARGS},
    {"has_ask", has_ask, METH_O},
    {"public_key", public_key, METH_O},
    {"issue_token", issue_token, METH_VARARGS},
    {"attenuate_token", attenuate_token, METH_VARARGS},
    {"describe_token", describe_token, METH_O},
    {"verify_token", verify_token, METH_VARARGS},
    {"set_count", set_count, METH_VARARGS},
    {"shorthand", shorthand, METH_VARARGS},
    {"check_policy", check_policy, METH_VARARGS},
    {"test_policy", test_policy, METH_VARARGS},
    {"check_schema", check_schema, METH_VARARGS},
    {0},
};
