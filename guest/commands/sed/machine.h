// A script as it runs.
#pragma once

#include "commands/sed/script.h"

// The pattern space or the hold space. Until it is changed, or the step ends, a line is not copied
// from its input.
typedef struct {
  Str text;
  Buf buffer;
  bool borrowed; // otherwise `text` is the end of `buffer`
  bool terminated;
} Space;

// What a, r and R leave for the end of the cycle.
typedef struct {
  char op;
  Str text;
} Append;

typedef struct {
  Script script;
  bool separate, follow_links;
  const char *backup; // not NULL for -i
  int64_t line_length;

  // See input.c.
  int next_path;
  File *file;
  const char *path; // the latest that was tried, which is what F prints even after looking ahead
  Str unread;       // lines that were peeked
  size_t taken;     // bytes before them that are yet to be consumed
  int64_t line_number;
  Buf edited; // for -i

  size_t pc;
  bool selected; // the instruction at `pc` is waiting, and its addresses have matched
  Space pattern, hold;
  Buf scratch;
  Stream output;
  Regex *last_regex;
  bool replaced, quitting;
  VEC(Append) queue;
  size_t flushed;
  File *other; // what r or e is reading
  Task *child;
} Machine;

// Reading. IO_ERROR follows command_error, and ends sed.
Io input_read(Task *task, Machine *machine, Str *line, bool *terminated);
// Passes over up to `count` of the lines that were peeked, but never the last of them.
void input_skip(Machine *machine, uint64_t count);
// IO_END if the latest line was the last.
Io input_look_ahead(Task *task, Machine *machine);
// Consumes what was read, and forgets what was only peeked.
void input_settle(Machine *machine);
// Ends the current file, which with -i replaces it. False after command_error.
bool input_close(Task *task, Machine *machine);

// These append their result to `out`.
RegexResult edit_substitute(Buf *out, const Substitution *substitution, Regex *regex, Str text);
void edit_transliterate(Buf *out, const Transliteration *table, Str text);
void edit_show(Buf *out, Str text, int64_t width, char delimiter);

Step machine_run(Task *task, Machine *machine);
