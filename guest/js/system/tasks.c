// The run's own task, and its children.
#include "js/system/system.h"

#include "kernel/exec.h"
#include "kernel/out.h"
#include "lib/base/signals.h"

JS_FUNCTION(own_pid) { return JS_NewInt32(ctx, js_task(ctx)->pid); }

JS_FUNCTION(own_arguments) {
  return system_new_words(ctx, js_run(ctx)->arguments.items, js_run(ctx)->arguments.count);
}

// "script", "file" for `node FILE`, or "eval".
JS_FUNCTION(own_kind) {
  const JsRun *run = js_run(ctx);
  return JS_NewString(ctx, run->is_main ? "script" : run->has_file ? "file" : "eval");
}

JS_FUNCTION(own_environment) {
  const Env *env = js_task(ctx)->env;
  return system_new_words(ctx, env->entries, env->count);
}

JS_FUNCTION(own_folder) {
  Buf path = {.heap = &js_task(ctx)->heap};
  Err err = place_path(&js_task(ctx)->place, &path);
  JSValue text = err ? system_fail(ctx, err, "uv_cwd", 0, NULL) : js_new_text(ctx, buf_view(&path));
  buf_free(&path);
  return text;
}

// Gives the old mask, and sets a new one if it is given.
JS_FUNCTION(own_umask) {
  Place *place = &js_task(ctx)->place;
  uint32_t before = place->umask, mask = before;
  if (!JS_IsUndefined(argv[0]) && JS_ToUint32(ctx, &mask, argv[0])) return JS_EXCEPTION;
  place->umask = mask & 0777;
  return JS_NewUint32(ctx, before);
}

JS_FUNCTION(memory_in_use) { return JS_NewInt64(ctx, (int64_t)engine_memory_in_use(ctx)); }

static bool read_words(JSContext *ctx, JSValueConst array, Heap *heap, Words *words) {
  int64_t count;
  if (JS_GetLength(ctx, array, &count)) return false;
  for (int64_t i = 0; i < count; i++) {
    JSValue item = JS_GetPropertyInt64(ctx, array, i);
    Str text;
    bool ok = system_text(ctx, item, &text);
    JS_FreeValue(ctx, item);
    if (!ok) return false;
    vec_push(heap, words, str_copy(heap, text));
    js_text_free(ctx, text);
  }
  return true;
}

typedef struct {
  Words words; // the folder, the program, and its arguments
  Words entries;
  bool has_entries;
  File *files[3];
  int64_t deadline;
} Launch;

// The child takes its place and environment from its parent, as does the search for its program.
static Err launch(Task *task, const Launch *how, Task **child) {
  Place place = place_copy(&task->place);
  Env *env = env_retain(task->env);
  if (how->has_entries) task_set_env(task, env_create(how->entries.items, how->entries.count));
  char **argv = how->words.items + 1;
  Err err = how->words.items[0][0] ? place_change(&task->place, how->words.items[0]) : ERR_NONE;
  if (!err) err = exec_spawn(task, argv[0], (int)how->words.count - 1, argv, child);
  place_release(&task->place);
  task->place = place;
  task_set_env(task, env);
  if (err) return err;
  for (int fd = 0; fd < 3; fd++) task_set_fd(*child, fd, how->files[fd]);
  if (how->deadline > 0 && (!task->deadline || how->deadline < task->deadline)) {
    (*child)->deadline = how->deadline;
  }
  return ERR_NONE;
}

// ([folder or "", program, ...arguments], ["K=V"...] or undefined, deadline, fd, fd, fd): a pid.
JS_FUNCTION(spawn_child) {
  JsRun *run = js_run(ctx);
  Heap scratch = {0};
  Launch how = {.has_entries = !JS_IsUndefined(argv[1])};
  JSValue result = JS_EXCEPTION;
  if (read_words(ctx, argv[0], &scratch, &how.words) &&
      (!how.has_entries || read_words(ctx, argv[1], &scratch, &how.entries)) &&
      JS_ToInt64(ctx, &how.deadline, argv[2]) == 0) {
    for (int fd = 0; fd < 3; fd++) how.files[fd] = system_file(ctx, argv[3 + fd]);
    Task *child;
    Err err = how.words.count < 2 ? ERR_INVAL : launch(run->task, &how, &child);
    if (!err) vec_push(&run->task->heap, &run->children, child);
    result = err ? system_fail(ctx, err, "spawn", 0, NULL) : JS_NewInt32(ctx, child->pid);
  }
  heap_destroy(&scratch);
  return result;
}

