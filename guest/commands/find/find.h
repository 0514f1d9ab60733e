// find compiles its expression to a row of steps with jumps, so that it can wait for a command in
// the middle of one.
#pragma once

#include "commands/kit/file_info.h"
#include "lib/regex/regex.h"
#include "vfs/walk.h"

typedef enum {
  // These act on the value that the latest step left.
  OP_NOT,
  OP_JUMP_IF_TRUE,
  OP_JUMP_IF_FALSE,
  // Tests.
  OP_CONSTANT,
  OP_NAME,
  OP_PATH,
  OP_LINK_NAME,
  OP_REGEX,
  OP_TYPE,
  OP_OTHER_TYPE,
  OP_SIZE,
  OP_EMPTY,
  OP_MODE,
  OP_LINKS,
  OP_INODE,
  OP_OWNER,
  OP_ACCESS,
  OP_TIME,
  OP_PRUNE,
  OP_QUIT,
  // Actions, which turn off the default -print.
  OP_PRINT,
  OP_PRINTF,
  OP_LIST,
  OP_DELETE,
  OP_EXEC
} Op;

// A command, and for "{} +" the command line that it is filling.
typedef struct {
  char **words;
  size_t count;
  bool batched, in_folder;
  Words batch;
  size_t batch_size;
  char *folder; // of the paths, for -execdir
} Exec;

typedef struct {
  Op op;
  int variant;       // flags for a pattern, which time, the byte that ends a path, and so on
  int64_t low, high; // a number must lie between these; `low` is also a jump's target and a mode
  int64_t unit;      // of a size; or for a mode, the mode for folders
  Str text;
  Regex *regex;
  File *file; // NULL is standard output
  Exec *exec;
} Instruction;

typedef struct {
  VEC(Instruction) program;
  char **roots;
  size_t root_count, next_root;
  int64_t min_depth, max_depth;
  bool depth_first;
  Zone zone;
  Time now; // the tests take it when they are parsed

  Walk walk;
  size_t at; // the next instruction for the current entry
  bool value, walked;
  Task *child;
  bool child_is_batch;
  Buf scratch;
} State;

// False after a message.
bool find_parse(Task *task);
bool find_test(Task *task, const Instruction *instruction);
// Writes to `out`.
void find_format(Task *task, Buf *out, Str format);
void find_list(Task *task, Buf *out);

// `which` is 'a', 'c' or 'm'.
static inline Time find_time(const Stat *stat, int which) {
  if (which == 'a') return stat->atime;
  return which == 'c' ? stat->ctime : stat->mtime;
}
