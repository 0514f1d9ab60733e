// The event loop. Promises and tool calls need only this file; timers, ticks and children are in
// library/internal/loop.js, which is consulted once a run has used it.
#include "js/realm.h"

#include "kernel/out.h"
#include "kernel/run.h"

#include <math.h>

enum { STATUS_UNSETTLED = 13 };

static void report_uncaught(JsRun *run, JSValue error, JSValueConst promise) {
  JSContext *ctx = run->realm->ctx;
  JSValue args[] = {error, promise};
  JSValue result = JS_UNDEFINED;
  if (!run->stopped) result = js_library_call(ctx, "internal/uncaught", "report", 2, args);
  if (JS_IsException(result) && !run->stopped) {
    // The script has broken what the library prints with.
    JSValue stack = JS_GetPropertyStr(ctx, error, "stack");
    const char *text = JS_IsString(stack) ? JS_ToCString(ctx, stack) : NULL;
    err_printf(run->task, "Uncaught %s\n", text ? text : "exception, which cannot be printed");
    JS_FreeCString(ctx, text);
    JS_FreeValue(ctx, stack);
    run->task->status = 1;
    run->stopped = true;
  }
  JS_FreeValues(ctx, result, error);
}

// Takes over `result`.
static void check_result(JsRun *run, JSValue result) {
  JSContext *ctx = run->realm->ctx;
  if (JS_IsException(result))
    report_uncaught(run, JS_GetException(ctx), JS_UNDEFINED);
  else
    JS_FreeValue(ctx, result);
}

static void call_loop(JsRun *run, const char *function) {
  check_result(run, js_library_call(run->realm->ctx, "internal/loop", function, 0, NULL));
}

// Takes over `value`.
static void print_result(JsRun *run, JSValue value) {
  JSContext *ctx = run->realm->ctx;
  if (run->is_main && !JS_IsUndefined(value)) {
    check_result(run, js_library_call(ctx, "internal/script", "printResult", 1, &value));
  }
  JS_FreeValue(ctx, value);
}

// True if the script's promise has just settled.
static bool settle_main(JsRun *run) {
  JSContext *ctx = run->realm->ctx;
  JSPromiseStateEnum state = JS_PromiseState(ctx, run->main);
  if (state != JS_PROMISE_FULFILLED && state != JS_PROMISE_REJECTED) return false;
  JSValue value = JS_PromiseResult(ctx, run->main);
  JS_FreeValue(ctx, run->main);
  run->main = JS_UNDEFINED;
  if (state == JS_PROMISE_REJECTED) {
    report_uncaught(run, value, JS_UNDEFINED);
    return true;
  }
  print_result(run, value);
  return true;
}

static bool report_rejections(JsRun *run) {
  JSContext *ctx = run->realm->ctx;
  size_t count = run->rejections.count;
  if (count == 0) return false;
  for (size_t i = 0; i < count; i++) {
    JSValue promise = run->rejections.items[i];
    if (!engine_promise_is_handled(promise)) {
      report_uncaught(run, JS_PromiseResult(ctx, promise), promise);
    }
    JS_FreeValue(ctx, promise);
  }
  // A listener may have rejected more.
  run->rejections.count -= count;
  memmove(run->rejections.items, run->rejections.items + count,
          run->rejections.count * sizeof(JSValue));
  return true;
}

// Does one piece of the work that is due at once, in Node's order.
static bool run_urgent(JsRun *run) {
  JSContext *ctx = run->realm->ctx, *unused;
  if (run->has_ticks && !run->in_microtasks) {
    call_loop(run, "runTicks");
    return true;
  }
  int outcome = JS_ExecutePendingJob(JS_GetRuntime(ctx), &unused);
  run->in_microtasks = outcome != 0;
  if (outcome < 0) check_result(run, JS_EXCEPTION);
  return outcome != 0 || run->has_ticks || settle_main(run) || report_rejections(run) ||
         tools_deliver(run);
}

typedef enum { TURN_RAN, TURN_WAITS, TURN_IDLE } Turn;

// Runs one timer or other callback.
static Turn take_turn(JsRun *run) {
  if (!run->uses_loop) return run->calls ? TURN_WAITS : TURN_IDLE;
  JSContext *ctx = run->realm->ctx;
  JSValue has_calls = JS_NewBool(ctx, run->calls != NULL);
  JSValue result = js_library_call(ctx, "internal/loop", "turn", 1, &has_calls);
  double wake_at = 0;
  if (JS_IsNumber(result))
    JS_ToFloat64(ctx, &wake_at, result);
  else
    check_result(run, result);
  if (wake_at <= 0) return wake_at == 0 ? TURN_RAN : TURN_IDLE;
  task_set_alarm(run->task, isfinite(wake_at) ? (Time)wake_at : 0);
  return TURN_WAITS;
}

// A promise stands for its result. One that was rejected has been reported.
static void show_last_value(JsRun *run) {
  JSContext *ctx = run->realm->ctx;
  out_flush(run->task);
  if (run_has_printed()) return;
  JSValue value = JS_DupValue(ctx, run->last_value);
  if (JS_IsPromise(value)) {
    bool is_fulfilled = JS_PromiseState(ctx, value) == JS_PROMISE_FULFILLED;
    JS_FreeValue(ctx, value);
    value = is_fulfilled ? JS_PromiseResult(ctx, run->last_value) : JS_UNDEFINED;
  }
  print_result(run, value);
}

