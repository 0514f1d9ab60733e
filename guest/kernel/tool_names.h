// From names in a script to the names of tools. A path is the properties that a script followed,
// joined by "/": "stripe/charges/create", or "stripe_charges_create".
#pragma once

#include "lib/base/buf.h"

typedef struct {
  bool is_tool;      // `method` has been appended to
  bool is_namespace; // longer paths can be tools
  bool by_pattern;   // a capability's pattern matched, so not every name below it is known
  bool by_wildcard;  // only a pattern that starts with "*" matched
} ToolMatch;

// `tools` is as in AMLA_MSG_CONFIGURE.
ToolMatch tool_names_match(Str tools, Str path, Buf *method);
// Appends the global that a line's tool is, or is within.
void tool_names_global(Str line, Buf *out);
