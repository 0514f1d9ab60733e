// A compiled program: bytecode for a stack machine.
#pragma once

#include "commands/awk/value.h"
#include "lib/base/map.h"
#include "lib/regex/regex.h"

// The first globals. Those up to IGNORECASE act when they are assigned.
// clang-format off
#define AWK_VARIABLES(X)                                                                           \
  X(NF) X(FS) X(OFS) X(ORS) X(RS) X(FPAT) X(FIELDWIDTHS) X(CONVFMT) X(OFMT) X(IGNORECASE) X(NR)    \
  X(FNR) X(FILENAME) X(SUBSEP) X(RSTART) X(RLENGTH) X(RT) X(ERRNO) X(ARGC) X(ARGIND) X(ARGV)       \
  X(ENVIRON) X(PROCINFO)
// clang-format on

typedef enum {
#define X(name) VAR_##name,
  AWK_VARIABLES(X)
#undef X
      VAR_COUNT
} AwkVariable;

// A global's index, or the complement of a local's.
typedef int32_t VarRef;
static inline bool variable_acts(VarRef variable) {
  return variable >= 0 && variable <= VAR_IGNORECASE;
}

// X(name, least arguments, their kinds). The kinds are n for a number, s for a string, r for a
// regular expression, a for an array and * for anything; a last + repeats the one before it.
// clang-format off
#define AWK_BUILTINS(X)                                                                            \
  X(length, 0, "*") X(substr, 2, "snn") X(index, 2, "ss") X(split, 2, "sara")                      \
  X(patsplit, 2, "sara") X(sub, 2, "rs*") X(gsub, 2, "rs*") X(gensub, 3, "rsss")                   \
  X(match, 2, "sra") X(sprintf, 1, "s+") X(tolower, 1, "s") X(toupper, 1, "s")                     \
  X(strtonum, 1, "s") X(int, 1, "n") X(sqrt, 1, "n") X(exp, 1, "n") X(log, 1, "n")                 \
  X(sin, 1, "n") X(cos, 1, "n") X(atan2, 2, "nn") X(rand, 0, "") X(srand, 0, "n")                  \
  X(and, 2, "n+") X(or, 2, "n+") X(xor, 2, "n+") X(lshift, 2, "nn") X(rshift, 2, "nn")             \
  X(compl, 1, "n") X(systime, 0, "") X(strftime, 0, "sns") X(mktime, 1, "ss")                      \
  X(asort, 1, "aas") X(asorti, 1, "aas") X(isarray, 1, "*") X(typeof, 1, "*") X(close, 1, "ss")    \
  X(fflush, 0, "s") X(system, 1, "s")
// clang-format on

typedef enum {
#define X(name, least, kinds) BUILTIN_##name,
  AWK_BUILTINS(X)
#undef X
      BUILTIN_COUNT
} AwkBuiltin;

typedef struct {
  const char *name, *kinds;
  size_t least;
} AwkSignature;

extern const AwkSignature awk_signatures[BUILTIN_COUNT];

static inline bool awk_takes_count(const AwkSignature *signature, size_t count) {
  return count >= signature->least &&
         (count <= strlen(signature->kinds) || strchr(signature->kinds, '+'));
}

// The outcomes of a comparison. An operator is the set of those for which it is true.
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8, IS_ANYTHING = 15 };

typedef enum {
  REDIRECT_NONE,
  REDIRECT_WRITE,
  REDIRECT_APPEND,
  REDIRECT_TO_COMMAND,
  REDIRECT_READ,
  REDIRECT_FROM_COMMAND,
  REDIRECT_COPROCESS
} AwkRedirect;

// `arg` and `count` are the instruction's. An element is named by the variable `arg` and `count`
// keys on the stack. A "place" is what the latest OP_PLACE_* chose.
typedef enum {
  OP_LOAD, // constants are globals without names
  OP_LOAD_NF,
  OP_HOLE, // pushes VALUE_NONE, for OP_STORE_CONCAT
  OP_ELEMENT,
  OP_FIELD,
  OP_FIELD_AT,        // field `arg`
  OP_FIELD_NUMBER_AT, // the same as a number
  OP_ARRAY,           // pushes the variable or element as an array
  OP_ARGUMENT,        // pushes it as whatever it is
  OP_IN,
  OP_DELETE,
  OP_JOIN_KEYS, // `count` values with SUBSEP between them
  OP_POP,
  OP_DUPLICATE,

  OP_PLACE_VARIABLE,
  OP_PLACE_ELEMENT,
  OP_PLACE_COPY,  // of a variable that acts; `count` says whether the old value is needed
  OP_PLACE_FIELD, // likewise a copy
  OP_COMMIT_VARIABLE,
  OP_COMMIT_FIELD,  // with `count`, only if the top of the stack is above 0
  OP_STORE,         // these leave their result on the stack if `count` is set
  OP_UPDATE,        // by the arithmetic operation `arg`
  OP_STORE_CONCAT,  // of `arg` values
  OP_INCREMENT,     // by `arg`; the result is the old value
  OP_SUBSTITUTE,    // sub, or gsub if `arg` is set
  OP_SET_VARIABLE,  // OP_PLACE_VARIABLE and OP_STORE in one
  OP_STEP_VARIABLE, // adds `count` - 1

  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_MODULO,
  OP_POWER,
  OP_NEGATE,
  OP_TO_NUMBER,
  OP_CONCAT,       // of `arg` values
  OP_MATCH,        // a subject and a pattern
  OP_MATCH_RECORD, // $0 and the constant `arg`

  OP_JUMP,
  OP_JUMP_IF,      // the value's truth is `count`
  OP_JUMP_COMPARE, // the outcome is among `count`
  OP_KEYS,         // replaces an array with a list of its keys and a position
  OP_NEXT_KEY,     // pushes the next, or jumps
  OP_CALL,
  OP_CALL_NAMED, // the function's name lies above the arguments
  OP_BUILTIN,
  OP_RETURN,
  OP_PRINT, // `count` values, then a name if `arg` redirects
  OP_PRINTF,
  OP_GETLINE,    // pushes the status, and with `count` the text or VALUE_NONE
  OP_STORE_LINE, // takes that text
  OP_NEXT_RECORD,
  OP_NEXT,
  OP_NEXT_FILE,
  OP_LEAVE_HOOK, // the end of BEGINFILE or ENDFILE
  OP_EXIT,
  OP_HALT
} AwkOp;

typedef struct {
  uint16_t op, count;
  int32_t arg;
} AwkInstruction;

typedef struct {
  const char *name;
  struct AwkNode *body; // NULL until it is defined
  uint32_t position, parameters, entry;
  uint32_t stack_needed;
} AwkFunction;

typedef struct {
  Regex *compiled[2]; // by whether case is ignored
} AwkPattern;

// A part of the program's text, from the command line or a file.
typedef struct {
  const char *name; // NULL for the command line
  uint32_t start;
} AwkSource;

typedef struct {
  Buf text; // every source in turn; positions are offsets in it
  VEC(AwkSource) sources;
  VEC(AwkInstruction) code;
  VEC(uint32_t) positions; // of each instruction
  VEC(Value) globals;
  VEC(AwkFunction) functions;
  VEC(AwkPattern) patterns;
  Map global_names, function_names; // to the index plus 1
  // Where each part's code starts. BEGIN starts at 0, which for a hook means that there is none.
  uint32_t main_loop, end, begin_file, end_file;
  uint32_t stack_needed;
  uint32_t highest_field; // of those that the program names by a constant
  uint32_t mentioned;     // bit N: the program names the AwkVariable N
} AwkProgram;