static void finish(JsRun *run) {
  if (!JS_IsUndefined(run->main)) {
    err_printf(run->task, "Error: the script awaits a promise that can never settle: no timer, "
                          "tool call or process is left to resolve it\n");
    if (run->task->status == 0) run->task->status = STATUS_UNSETTLED;
  }
  if (run->uses_loop) call_loop(run, "emitExit");
  if (run->shows_value && !run->stopped) show_last_value(run);
}

static Step run_until_blocked(JsRun *run) {
  while (!run->stopped) {
    if (work_should_yield(20)) return STEP_MORE;
    if (run_urgent(run)) continue;
    Turn turn = take_turn(run);
    if (turn == TURN_WAITS) return STEP_WAIT;
    if (turn == TURN_IDLE) {
      finish(run);
      break;
    }
  }
  if (run->has_made_error && settings.tools.len > 0) tools_explain_hidden(run);
  return STEP_DONE;
}

static void start_script(JsRun *run, JSValue (*start)(JsRun *run)) {
  Realm *realm = run->realm;
  JSContext *ctx = realm->ctx;
  realm->run = run;
  if (realm->needs_reset) call_loop(run, "reset");
  realm->needs_reset = run->stopped;
  tools_update(ctx);
  JSValue promise = start(run);
  if (!JS_IsPromise(promise)) {
    check_result(run, promise);
    return;
  }
  JS_PromiseMarkAsHandled(ctx, promise);
  run->main = promise;
  // A module's body runs as a microtask, ahead of the ticks. A CommonJS script's does not.
  run->in_microtasks = run->is_main;
  if (!run->is_main) settle_main(run);
}

void loop_begin(JsRun *run, Realm *realm, Task *task) {
  run->realm = realm;
  run->task = task;
  run->main = run->last_value = JS_UNDEFINED;
}

Step loop_step(JsRun *run, JSValue (*start)(JsRun *run)) {
  realm_enter(run->realm);
  if (!run->realm->run) start_script(run, start);
  Step step = run_until_blocked(run);
  realm_leave();
  return step;
}

void loop_end(JsRun *run) {
  Realm *realm = run->realm;
  if (!realm || realm->run != run) return;
  for (size_t i = 0; i < run->files.count; i++) file_release(run->files.items[i]);
  if (!run->is_main) return;

  JSContext *ctx = realm->ctx;
  realm->run = NULL;
  realm->first_fd += (int)run->files.count;
  realm->needs_reset |= run->uses_loop;
  tools_abandon(run);
  for (size_t i = 0; i < run->rejections.count; i++) JS_FreeValue(ctx, run->rejections.items[i]);
  JS_FreeValues(ctx, run->main, run->last_value);
  engine_resume(ctx);
  engine_undo_declarations(ctx);
}

JS_FUNCTION(activate) {
  js_run(ctx)->uses_loop = true;
  return JS_UNDEFINED;
}

JS_FUNCTION(set_has_ticks) {
  js_run(ctx)->uses_loop = true;
  js_run(ctx)->has_ticks = JS_ToBool(ctx, argv[0]);
  return JS_UNDEFINED;
}

JS_FUNCTION(now) { return JS_NewInt64(ctx, clock_now()); }

JS_FUNCTION(started_at) {
  JsRun *run = js_run(ctx);
  if (run->started_at == 0) run->started_at = clock_now();
  return JS_NewInt64(ctx, run->started_at);
}

JS_FUNCTION(exit_now) {
  js_run(ctx)->stopped = true;
  return engine_interrupt(ctx);
}

JS_FUNCTION(set_status) {
  int status;
  if (JS_ToInt32(ctx, &status, argv[0])) return JS_EXCEPTION;
  js_task(ctx)->status = status & 255;
  return JS_UNDEFINED;
}

JS_FUNCTION(get_status) { return JS_NewInt32(ctx, js_task(ctx)->status); }

JS_FUNCTION(note_denial) {
  if (js_run(ctx)->is_main) run_note_denial();
  return JS_UNDEFINED;
}

// Gives the size of the stack.
JS_FUNCTION(note_overflow) {
  if (js_run(ctx)->is_main) run_note_limit(AMLA_LIMIT_RECURSION);
  return JS_NewUint32(ctx, settings.js_stack);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("activate", 0, activate),
    JS_CFUNC_DEF("setHasTicks", 1, set_has_ticks),
    JS_CFUNC_DEF("now", 0, now),
    JS_CFUNC_DEF("startedAt", 0, started_at),
    JS_CFUNC_DEF("exit", 0, exit_now),
    JS_CFUNC_DEF("setStatus", 1, set_status),
    JS_CFUNC_DEF("status", 0, get_status),
    JS_CFUNC_DEF("noteDenial", 0, note_denial),
    JS_CFUNC_DEF("noteOverflow", 0, note_overflow),
};
JS_NATIVES(loop, functions);
