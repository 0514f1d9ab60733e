// What all of yq shares: its options, its memory, and how it fails.
#pragma once

#include "lib/base/buf.h"
#include "program.h"

typedef struct Format Format;

// The options that shape what is read and written.
typedef struct {
  int indent;
  bool unwraps_scalars, separates_documents, compact_sequences, keeps_header, merges_to_spec;
  bool interpolates, forbids_env, forbids_files;
  char csv_separator;
  bool parses_csv, parses_tsv, brackets_in_properties, skips_directives, skips_instructions;
  const char *properties_separator, *shell_separator;
  const char *attribute_prefix, *content_name, *directive_name, *instruction_prefix;
} Options;

extern Options options;
// Holds one document and all that is made from it. Nothing in it is freed singly.
extern Heap document_heap;
// Holds expressions and inputs.
extern Heap lasting_heap;

// Writes "Error: ..." and exits with 1. An edit in place is written last, so nothing is lost.
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);

static inline Buf new_buf(void) { return (Buf){.heap = &document_heap}; }
Str text_printf(const char *format, ...) PRINTF_LIKE(1, 2);
static inline char *text_terminated(Str text) { return str_copy(&document_heap, text); }
Str text_without(Str text, Str suffix);
// "-" is standard input.
Str read_file(Heap *heap, const char *path);

// Every recursive function starts with NESTED, which caps its depth and counts its work.
enum { DEPTH_MAX = 2000 };
extern int nesting;
static inline int nesting_enter(void) {
  if (++nesting > DEPTH_MAX) fail("nested more than %d levels deep, or in a cycle", DEPTH_MAX);
  program_work(3);
  return 0;
}
static inline void nesting_leave(const int *unused) { (void)unused, nesting--; }
#define NESTED __attribute__((cleanup(nesting_leave), unused)) int level = nesting_enter()
