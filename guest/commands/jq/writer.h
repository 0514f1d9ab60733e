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

void jq_write(Buf *out, Value v, const Style *style);
// To standard output, flushing as it goes.
void jq_print(Task *task, Value v, const Style *style);
void jq_write_compact(Buf *out, Value v);
// A string as it is, and anything else as compact JSON.
void jq_write_text(Buf *out, Value v);
// For messages: compact, and cut short with "..." to fewer than `size` bytes.
void jq_write_brief(Buf *out, Value v, size_t size);
