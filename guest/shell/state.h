// A running shell: the state of one task. Scripts go from syntax/ through compile/ to run/, which
// calls on expand/, vars/ and builtins/.
#pragma once

#include "kernel/out.h"
#include "shell/compile/bytecode.h"
#include "shell/data/array.h"
#include "shell/data/cache.h"
#include "shell/data/cursor.h"
#include "shell/data/table.h"
#include "shell/options.h"

enum {
  VAR_INDEXED = 1,
  VAR_ASSOC = 2,
  VAR_CAPITAL = 4,
  VAR_INTEGER = 8,
  VAR_NAMEREF = 16,
  VAR_READONLY = 32,
  VAR_TRACE = 64,
  VAR_EXPORT = 128,
  VAR_LOWER = 256,
  VAR_UPPER = 512,
  VAR_ARRAY = VAR_INDEXED | VAR_ASSOC,
  VAR_CASES = VAR_CAPITAL | VAR_LOWER | VAR_UPPER
};
// The letters of the attributes, from the lowest bit.
#define VAR_LETTERS "aAcinrtxlu"

// A variable with neither `value` nor `array` is declared but unset. A shared one never changes.
typedef struct Var {
  uint32_t refs;
  uint16_t flags;
  uint8_t special; // see vars/specials.c
  bool temporary;  // as in `name=value command`
  int level;       // of its scope; 0 is global
  Text value;
  Array *array;
  struct Var *shadowed; // of a lower level
} Var;

typedef struct {
  uint32_t refs;
  bool exported, readonly, traced;
  Program *program;
  const Ast *ast;
  const Op *code;
  Text file;
} Function;

// A function or a sourced file that is running, as FUNCNAME and BASH_SOURCE show it.
typedef struct Caller {
  uint32_t refs;
  struct Caller *outer;
  Text name, file;
  int line;       // of the call
  bool is_script; // the outermost, rather than a call
  bool is_run;    // a script without a file, which FUNCNAME leaves out
} Caller;

// What a subshell shares with its parent, and what the sandbox's own shell keeps between runs.
typedef struct {
  Table *vars, *functions, *aliases, *hashed, *disabled;
  Array *folders; // pushd's, the oldest first
  Text pwd;
  Env *env; // of the exported variables, or NULL if that must be made again
  uint64_t shopts;
  Time seconds_zero; // when SECONDS was 0
  Time started;
  uint32_t random_seed, last_random;
  bool random_seeded;
} ShellState;

enum { TRAP_EXIT = 0, TRAP_DEBUG = SIGNAL_COUNT, TRAP_ERR, TRAP_RETURN, TRAP_COUNT };

typedef enum { SOURCE_SCRIPT, SOURCE_EVAL, SOURCE_FILE, SOURCE_TRAP } SourceKind;

typedef enum {
  FRAME_BASE, // of a subshell
  FRAME_COMMAND,
  FRAME_LOOP,
  FRAME_TIME,
  FRAME_NEGATION,
  FRAME_LAST_STAGE, // under `shopt -s lastpipe`
  FRAME_CALL,
  FRAME_SOURCE
} FrameKind;

typedef struct {
  Array *items;
  size_t shifted;
  bool were_set; // by `set`, which outlasts the arguments of `source`
} Arguments;

// Popping a frame puts back everything that it records.
typedef struct {
  uint8_t kind;
  bool has_scope, has_arguments, had_error_trap, returning;
  uint32_t values, words, saved_fds, children, locals;
  int unchecked, status;
  const Op *resume; // a loop's end, or where a call or a source returns to
  union {
    struct {
      size_t next, count;
    } loop;
    Time started;
    struct {
      Program *program;
      Arguments arguments;
      uint64_t hidden_traps;
      int line, loops, function_level;
      uint32_t saved_options; // for `local -`, with SAVED_OPTIONS set
      struct Source *source;
    } call;
  };
} Frame;
enum { SAVED_OPTIONS = 1 << SET_COUNT };

typedef struct {
  uint32_t end;
  RunKind kind;
} Run;

// Where a word that is being built starts in `letters` and `runs`.
typedef struct {
  size_t letters, runs;
} WordStart;

typedef struct {
  int fd;
  bool substitution; // of <(...), which `exec` does not keep
  File *file;
} SavedFd;

typedef struct {
  Task *task; // NULL once it has ended
  int status, pid;
} Child;

typedef struct {
  Child child;
  int number; // 0 if `jobs` does not list it
  Program *program;
  const Ast *command;
} Job;

typedef struct {
  Text name;
  int level;
} Local;

