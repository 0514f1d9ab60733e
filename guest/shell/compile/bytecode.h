// The instructions. They work on a stack of strings, a stack of words being built, and a stack of
// frames. Expanding a word is bytecode too, so that it can wait for a $(...).
#pragma once

#include "shell/syntax/ast.h"

typedef enum {
  // Words.
  OP_PUSH,          // `text`, or NULL to mark where a list starts
  OP_PUSH_VARIABLE, // `param`, a plain "$name", for the WordUse `flag`
  OP_PUSH_FIELDS,   // the same without quotes, split and matched against files
  OP_PUSH_BRACES,   // the brace expansion of `text`
  OP_POP,
  OP_ROLE, // gives the top string the TextRole `flag`
  OP_WORD_BEGIN,
  OP_WORD_END,      // pushes the word, as the WordUse `flag` needs it
  OP_TEXT,          // adds `text` as the RunKind `flag`
  OP_DROP_EMPTY,    // undoes the latest run if it is empty
  OP_TILDE,         // `text`
  OP_PARAM,         // `param`; jumps over the operand of ${x-...} and its like if it is not needed
  OP_PARAM_MISSING, // after the operand of ${x=...} or ${x?...}
  OP_COLLECT,       // adds the output of the FORK_SUBSTITUTE before it
  OP_ARITH,         // evaluates `arith`, or else a popped string, for the ArithUse `flag`
  OP_FAIL,          // `text` is the message
  OP_STOP,          // ends sh_expand_now

  // Commands.
  OP_LINE,     // `ast` starts
  OP_COMMAND,  // the same, with a frame
  OP_TRACE,    // shows the heading of `ast` under `set -x`
  OP_EXTEND,   // joins the top two strings, the first of which came from the variable `text`
  OP_ASSIGN,   // `assign`; `flag` if words may follow
  OP_REDIRECT, // `redirect`, with the open word if `flag`; jumps if it fails
  OP_RUN,      // runs the frame's strings as a command
  OP_COPY_INPUT,
  OP_FINISH,   // pops the frame; with `flag`, then as OP_CHECK
  OP_CHECK,    // after a command that `set -e` applies to
  OP_STATUS,   // sets the status to 0
  OP_NEGATION, // starts a `!`; with `flag`, failures within count unless `set -e` is on already
  OP_NEGATE,
  OP_UNCHECKED, // adds `number` to the count of enclosing conditions
  OP_DEFINE,    // the function `ast`, whose code follows; jumps over it
  OP_RETURN,
  OP_EVAL,      // `text`
  OP_NEXT_LINE, // parses and starts the current source's next commands
  OP_FORK,      // a subshell of the ForkKind `flag` runs the code that follows; jumps over it
  OP_FORK_END,
  OP_JOIN, // waits for the latest `number` subshells
  OP_TIME,
  OP_TIME_END,

  // Control. A jump is by `number` instructions from the next one.
  OP_JUMP,
  OP_JUMP_IF_STATUS, // if whether the status is 0 equals `flag`
  OP_JUMP_IF_TRUTH,  // if the latest test's result equals `flag`
  OP_JUMP_IF_NO_BRACES,
  OP_JUMP_IF_NO_WORDS,
  OP_JUMP_IF_ASSOC, // if the variable `text` is associative; with `flag`, unless assoc_expand_once
  OP_LOOP,          // `number` leads to the OP_LOOP_END, which an OP_LOOP_AGAIN stands before
  OP_LOOP_WORDS,    // the strings above the frame are what the loop goes through
  OP_FOR,           // assigns the next word to the variable of `ast`, or jumps
  OP_SELECT,
  OP_LOOP_AGAIN,
  OP_LOOP_END,
  OP_MATCH,    // pops a pattern, and jumps if the top string matches
  OP_TEST,     // `ast`, with the TestKind `flag` and the operator `number`
  OP_TEST_SET, // makes `flag` the latest test's result
  OP_TEST_NOT,
  OP_TEST_END
} OpCode;

typedef enum { USE_FIELDS, USE_STRING, USE_PATTERN, USE_REGEX, USE_REPLACEMENT } WordUse;

typedef enum {
  RUN_LITERAL, // may be a pattern
  RUN_SPLIT,   // may be a pattern, and is split by IFS
  RUN_QUOTED,  // makes a field even if it is empty
  RUN_BREAK    // between the items of "$@"
} RunKind;

// The `flag` of an expansion.
enum {
  IN_QUOTES = 1,
  IN_FIELDS = 2,
  ALONE = 4 // it is the whole word and is not split, so it pushes its result
};

typedef enum { ARITH_SPLIT, ARITH_QUOTED, ARITH_PUSH, ARITH_STATUS, ARITH_TRUTH } ArithUse;
typedef enum { TEST_UNARY, TEST_BINARY, TEST_REGEX } TestKind;

typedef enum {
  FORK_SUBSHELL,
  FORK_STAGE,
  FORK_LAST_STAGE,
  FORK_BACKGROUND,
  FORK_COPROCESS,
  FORK_SUBSTITUTE,
  FORK_READ_FROM,
  FORK_WRITE_TO
} ForkKind;

typedef struct Op {
  uint8_t code, flag;
  int32_t number;
  union {
    const void *data;
    Text text;
    const Ast *ast;
    const Param *param;
    const Assign *assign;
    const Redirect *redirect;
    const struct Arith *arith;
  };
} Op;

// These set the program's `code`.
void sh_compile_commands(Program *program, const Ast *list, bool extglob);
// Leaves one string on the stack, and stops.
void sh_compile_string(Program *program, const Word *word);
// Leaves the items on the stack, and stops.
void sh_compile_items(Program *program, const Assign *items, bool associative);
