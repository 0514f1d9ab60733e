// The low level of writing YAML: indentation, marks, comments and scalars.
#pragma once

#include "node.h"

typedef struct {
  Buf *out;
  size_t line_start;
  int indent;      // -1 outside any block
  int foot_indent; // where a foot comment was just written, or -1
  int step, flow_depth;
  bool after_space, in_indentation, compact_sequences;
  Str head, line, foot, tail; // comments that are yet to be written; `tail` is the last key's foot
} Writer;

void write_break(Writer *writer);
void write_indent(Writer *writer);
// `spaced` marks need white space before them.
void write_mark(Writer *writer, Str mark, bool spaced);
void write_comment(Writer *writer, Str comment);
void write_line_comment(Writer *writer);
// `style` is the one that is wanted. It is used if it can hold the text.
void write_scalar(Writer *writer, Str text, int style, bool is_key);
