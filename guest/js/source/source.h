// The source pass: makes JavaScript of TypeScript, and a script of a module. Every line stays
// where it was, and what is only erased becomes spaces, so that columns stay too.
#pragma once

#include "lib/base/buf.h"

typedef enum {
  SOURCE_MODULE, // only TypeScript's syntax goes
  SOURCE_SCRIPT  // so do `export` and `import`, whose bindings are listed instead
} SourceKind;

typedef struct {
  Str specifier;
  Str exported; // a name, "*" for the namespace, or empty if nothing is bound
  Str local;
  int line;
} SourceImport;

typedef struct {
  // A NUL follows it. From a syntax error on, the text is left as it was, for the engine to report.
  Str code;
  VEC(SourceImport) imports;
  const char *refusal; // what is valid TypeScript but not supported, or NULL
  int refusal_line;
} Source;

// A NUL follows `text`.
Source source_rewrite(Heap *heap, Str text, SourceKind kind);
// The script, changed to pass its last expression to `$show`, or to return a call of it if it is an
// unnamed function. Its data is NULL if the script ends otherwise. A NUL follows both texts.
Str source_show_last_value(Heap *heap, Str text);
// Whether the text may have a call such as `new Set<string>(names)`, which JavaScript would accept
// as two comparisons.
bool source_may_have_type_arguments(Str text);
