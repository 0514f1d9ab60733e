// A compiled sed script. The cycle itself is part of the code, so sed can pause at any instruction.
#pragma once

#include "kernel/command.h"
#include "lib/regex/regex.h"

enum { STATUS_BAD_INPUT = 2, STATUS_PANIC = 4 };

typedef enum {
  ADDRESS_NONE,
  ADDRESS_LINE,
  ADDRESS_STEP, // line~step
  ADDRESS_LAST,
  ADDRESS_REGEX,
  ADDRESS_PLUS,    // ,+step
  ADDRESS_MULTIPLE // ,~step
} AddressKind;

typedef struct {
  AddressKind kind;
  int64_t line, step;
  Regex *regex; // NULL stands for the one used last
} Address;

typedef enum { RANGE_WAITING, RANGE_OPEN, RANGE_CLOSED } RangeState;

// A replacement is a list of these.
typedef struct {
  enum { PART_TEXT, PART_GROUP, PART_CASE } kind;
  int value; // the group, or one of "LUElu"
  Str text;
} Part;

typedef struct {
  Regex *regex; // as in Address
  VEC(Part) parts;
  int64_t occurrence;
  int highest_group;
  bool global, changes_case, bytes;
} Substitution;

typedef struct {
  uint32_t from, to;
} CharPair;

typedef struct {
  uint32_t ascii[128];
  VEC(CharPair) others;
  bool bytes;
} Transliteration;

// Where lines are written, or for R, read from.
typedef struct {
  const char *path;
  File *file; // NULL for an output that goes to `buffer`
  Buf *buffer;
  bool owes_delimiter; // the last line written had none
} Stream;

// An operation is a command's letter, or one of these.
enum {
  OP_NEXT_CYCLE = 1,
  OP_END_CYCLE,
  OP_FLUSH_QUEUE,
  OP_READ,        // the rest of n
  OP_READ_APPEND, // the rest of N
  OP_INSERT_FILE  // 0r
};

typedef struct {
  char op;
  bool negated, needs_last;
  RangeState range;
  Address first, second;
  // Where the next command starts: one may take several instructions, and a block takes them all.
  size_t next;
  union {
    Str text;       // a, i and c, with the newline; e and r, with a NUL after it; a label
    size_t target;  // b, t and T, once labels are resolved
    int64_t number; // l, q and Q; -1 if there is none
    Stream *stream;
    Substitution *substitution;
    Transliteration *transliteration;
  };
} Instruction;

// One -e or -f.
typedef struct {
  const char *path; // NULL for an expression
  size_t start;     // in the script's text
} Source;

typedef struct {
  Buf text; // each source is followed by a newline
  VEC(Source) sources;
  bool extended, sandboxed, quiet, bytes;
  bool goes_by_number; // it is quiet, and each outermost command starts at a line number or $
  char delimiter;

  // It starts with OP_NEXT_CYCLE, and ends with OP_END_CYCLE, OP_FLUSH_QUEUE and a branch back.
  VEC(Instruction) code;
  VEC(Stream *) inputs, outputs;
} Script;

// False after command_error.
bool script_compile(Task *task, Script *script);
