// The formats that yq reads and writes.
#pragma once

#include "node.h"

// A text that is read one document at a time. Nodes may point into it.
typedef struct {
  const char *name; // for messages
  Str text, rest;
  uint32_t count; // of the documents that were read
  bool has_header;
  void *state;
} Input;

struct Format {
  const char *names;      // with spaces between them
  Node *(*read)(Input *); // NULL after the last document
  void (*write)(Buf *, Node *, const Options *);
  bool has_one_document;
};

// Fails if there is no such format. For a file, it goes by the name's ending, and YAML is the rule.
const Format *format_named(Str name);
const Format *format_of_file(const char *path);
Input input_open(const char *name, Str text);
Node *input_next(const Format *format, Input *input);
static inline bool input_take(Input *input, Str expected) {
  if (!str_starts(input->rest, expected)) return false;
  input->rest = str_drop(input->rest, expected.len);
  return true;
}
_Noreturn void input_fail(const Input *input, const char *at, const char *format, ...)
    PRINTF_LIKE(3, 4);
// Writes as an operator does, with aliases expanded for a format that has none.
Str format_encode(const Format *format, Node *node, const Options *how);
// A comment without the "# " that starts each line.
Str comment_text(Str comment);

Node *yaml_read(Input *input);
// A value such as an environment variable's, or NULL if it is not YAML.
Node *yaml_read_value(Str text);
void yaml_write(Buf *out, Node *node, const Options *how);
void yaml_write_header(Buf *out, Str header, const Options *how);
Node *json_read(Input *input);
void json_write(Buf *out, Node *node, const Options *how);
Node *csv_read(Input *input);
Node *tsv_read(Input *input);
void csv_write(Buf *out, Node *node, const Options *how);
void tsv_write(Buf *out, Node *node, const Options *how);
Node *properties_read(Input *input);
void properties_write(Buf *out, Node *node, const Options *how);
void shell_write(Buf *out, Node *node, const Options *how);
Node *xml_read(Input *input);
void xml_write(Buf *out, Node *node, const Options *how);
Node *toml_read(Input *input);
