#include "commands/jq/runtime.h"

#include "commands/jq/writer.h"
#include "kernel/out.h"

enum { BRIEF_SIZE = 30 };

static void describe(Buf *out, char conversion, Value v) {
  if (conversion == 'r') jq_write_text(out, v);
  if (conversion == 't' || conversion == 'd') buf_text(out, jq_type_name(v));
  if (conversion == 'd') buf_text(out, " (");
  if (conversion == 'v' || conversion == 'd') jq_write_brief(out, v, BRIEF_SIZE);
  if (conversion == 'd') buf_byte(out, ')');
}

Value jq_fail(Jq *jq, const char *format, ...) {
  Buf message = {.heap = jq->heap};
  va_list args;
  va_start(args, format);
  for (const char *at = format; *at; at++) {
    if (*at != '%')
      buf_byte(&message, *at);
    else if (*++at == 's')
      buf_text(&message, va_arg(args, const char *));
    else
      describe(&message, *at, va_arg(args, Value));
  }
  va_end(args);
  jq_raise(jq, jq_string_repaired(jq->heap, buf_view(&message)));
  buf_free(&message);
  return JQ_NONE;
}

void jq_text_warn(Jq *jq) {
  Task *task = jq->task;
  if (jq->unbuffered) out_flush(task);
  Buf held = task->out;
  task->out = (Buf){.heap = held.heap};
  file_write(task, task_fd(task, 2), buf_view(&jq->scratch));
  buf_free(&task->out);
  task->out = held;
  work_spend(20);
}

Value jq_record(Jq *jq, Record record, const Value *values) {
  static const char *const names[][5] = {
      [RECORD_ENTRY] = {"key", "value"},
      [RECORD_MATCH] = {"offset", "length", "string", "captures"},
      [RECORD_GROUP] = {"offset", "length", "string", "name"},
      [RECORD_EMPTY_GROUP] = {"offset", "string", "length", "name"},
  };
  if (!jq->shapes[record]) {
    Value model = jq_object(jq->heap);
    for (const char *const *name = names[record]; *name; name++)
      jq_object_put(jq->heap, &model, *name, JQ_NULL);
    jq->shapes[record] = as_object(model)->keys;
  }
  return jq_object_shaped(jq->heap, jq->shapes[record], values, 1);
}

Value jq_environment(Jq *jq) {
  if (jq->environment != JQ_NONE) return jq->environment;
  jq->environment = jq_object(jq->heap);
  const Env *env = jq->task->env;
  for (size_t i = 0; i < env->count; i++) {
    Str value = str_from(env->entries[i]), name;
    if (!str_split(&value, '=', &name)) continue;
    jq_object_set(jq->heap, &jq->environment, jq_string_repaired(jq->heap, name),
                  jq_string_repaired(jq->heap, value));
  }
  return jq->environment;
}
