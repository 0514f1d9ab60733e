// The builtins that are written in C. The others are in prelude.c.
#pragma once

#include "commands/jq/runtime.h"

// The input and the arguments are lent, though a builtin may move the input into its result.
typedef struct {
  Jq *jq;
  const struct Native *native;
  Value input;
  Value args[3];
} NativeCall;

// Those that steer the machine have instructions of their own.
typedef enum {
  FORM_FUNCTION,
  FORM_EMPTY,
  FORM_ERROR,
  FORM_PATH,
  FORM_GET_PATH,
  FORM_FIRST,
  FORM_RANGE,
  FORM_REPEAT,
  FORM_INPUT,
  FORM_INPUTS
} Form;

// If `run` sets the error, its result is dropped. Names that start with `_` are not listed.
typedef struct Native {
  char name[21];
  uint8_t arity, form;
  uint8_t variant; // tells apart the builtins that share a function
  Value (*run)(NativeCall *call);
} Native;

#define NATIVE(name, arity, run) {name, arity, FORM_FUNCTION, 0, run}
#define NATIVE_VARIANT(name, arity, run, variant) {name, arity, FORM_FUNCTION, variant, run}
#define NATIVE_FORM(name, arity, form) {name, arity, form, 0, NULL}

// Each table ends with an empty name.
extern const Native jq_value_natives[], jq_order_natives[], jq_string_natives[];
extern const Native jq_format_natives[], jq_regex_natives[], jq_math_natives[];
extern const Native jq_date_natives[], jq_process_natives[];

// These give NULL if there is no such builtin.
const Native *jq_native_find(Str name, size_t arity);
const char *jq_prelude_find(Str name, size_t arity);
// Adds "name/arity" for each.
void jq_prelude_list(Jq *jq, Value *names);

// False, with jq's error, unless `.[]` would work.
static inline bool check_iterable(Jq *jq, Value v) {
  if (!is_container(v)) jq_fail(jq, "Cannot iterate over %d", v);
  return is_container(v);
}
