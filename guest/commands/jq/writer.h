// Printing values as JSON.
#pragma once

#include "commands/jq/value.h"
#include "kernel/task.h"

// One for each Kind, then the keys'.
enum { COLOR_KEY = KIND_OBJECT + 1, COLOR_COUNT };

// All zero is compact.
typedef struct Style {
  bool pretty, tabs, sort_keys, ascii;
  int indent;
  const Str *colors; // SGR parameters; or NULL
} Style;

// A container that is being printed.
typedef struct {
  Value container;
  uint32_t next;
  uint32_t *order; // with sorted keys
} Open;

// Its fields are private.
typedef struct {
  Buf *out;
  const Style *style;
  Task *task;   // if `out` is its output
  size_t limit; // printing stops once `out` is this long
  VEC(Open) open;
  Value next; // JQ_NONE after a closing bracket
} Writer;

// A printer writes to standard output. False if the task should yield, and then call again with
// the same value.
void jq_printer_init(Writer *printer, Task *task, const Style *style);
bool jq_print(Writer *printer, Value v);

void jq_write(Buf *out, Value v, const Style *style);
void jq_write_compact(Buf *out, Value v);
// A string as it is, and anything else as compact JSON.
void jq_write_text(Buf *out, Value v);
// For messages: compact, and cut short with "..." to fewer than `size` bytes.
void jq_write_brief(Buf *out, Value v, size_t size);
