// The registered tools.
#pragma once

#include "base/json.h"
#include "base/os.h"
#include "base/table.h"

typedef struct {
  const char *name;   // as registered
  const char *method; // the "/" form
  const char *flat;   // the JavaScript name
  AmlaBytes description;
  Json *parameters, *returns; // schemas, or NULL
  Json *http;                 // the URLs and methods that the http tool allows, or NULL
  bool has_defaults, converts;
} Tool;

// Immutable once made.
struct AmlaTools {
  Count holders;
  Document *document;
  Tool *items;
  size_t count;
  Table by_flat_name;
  Text for_guest; // the lines of AMLA_MSG_CONFIGURE
};

// Each accepts NULL.
AmlaTools *tools_retain(AmlaTools *tools);
// By the "/" form or by the JavaScript name.
const Tool *tools_find(const AmlaTools *tools, AmlaBytes method);

// False only if its schema rules out a parameter at "a/b/0".
bool tool_could_take(const Tool *tool, AmlaBytes path);
