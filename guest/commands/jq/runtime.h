// What a running program's operations share, and the operations of the language itself.
// One that fails sets `error`, and gives JQ_NONE or false.
#pragma once

#include "commands/jq/value.h"
#include "kernel/task.h"
#include "lib/base/map.h"

// The objects with fixed keys that builtins make.
typedef enum { RECORD_ENTRY, RECORD_MATCH, RECORD_GROUP, RECORD_EMPTY_GROUP, RECORD_COUNT } Record;

typedef struct Jq {
  Heap *heap;
  Task *task;
  Value error;                       // JQ_NONE, except between a failure and its handler
  Buf scratch;                       // see jq_text_begin
  Map regexes;                       // compiled patterns, by their flags and text
  Keys *shapes[RECORD_COUNT];        // made when they are first needed
  Value type_names[KIND_OBJECT + 1]; // likewise
  struct Inputs *inputs;
  const struct Style *style;
  Value environment;  // JQ_NONE until it is needed
  Words library_path; // from -L
  const char *program_folder;
  bool unbuffered;
  bool halted; // with `task->status`
} Jq;

// Takes `error`.
static inline Value jq_raise(Jq *jq, Value error) {
  jq_store(jq->heap, &jq->error, error);
  return JQ_NONE;
}
// In the format, %s is a C string. The others are values: %t is the type, %v is the value cut
// short, %d is both, as in `number (1)`, and %r is the text in full.
Value jq_fail(Jq *jq, const char *format, ...);

// Writes the scratch text to standard error. As in jq, that goes ahead of output that is still
// buffered.
void jq_text_warn(Jq *jq);

// For building one string at a time, of valid UTF-8.
static inline Buf *jq_text_begin(Jq *jq) {
  jq->scratch.len = 0;
  return &jq->scratch;
}
static inline Value jq_text_end(Jq *jq) { return jq_string(jq->heap, buf_view(&jq->scratch)); }

// Takes the values.
Value jq_record(Jq *jq, Record record, const Value *values);
// Lends $ENV.
Value jq_environment(Jq *jq);

// These two set `error` if the values are nested too deeply, so check jq_failed afterwards.
int jq_compare(Jq *jq, Value a, Value b);
bool jq_equal(Jq *jq, Value a, Value b);
// So do these. A search gives the position, or if there is none, -1 less the place to insert it.
Value jq_sorted(Jq *jq, Value array);
int64_t jq_search(Jq *jq, Value sorted, Value item);
static inline bool jq_failed(const Jq *jq) { return jq->error != JQ_NONE; }

typedef enum {
  BINARY_ADD,
  BINARY_SUBTRACT,
  BINARY_MULTIPLY,
  BINARY_DIVIDE,
  BINARY_MODULO,
  BINARY_EQUAL,
  BINARY_NOT_EQUAL,
  BINARY_LESS,
  BINARY_LESS_EQUAL,
  BINARY_GREATER,
  BINARY_GREATER_EQUAL,
  BINARY_OTHERWISE // for //=
} Binary;

// Takes `left`, so that it can be extended in place.
Value jq_binary(Jq *jq, Binary binary, Value left, Value right);
Value jq_split(Jq *jq, Str text, Str separator);

Value jq_index(Jq *jq, Value target, Value key);
Value jq_get_path(Jq *jq, Value root, Value path);
// The same, but leaves null behind where it can, so that the result is not shared.
Value jq_extract_path(Jq *jq, Value *root, Value path);
// Takes `item`.
bool jq_set_path(Jq *jq, Value *root, Value path, Value item);
bool jq_delete_paths(Jq *jq, Value *root, Value paths);
