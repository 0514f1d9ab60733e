// What we add to QuickJS. The .inc files here need its private types, so patches/quickjs/ compiles
// them as part of quickjs.c.
#pragma once

#include "lib/base/scrub.h"
#include "lib/time/calendar.h"
#include "quickjs.h"

// Flags for JS_Eval of global code.
enum {
  // Top-level names go in the script scope, where a later script can declare them again.
  JS_EVAL_FLAG_SCRIPT = 1 << 8,
  // With JS_EVAL_FLAG_ASYNC: `return` is allowed, and its value is all that the promise gives.
  JS_EVAL_FLAG_RETURN = 1 << 9
};

// Calls and jumps between two calls of the interrupt handler.
enum { ENGINE_POLLS_PER_CHECK = 2000 };
// The least that is allocated between two collections, so that a small run makes none.
enum { ENGINE_GC_STEP = 4 << 20 };

// The object that holds the scripts' top-level variables. Borrowed.
JSValueConst engine_script_scope(JSContext *ctx);
// Gives each variable whose declaration was never reached its earlier value, or removes it.
void engine_undo_declarations(JSContext *ctx);
// Whether scripts may assign to undeclared names even in strict mode.
void engine_allow_implicit_globals(JSContext *ctx, bool allow);
// Hides the script scope from compiled code. A library's frames are also left out of stack traces.
void engine_isolate(JSValueConst compiled, bool is_library);
// Frees the modules, so that the next import of each loads it again. Only for between runs.
void engine_forget_modules(JSContext *ctx);
size_t engine_memory_in_use(JSContext *ctx);
// Drops the text that a pattern last matched and the value last thrown, which no variable holds.
void engine_forget_latest(JSContext *ctx);
// A long string may be a view of another, or of a blob. This claims what such strings show.
void engine_claim_strings(JSContext *ctx, Scrub *scrub);

// Throws an error that nothing catches. Until engine_resume, so does every call and loop, provided
// that the interrupt handler agrees.
JSValue engine_interrupt(JSContext *ctx);
// Drops the pending jobs and exception.
void engine_resume(JSContext *ctx);
bool engine_promise_is_handled(JSValueConst promise);

// Where a script is now, kept for an error that may come later. Free `function`.
typedef struct {
  JSValue function;
  uint32_t offset;
} EngineSite;

EngineSite engine_site(JSContext *ctx);
// Where `value` was thrown, if it is the latest thrown value that is not an error. Borrowed.
EngineSite engine_throw_site(JSContext *ctx, JSValueConst value);
// Makes the site the error's stack trace.
void engine_blame(JSContext *ctx, JSValueConst error, EngineSite site);

// UTF-8, as js_new_text and js_text in library.h. Free the text with JS_FreeCString.
JSValue engine_new_text(JSContext *ctx, Str text);
const char *engine_text(JSContext *ctx, JSValueConst value, size_t *size);
// Long ASCII may be shared: the string then holds a count of the blob, which only freeing it gives
// back.
JSValue engine_share_text(JSContext *ctx, Slice text);
// A character for each byte.
JSValue engine_new_latin1(JSContext *ctx, Str text);
// Each code unit of what JS_ToString gave, as 16 bits or as its low 8.
void engine_write_units(JSValueConst flat, bool is_wide, void *out);

// `text` is UTF-8, and a NUL follows it. With `exact`, an integer that a double would round becomes
// a BigInt, and JSON.stringify accepts such BigInts from then on.
JSValue engine_parse_json(JSContext *ctx, Str text, bool exact);
// Appends the JSON for plain data. False, with no exception, if the value holds anything else: a
// BigInt, a number that is not finite, an instance of a class, or what could run code.
bool engine_write_plain_json(JSContext *ctx, JSValueConst value, Buf *out);

// An array of the object's own keys that are not indexes, in time that its elements do not add to.
JSValue engine_named_keys(JSContext *ctx, JSValueConst object, bool with_hidden);
// How many properties or elements an object has, if a literal could have made it, or else -1.
int64_t engine_plain_size(JSContext *ctx, JSValueConst object);
// An array of what an iterator of a Map or a Set has yet to give. The iterator does not move.
JSValue engine_remaining_items(JSContext *ctx, JSValueConst iterator, bool *are_pairs);
// As structuredClone, for plain objects and arrays. `copies` is a Map from what has been copied
// so far, and `fallback(value, copies)` copies anything else.
JSValue engine_clone(JSContext *ctx, JSValueConst value, JSValueConst copies,
                     JSValueConst fallback);
// An array of the keys under which the object has a script's function, getter or setter.
JSValue engine_script_members(JSContext *ctx, JSValueConst object);

// Called for each Error that is made.
void js_note_error(JSContext *ctx);
// What the engine needs of natives/zones.c: the run's zone, or NULL after an exception, and its
// name in English at the time of a Date.
const Zone *js_local_zone(JSContext *ctx);
JSValue js_local_zone_name(JSContext *ctx, JSValueConst date);