static Task **find_child(JSContext *ctx, JSValueConst pid) {
  JsRun *run = js_run(ctx);
  for (size_t i = run->children.count; i-- > 0 && JS_VALUE_GET_TAG(pid) == JS_TAG_INT;) {
    if (run->children.items[i]->pid == JS_VALUE_GET_INT(pid)) return &run->children.items[i];
  }
  return NULL;
}

// The child's status, or minus the signal that ended it; undefined while it runs.
JS_FUNCTION(reap_child) {
  Task **child = find_child(ctx, argv[0]);
  if (!child) return system_fail(ctx, ERR_SRCH, "wait", 0, NULL);
  int status, signal = (*child)->killed_by;
  if (!task_reap(*child, &status)) return JS_UNDEFINED;
  *child = vec_pop(&js_run(ctx)->children);
  return JS_NewInt32(ctx, signal ? -signal : status);
}

// (pid, signal): signals the task and all that it started. False if there is none.
JS_FUNCTION(send_signal) {
  int pid, signal;
  if (JS_ToInt32(ctx, &pid, argv[0]) || JS_ToInt32(ctx, &signal, argv[1])) return JS_EXCEPTION;
  Task *task = task_find(pid);
  out_flush(js_task(ctx));
  if (task) task_signal_tree(task, signal);
  return js_interrupted(ctx, 1) ? JS_EXCEPTION : JS_NewBool(ctx, task != NULL);
}

// -1 if there is no such signal.
JS_FUNCTION(number_of_signal) {
  Str name;
  if (!js_text(ctx, argv[0], &name)) return JS_EXCEPTION;
  int signal = signal_parse(name);
  js_text_free(ctx, name);
  return JS_NewInt32(ctx, signal);
}

JS_FUNCTION(name_of_signal) {
  int signal;
  if (JS_ToInt32(ctx, &signal, argv[0])) return JS_EXCEPTION;
  const char *name = signal > 0 ? signal_name(signal) : NULL;
  return JS_NewString(ctx, name ? name : "");
}

static bool awaits_host(const Task *top) {
  for (const Task *at = top;; at = at->next_sibling) {
    for (; at->first_child && !at->calls; at = at->first_child) continue;
    if (at->calls) return true;
    while (at != top && !at->next_sibling) at = at->parent;
    if (at == top) return false;
  }
}

// (pid, patient): steps the other tasks, for a synchronous wait on a child. False if that cannot
// help, because the child needs the host. If `patient`, a sleep is waited out here.
JS_FUNCTION(advance) {
  JsRun *run = js_run(ctx);
  // The loop sets this task's alarm again before it waits.
  task_set_alarm(run->task, 0);
  bool moved = task_step_others(run->task);
  if (js_interrupted(ctx, moved ? 1 : 100)) return JS_EXCEPTION;
  if (moved || !JS_ToBool(ctx, argv[1])) return JS_NewBool(ctx, moved);
  Task **child = find_child(ctx, argv[0]);
  return JS_NewBool(ctx, task_next_alarm() != 0 && !(child && awaits_host(*child)));
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("pid", 0, own_pid),
    JS_CFUNC_DEF("operands", 0, own_arguments),
    JS_CFUNC_DEF("kind", 0, own_kind),
    JS_CFUNC_DEF("environment", 0, own_environment),
    JS_CFUNC_DEF("cwd", 0, own_folder),
    JS_CFUNC_DEF("umask", 1, own_umask),
    JS_CFUNC_DEF("memoryInUse", 0, memory_in_use),
    JS_CFUNC_DEF("spawn", 6, spawn_child),
    JS_CFUNC_DEF("reap", 1, reap_child),
    JS_CFUNC_DEF("signal", 2, send_signal),
    JS_CFUNC_DEF("signalNumber", 1, number_of_signal),
    JS_CFUNC_DEF("signalName", 1, name_of_signal),
    JS_CFUNC_DEF("advance", 2, advance),
};
JS_NATIVES(tasks, functions);
