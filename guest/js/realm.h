// Realms, and the runs in them, as the files of js/ share them.
#pragma once

#include "js/engine/engine.h"
#include "js/library.h"
#include "js/source/source.h"
#include "kernel/file.h"

typedef struct JsRun JsRun;

typedef struct {
  JSContext *ctx;
  JsRun *run;             // NULL between runs
  JSValue modules;        // the library's, by name
  uint32_t tools_version; // of the settings that the tool functions were made from
  uint32_t run_count;
  int first_fd;             // no later run uses a number again, so a stale handle fails
  bool has_variables;       // or may have
  bool has_inspect_options; // a script may have changed inspect.defaultOptions
  bool needs_reset;         // the last run left something in internal/loop
} Realm;

// The state of a task that runs JavaScript.
struct JsRun {
  Realm *realm;
  Task *task;
  bool is_main;     // the sandbox's own script, not `node`
  bool has_file;    // `node FILE`
  bool shows_value; // see AMLA_START_SHOW_VALUE
  Str script;       // a NUL follows it
  char name[24];    // of the script, in stack traces
  Words arguments;
  Time started_at; // 0 until it is asked for

  JSValue main;            // the script's promise, until it settles
  JSValue last_value;      // of its last expression, if that is to be shown
  VEC(JSValue) rejections; // promises that had no handler when they were rejected
  struct ToolCall *calls;  // not yet answered
  VEC(File *) files;       // by descriptor, from `realm->first_fd`
  size_t first_free_file;
  VEC(Task *) children;
  int indent; // of console.group
  Zone *zone; // NULL until local time is used

  bool uses_loop; // internal/loop has been given work
  bool has_made_error;
  bool has_ticks, in_microtasks;
  bool stopped; // by process.exit or the kernel: no more JavaScript runs
};

static inline Realm *js_realm(JSContext *ctx) { return JS_GetContextOpaque(ctx); }
static inline JsRun *js_run(JSContext *ctx) { return js_realm(ctx)->run; }

// realm.c. Everything in the realm is allocated from `heap`.
Realm *realm_create(Heap *heap);
// Around all use of a realm: sets its stack limit. Realms can nest, and then share the stack.
void realm_enter(Realm *realm);
void realm_leave(void);
// Lets other tasks run, for as long as the run's output is held back. True if it must stop.
bool realm_share_time(JsRun *run);

// library.c
void library_compile(JSContext *ctx);
void library_install(JSContext *ctx);
void library_preload(JSContext *ctx);

// console.c
void console_install(JSContext *ctx);
// Writes to one of the run's descriptors, and waits as far as it can for a full pipe.
Err js_write(JsRun *run, int fd, Str data);

// short_values.c. False, having appended some text, if the value is not short and plain.
bool console_append_short(JSContext *ctx, Buf *line, JSValueConst value);
// Whether a key is shown without quotes.
bool console_is_bare_key(Str key);

// tools.c
void tools_install(JSContext *ctx);
// Follows a change of the settings.
void tools_update(JSContext *ctx);
// Settles the promise of one answered call, if there is one.
bool tools_deliver(JsRun *run);
void tools_abandon(JsRun *run);

// hidden_tools.c. Says so on stderr if the script calls a tool that a variable hides.
void tools_explain_hidden(JsRun *run);

// system/descriptors.c. NULL if the descriptor is not open.
File *js_file(JsRun *run, int fd);

// natives/collation.c. Sorting calls localeCompare often, so it is no lazy method.
void collation_install(JSContext *ctx);

// variables_read.c. As js_import.
bool variables_read(JSContext *ctx, Str whole);

// modules.c
void modules_install(JSContext *ctx);

// script.c. Compiles and starts `run->script`, and gives its promise.
JSValue script_evaluate(JsRun *run, int eval_flags);
// Throws the source's refusal.
JSValue script_refuse(JSContext *ctx, const Source *source, const char *name);

// loop.c
void loop_begin(JsRun *run, Realm *realm, Task *task);
// `start` is called in the first step, and gives the script's promise.
Step loop_step(JsRun *run, JSValue (*start)(JsRun *run));
void loop_end(JsRun *run);
