// node: runs JavaScript in a realm of its own.
#include "js/realm.h"

#include "kernel/command.h"

#define NODE_VERSION "v24.0.0"

typedef struct {
  JsRun run;
  const char *code, *input_type;
  Words preloads;
  bool print, check, version;
  bool reads_script;
} State;

static const Option options[] = {
    OPT_TEXT('e', "eval", "SCRIPT", code, "run SCRIPT"),
    OPT_FLAG('p', "print", print, "run the first operand, or -e's SCRIPT, and print its value"),
    OPT_FLAG('c', "check", check, "check FILE's syntax without running it"),
    OPT_LIST('r', "require", "MODULE", preloads, "require MODULE first"),
    OPT_TEXT(0, "input-type", "TYPE", input_type, "module or commonjs, for a script not in a file"),
    OPT_FLAG('v', "version", version, "print the version of Node that this follows"),
    OPT_NO_EFFECT(0, "no-warnings", NULL, "there are no warnings"),
    OPT_NO_EFFECT(0, "no-deprecation", NULL, NULL),
    OPT_NO_EFFECT(0, "experimental-strip-types", NULL, "TypeScript always works"),
    OPT_NO_EFFECT(0, "experimental-transform-types", NULL, NULL),
    OPT_NO_EFFECT(0, "enable-source-maps", NULL, NULL),
    OPT_NO_EFFECT(0, "max-old-space-size", "MB", "the sandbox's memory limit applies"),
    {0},
};

static Flow start(Task *task) {
  State *state = task->state;
  if (state->version) {
    out_text(task, NODE_VERSION "\n");
    return FLOW_EXIT;
  }
  const char *type = state->input_type;
  if (type && !str_starts(str_from(type), STR("module")) &&
      !str_starts(str_from(type), STR("commonjs"))) {
    return command_usage_error(task, "--input-type must be \"module\" or \"commonjs\"");
  }
  int first = 0;
  if (state->print && !state->code && task->argc > 0) state->code = task->argv[first++];
  state->reads_script = !state->code && (task->argc == 0 || strcmp(task->argv[0], "-") == 0);
  if (state->check && (state->code || state->reads_script)) {
    return command_usage_error(task, "--check needs a file");
  }
  for (int i = first; i < task->argc; i++) {
    vec_push(&task->heap, &state->run.arguments, task->argv[i]);
  }
  strcpy(state->run.name, state->reads_script ? "[stdin]" : "[eval]");
  state->run.script = str_from(state->code ? state->code : "");
  return FLOW_ON;
}

static JSValue call_with_text(JSContext *ctx, const char *function, const char *text) {
  JSValue argument = js_new_text(ctx, str_from(text));
  JSValue result = js_library_call(ctx, "internal/modules", function, 1, &argument);
  JS_FreeValue(ctx, argument);
  return result;
}

static JSValue start_program(JsRun *run) {
  State *state = run->task->state;
  JSContext *ctx = run->realm->ctx;
  for (size_t i = 0; i < state->preloads.count; i++) {
    JSValue exports = call_with_text(ctx, "require", state->preloads.items[i]);
    if (JS_IsException(exports)) return exports;
    JS_FreeValue(ctx, exports);
  }
  if (!state->code && !state->reads_script) {
    run->has_file = true;
    return call_with_text(ctx, state->check ? "checkFile" : "runFile", run->arguments.items[0]);
  }
  bool is_module = state->input_type && state->input_type[0] == 'm';
  JSValue promise = script_evaluate(run, is_module ? JS_EVAL_FLAG_STRICT : 0);
  if (!state->print || JS_IsException(promise)) return promise;
  JSValue printed = js_library_call(ctx, "internal/script", "printCompletion", 1, &promise);
  JS_FreeValue(ctx, promise);
  return printed;
}

static Step step(Task *task) {
  State *state = task->state;
  if (!state->run.realm) {
    // A script can read its input without pausing, so all of it must be there first. It stays
    // unread, for whoever comes next.
    File *input = task_fd(task, 0);
    Stat stat;
    file_stat(input, &stat);
    Str data = STR("");
    bool must_peek = stat.type == NODE_PIPE || state->reads_script;
    if (must_peek && file_peek_all(task, input, &data) == IO_WAIT) return STEP_WAIT;
    if (state->reads_script) {
      state->run.script = (Str){str_copy(&task->heap, data), data.len};
      file_consume(input, data.len);
    }
    loop_begin(&state->run, realm_create(&task->heap), task);
  }
  return loop_step(&state->run, start_program);
}

static void destroy(Task *task) { loop_end(&((State *)task->state)->run); }

const Command cmd_node = {
    .name = "node",
    .usage = "[OPTION]... [FILE | -e SCRIPT | -] [ARGUMENT]...",
    .summary = "run JavaScript or TypeScript, with globals of its own",
    .options = options,
    .state_size = sizeof(State),
    .flags = COMMAND_IN_ORDER,
    .usage_status = 9,
    .start = start,
    .step = step,
    .destroy = destroy,
};
