// Finding the builtins that are written in C.
#include "commands/jq/builtins.h"

static Value list_builtins(NativeCall *call);

static const Native control_natives[] = {
    NATIVE_FORM("empty", 0, FORM_EMPTY),
    NATIVE_FORM("error", 0, FORM_ERROR),
    NATIVE_FORM("path", 1, FORM_PATH),
    NATIVE_FORM("getpath", 1, FORM_GET_PATH),
    NATIVE_FORM("first", 1, FORM_FIRST),
    NATIVE_FORM("_range", 3, FORM_RANGE),
    NATIVE_FORM("repeat", 1, FORM_REPEAT),
    NATIVE_FORM("input", 0, FORM_INPUT),
    NATIVE_FORM("inputs", 0, FORM_INPUTS),
    NATIVE("builtins", 0, list_builtins),
    {.name = ""},
};

static const Native *const tables[] = {control_natives,   jq_value_natives,  jq_order_natives,
                                       jq_string_natives, jq_format_natives, jq_regex_natives,
                                       jq_math_natives,   jq_date_natives,   jq_process_natives};

const Native *jq_native_find(Str name, size_t arity) {
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    for (const Native *native = tables[i]; native->name[0]; native++)
      if (native->name[0] == name.data[0] && native->arity == arity && str_is(name, native->name))
        return native;
  return NULL;
}

static Value list_builtins(NativeCall *call) {
  Jq *jq = call->jq;
  Value names = jq_array(jq->heap, 0);
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    for (const Native *native = tables[i]; native->name[0]; native++) {
      if (native->name[0] == '_') continue;
      buf_printf(jq_text_begin(jq), "%s/%d", native->name, native->arity);
      jq_array_push(jq->heap, &names, jq_text_end(jq));
    }
  }
  jq_prelude_list(jq, &names);
  work_spend(2000);
  return names;
}
