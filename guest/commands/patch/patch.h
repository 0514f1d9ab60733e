// patch: read.c turns the input into hunks, place.c finds where each goes, and patch.c edits files.
#pragma once

#include "commands/kit/messages.h"

enum { OLD, NEW };

// `kind` is ' ', '-' or '+'. The text has its newline, unless the file ends without one.
typedef struct {
  char kind;
  Str text;
} HunkLine;

typedef struct {
  int64_t start[2], count[2]; // lines count from 0
  VEC(HunkLine) lines;
  Str heading;
} Hunk;

// What the input says of one file.
typedef struct {
  const char *names[2], *index_name; // as written, or NULL
  Str headers[2];                    // the names with their times
  bool absent[2];                    // the file is created, or deleted
  bool is_git, renames, copies, binary, has_crlf, named_without_prefix;
  uint32_t modes[2]; // or 0
  Str preamble;
  int64_t first_line; // of the first hunk, in the input
  VEC(Hunk) hunks;
} FilePatch;

typedef struct {
  Task *task;
  Str rest;
  int64_t line_number; // of the last line taken
  bool keep_cr, strip_cr, failed;
} Reader;

// False at the end of the input, or after a message if `failed`.
bool patch_read(Reader *reader, FilePatch *patch);
void patch_reverse_hunk(Hunk *hunk);

// A file being patched. Lines before `copied` are already in `result`, or removed.
typedef struct {
  Strs lines;
  int64_t copied;
  int64_t offset; // how far from its stated place the last hunk was found
  int64_t growth;
  Buf result;
  bool loose_blanks;
} Target;

// The most lines of context at either end.
int64_t hunk_context(const Hunk *hunk);
// Where the hunk's first line is, or -1. `fuzz` lines of context at each end need not match.
int64_t hunk_locate(const Target *target, const Hunk *hunk, int64_t fuzz);
// False if it would change lines that are already copied.
bool hunk_apply(Target *target, const Hunk *hunk, int64_t place);
void target_copy_up_to(Target *target, int64_t line);
