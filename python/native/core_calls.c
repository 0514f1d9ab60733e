// Core's events, and the answers to them. Plain functions are called from here, since the way
// through Python would cost more than most tools do.
#include "core.h"

enum { LONG_TEXT = 64 << 10 };

// `bytes` lies in `json` or in `held`.
typedef struct {
  AmlaOutcome outcome;
  AmlaBytes bytes;
  Text json;
  PyObject *held;
} Answer;

// Takes over `payload`, which is NULL after an exception.
static PyObject *new_event(int kind, const AmlaEvent *event, const char *method,
                           PyObject *payload) {
  return Py_BuildValue("iIisNy#N", kind, (unsigned)event->id, event->tool, method, payload,
                       *method ? event->key : NULL, (Py_ssize_t)AMLA_ID_SIZE,
                       event->reasons.data ? decode_json(event->reasons) : Py_NewRef(Py_None));
}

PyObject *core_describe_event(const AmlaEvent *event) {
  return event->method ? new_event(event->kind, event, event->method, decode_json(event->params))
                       : new_event(event->kind, event, "", PyFloat_FromDouble(event->wait));
}

static bool is_long_text(PyObject *value, AmlaBytes *bytes) {
  if (!PyUnicode_CheckExact(value) || PyUnicode_GetLength(value) < LONG_TEXT) return false;
  if (borrow_bytes(value, bytes)) return true;
  PyErr_Clear(); // a lone surrogate, which writing JSON replaces
  return false;
}

static bool encode_answer(const Core *core, PyObject *value, Answer *answer) {
  if (PyBytes_Check(value)) {
    answer->outcome = AMLA_OUTCOME_BYTES;
    answer->held = Py_NewRef(value);
    borrow_bytes(value, &answer->bytes);
  } else if (is_long_text(value, &answer->bytes)) {
    answer->outcome = AMLA_OUTCOME_TEXT;
    answer->held = Py_NewRef(value);
  } else {
    if (!encode_json(&answer->json, value, core->fallback, core->memory)) return false;
    answer->outcome = AMLA_OUTCOME_JSON;
    answer->bytes = text_view(&answer->json);
  }
  return answer->bytes.size < core->memory || PyErr_NoMemory();
}

static void answer_free(Answer *answer) {
  text_free(&answer->json);
  Py_XDECREF(answer->held);
}

