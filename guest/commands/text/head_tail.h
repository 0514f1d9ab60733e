// What head and tail share: each splits its inputs at one point, and keeps one side.
#pragma once

#include "kernel/command.h"

typedef enum { HEADERS_IF_SEVERAL, HEADERS_NEVER, HEADERS_ALWAYS } Headers;

// The first member of the command's state.
typedef struct {
  bool keep_front;
  bool from_end, in_bytes, zero;
  int64_t count; // of lines or bytes between the point and the start, or the end
  Headers headers;

  bool any_header;
  // For the input being read.
  bool measuring; // the point depends on where the input ends, which is not yet known
  bool left_in_bytes;
  int64_t left;   // before the point
  Buf window;     // while measuring, what may still lie after the point
  size_t trim_at; // the length at which to look at the window again
} HeadTail;

// Reads the digits and unit of -n or -c. False after a message.
bool head_tail_set_count(Task *task, const char *text, bool in_bytes);
// For `init`: turns the old form -5c into -c5.
void head_tail_respell_first_option(Task *task);
void head_tail_print_header(Task *task, const char *path);

// Callbacks for a Command.
Flow head_tail_unreadable(Task *task, const char *path, Err err);
Flow head_tail_open(Task *task);
Flow head_tail_block(Task *task, Str data);
Flow head_tail_close(Task *task);