typedef struct {
  VEC(int) stages; // empty after a command that was not a pipeline
  int single;
} PipeStatus;

// Why the instructions stop following one another.
typedef enum {
  DIVERT_NONE,
  DIVERT_WAIT, // the instruction runs again when the task wakes
  DIVERT_YIELD,
  DIVERT_STOP,
  DIVERT_ABORT, // an error drops the rest of the line
  DIVERT_RETURN,
  DIVERT_BREAK,
  DIVERT_CONTINUE,
  DIVERT_FAIL, // `set -e` leaves all functions, and then exits
  DIVERT_EXIT,
  DIVERT_DONE
} Divert;

struct Shell {
  ShellState state;
  Task *task;
  Heap *heap; // the task's
  const Op *pc;
  Program *program;
  Divert divert;
  int divert_count; // of loops
  int status, substitution_status;
  int truth; // the status of the latest test
  uint32_t options;
  int unchecked, loops, level, function_level, depth, nesting, wrappers, line;
  int subshells, substitutions; // how many enclose this shell
  Arguments arguments;
  Text name;          // $0
  Text last_argument; // $_
  Caller *caller;
  int pid, parent_pid, last_job;
  char invoked_as; // 'c' or 's', for $-

  Texts values;
  Buf letters;
  VEC(Run) runs;
  VEC(WordStart) words;
  VEC(Frame) frames;
  VEC(SavedFd) saved_fds;
  VEC(Local) locals;
  VEC(int64_t) numbers;
  PipeStatus pipe_status;

  VEC(Child) children; // foreground subshells
  VEC(Job) jobs;
  size_t job_cursor; // where the latest search by pid ended
  bool sees_jobs;    // those of its parent, as in $(jobs)
  Child process;     // the command that is running, if it has a `task`
  File *pipe;        // to the next stage, or from a $(...)
  bool replaced;     // by `process`, as after exec
  bool resuming;     // the current instruction has waited
  Time wait_until;
  size_t progress, scanned; // a waiting builtin's own
  // The OP_FORK whose command's words this shell is expanding, and where they start in `values`.
  const Op *shortcut;
  size_t shortcut_values;

  Array *traps;
  uint64_t active_traps, running_traps;
  bool exiting, debugged, traps_inherited, input_redirected;
  const Ast *command; // for BASH_COMMAND
  Program *command_program;

  size_t getopts_offset;
  Var special; // the latest special variable that was read
  Cache cache;
  TextCursor cursor;
  // The environment from before the `name=value command` whose scope is at that level, or NULL.
  Env *outer_env;
  int outer_env_level;
};

static inline bool option_on(const Shell *sh, SetOption option) {
  return sh->options >> option & 1;
}
static inline bool shopt_on(const Shell *sh, Shopt shopt) { return sh->state.shopts >> shopt & 1; }
static inline bool trap_active(const Shell *sh, int trap) { return sh->active_traps >> trap & 1; }
static inline Frame *top_frame(const Shell *sh) { return &vec_last(&sh->frames); }
static inline bool is_subshell(const Shell *sh) { return sh->frames.items[0].kind == FRAME_BASE; }
static inline size_t argument_count(const Shell *sh) {
  return array_count(sh->arguments.items) - sh->arguments.shifted;
}
// Counts from 0 for $1.
static inline Text argument_at(const Shell *sh, size_t index) {
  return array_at(sh->arguments.items, sh->arguments.shifted + index)->value;
}
// Takes over one count.
static inline void push_value(Shell *sh, Text text) { vec_push(sh->heap, &sh->values, text); }
static inline void drop_values(Shell *sh, size_t height) {
  while (sh->values.count > height) text_release(vec_pop(&sh->values));
}

// Prints "bash: line 3: " and the message.
void sh_error(Shell *sh, const char *format, ...) PRINTF_LIKE(2, 3);
// These follow an error, and return false. The first drops the rest of the line, the last ends the
// shell, and sh_abort does the last under `set -e` and otherwise the first.
bool sh_abort_line(Shell *sh);
bool sh_abort(Shell *sh);
bool sh_fatal(Shell *sh, int status);
// The file whose code is running, or NULL.
Text sh_current_file(const Shell *sh);

// After a change to what is exported.
void sh_forget_env(Shell *sh);

// Gives `to` counts of its own.
void sh_state_copy(ShellState *to, const ShellState *from);
void sh_state_release(ShellState *state);
// Prepares a zeroed shell.
void sh_init(Shell *sh, Task *task);
void sh_set_arguments(Shell *sh, const Text *items, size_t count);
// Releases all but `state`, wherever the shell had got to.
void sh_release(Shell *sh);