// NULL, with the exception left raised, for one such as KeyboardInterrupt.
static PyObject *catch_exception(void) {
  if (!PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
  PyObject *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  PyErr_NormalizeException(&type, &error, &traceback);
  if (traceback) PyException_SetTraceback(error, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return error;
}

static bool is_plain(PyObject *value) {
  return PyDict_CheckExact(value) || PyList_CheckExact(value) || PyUnicode_CheckExact(value) ||
         PyLong_CheckExact(value) || PyFloat_CheckExact(value) || PyBool_Check(value) ||
         PyBytes_CheckExact(value) || value == Py_None;
}

// Computes until the next event, and gives that with its params. The sandbox stays taken.
static AmlaEvent compute(Core *core, PyObject **params) {
  for (;;) {
    AmlaEvent event = amla_next(core->sandbox);
    core_return(core);
    *params = event.method ? decode_json(event.params) : NULL;
    if (*params || !event.method) return event;
    // Python refuses an integer of thousands of digits. Either way, the fault is the script's.
    bool is_number = PyErr_ExceptionMatches(PyExc_ValueError);
    if (!is_number && !PyErr_ExceptionMatches(PyExc_MemoryError)) return event;
    PyErr_Clear();
    core->thread = PyEval_SaveThread();
    if (event.kind == AMLA_APPROVE || event.kind == AMLA_ASK)
      amla_decide(core->sandbox, event.id, false);
    amla_answer(core->sandbox, event.id, AMLA_OUTCOME_BAD_ARGUMENTS,
                is_number ? BYTES("a number has too many digits")
                          : BYTES("there is no memory for its arguments"));
  }
}

static PyObject *function_for(const AmlaEvent *event, PyObject *functions) {
  bool is_known = event->kind == AMLA_CALL && event->tool >= 0 && event->tool < Py_SIZE(functions);
  PyObject *function = is_known ? PyTuple_GetItem(functions, event->tool) : Py_None;
  return function == Py_None ? NULL : function;
}

// Takes the sandbox and answers the call, if the function gives a plain value. Otherwise false, and
// `told` is the event for Python, or NULL after an exception.
static bool call(Core *core, const AmlaEvent *event, PyObject *function, PyObject *params,
                 Answer *answer, PyObject **told) {
  PyObject *nothing = PyTuple_New(0);
  PyObject *value = PyObject_Call(function, nothing, params);
  Py_DECREF(nothing);
  Py_DECREF(params);
  if (!value || !is_plain(value)) {
    *told = new_event(EVENT_OUTCOME, event, "", value ? value : catch_exception());
    return false;
  }
  bool is_written = encode_answer(core, value, answer);
  *told = is_written ? NULL : new_event(EVENT_UNWRITABLE, event, "", catch_exception());
  Py_DECREF(value);
  if (!is_written || !core_enter(core)) return false;
  amla_answer(core->sandbox, event->id, answer->outcome, answer->bytes);
  text_clear(&answer->json);
  return true;
}

PyObject *core_next(Core *core, PyObject *functions) {
  if (!PyTuple_Check(functions)) return PyErr_Format(PyExc_TypeError, "next takes a tuple");
  Answer answer = {0};
  PyObject *told = NULL, *params;
  for (bool entered = core_enter(core); entered;) {
    AmlaEvent event = compute(core, &params);
    Py_CLEAR(answer.held);
    PyObject *function = params ? function_for(&event, functions) : NULL;
    if (params && event.kind == AMLA_CONVERT) params = Py_BuildValue("Nd", params, event.wait);
    if (!function) {
      told = core_leave(core, event.method ? new_event(event.kind, &event, event.method, params)
                                           : core_describe_event(&event));
      break;
    }
    // The tool may use the sandbox's files.
    entered = core_leave(core, params) && call(core, &event, function, params, &answer, &told);
  }
  answer_free(&answer);
  return told;
}

static PyObject *send_answer(Core *core, PyObject *id, const Answer *answer) {
  uint32_t number = (uint32_t)PyLong_AsUnsignedLongMask(id);
  if (PyErr_Occurred() || !core_enter(core)) return NULL;
  bool taken = amla_answer(core->sandbox, number, answer->outcome, answer->bytes);
  core_return(core);
  return core_leave(core, PyBool_FromLong(taken));
}

PyObject *core_answer(Core *core, PyObject *const *arguments, Py_ssize_t count) {
  if (count != 2) return PyErr_Format(PyExc_TypeError, "answer takes an id and a value");
  Answer answer = {0};
  PyObject *taken =
      encode_answer(core, arguments[1], &answer) ? send_answer(core, arguments[0], &answer) : NULL;
  answer_free(&answer);
  return taken;
}

PyObject *core_refuse(Core *core, PyObject *arguments) {
  PyObject *id;
  int outcome;
  AmlaBytes message;
  if (!PyArg_ParseTuple(arguments, "OiO&", &id, &outcome, convert_bytes, &message)) return NULL;
  return send_answer(core, id, &(Answer){outcome, message});
}

PyObject *core_fail(Core *core, PyObject *arguments) {
  unsigned id;
  int failure;
  AmlaBytes detail = {0};
  if (!PyArg_ParseTuple(arguments, "Ii|O&", &id, &failure, convert_bytes, &detail) ||
      !core_enter(core))
    return NULL;
  bool taken = amla_fail(core->sandbox, id, failure, detail);
  core_return(core);
  return core_leave(core, PyBool_FromLong(taken));
}

PyObject *core_set_tool_time(Core *core, PyObject *number) {
  double seconds = PyFloat_AsDouble(number);
  if (PyErr_Occurred() || !core_enter(core)) return NULL;
  amla_set_tool_time(core->sandbox, seconds);
  core_return(core);
  return core_leave(core, Py_NewRef(Py_None));
}

PyObject *core_convert(Core *core, PyObject *arguments) {
  unsigned id;
  AmlaBytes params;
  if (!PyArg_ParseTuple(arguments, "IO&", &id, convert_bytes, &params) || !core_enter(core))
    return NULL;
  bool taken = amla_convert(core->sandbox, id, params);
  core_return(core);
  return core_leave(core, PyBool_FromLong(taken));
}

PyObject *core_decide(Core *core, PyObject *arguments) {
  unsigned id;
  int allow, answers_rules;
  AmlaVerdict verdict;
  if (!PyArg_ParseTuple(arguments, "IpO&O&p", &id, &allow, convert_bytes, &verdict.by,
                        convert_bytes, &verdict.reason, &answers_rules) ||
      !core_enter(core))
    return NULL;
  verdict.allow = allow;
  verdict.answers_rules = answers_rules;
  AmlaError error;
  bool taken = amla_decide_as(core->sandbox, id, &verdict, &error);
  core_return(core);
  if (!taken && error.kind != AMLA_ERROR_INVALID) return core_leave(core, raise_error(&error));
  return core_leave(core, PyBool_FromLong(taken));
}
