// The machine that runs bytecode.
#pragma once

#include "shell/state.h"

// What a builtin or sh_run_command returns to be called again when the task wakes.
enum { STATUS_WAIT = -1 };
enum { DEPTH_MAX = 10000 }; // of functions, eval, source and traps

// Text that is being parsed and run, a line at a time.
typedef struct Source {
  SourceKind kind;
  Text text;
  size_t at;
  File *input; // if set, its unread bytes are the end of `text`, and commands may read them too
  int line;
  int trap;
  PipeStatus pipe_status; // from before the trap
  bool has_run;
  bool at_entry; // a DEBUG trap that comes before a function, rather than a command
} Source;

// What BASH_SOURCE says for a function that no file defined.
extern Text sh_name_main;

Step sh_step(Task *task);
// Follows instructions until `divert` is set.
void sh_execute(Shell *sh);

// After a command that is not a pipeline.
static inline void set_single_status(Shell *sh, int status) {
  sh->status = sh->pipe_status.single = status;
  sh->pipe_status.stages.count = 0;
}

static inline Frame *push_frame(Shell *sh, FrameKind kind) {
  vec_reserve(sh->heap, &sh->frames, sh->frames.count + 1);
  Frame *frame = &sh->frames.items[sh->frames.count++];
  frame->kind = (uint8_t)kind;
  frame->has_scope = frame->has_arguments = frame->returning = false;
  frame->had_error_trap = trap_active(sh, TRAP_ERR);
  frame->values = (uint32_t)sh->values.count;
  frame->words = (uint32_t)sh->words.count;
  frame->saved_fds = (uint32_t)sh->saved_fds.count;
  frame->children = (uint32_t)sh->children.count;
  frame->locals = (uint32_t)sh->locals.count;
  frame->unchecked = sh->unchecked;
  frame->status = 0;
  return frame;
}
// Whether it is a function's or a sourced file's.
static inline bool is_returnable(const Frame *frame) {
  return frame->kind == FRAME_CALL ||
         (frame->kind == FRAME_SOURCE && frame->call.source->kind == SOURCE_FILE);
}
void sh_pop_frame(Shell *sh);
// Acts on a `divert` that leaves frames.
void sh_unwind(Shell *sh);

// These push a frame, and go on in the new code. They take over `text`.
void sh_start_source(Shell *sh, SourceKind kind, Text text);
void sh_start_file(Shell *sh, Text text, Text path, const Text *arguments, size_t count);
void sh_call_function(Shell *sh, Text name, const Function *function, const Text *arguments,
                      size_t count);
// Leaves the function or the source whose frame is on top.
void sh_return(Shell *sh);
void sh_next_line(Shell *sh);
// Takes over `name`.
Caller *sh_push_caller(Shell *sh, Text name, Text file);
void sh_release_caller(Caller *caller);
// `define` is an OP_DEFINE.
bool sh_define_function(Shell *sh, Program *program, const Op *define);
// NULL if there is none.
Function *sh_edit_function(Shell *sh, Text name);

enum { FIND_FUNCTIONS = 1, FIND_BUILTINS = 2, FIND_IN_DEFAULT_PATH = 4, FIND_FOR_SUBSHELL = 8 };
// For a builtin, `words` ends in NULL. Gives the status, or STATUS_WAIT.
int sh_run_command(Shell *sh, Text *words, size_t count, unsigned find);
// Starts `process`, with `env`. Gives STATUS_WAIT, or the status of a failure.
int sh_spawn(Shell *sh, const char *program, Text *words, size_t count, Env *env);
// The same for the program that the words name, without a message.
Err sh_find_and_spawn(Shell *sh, Text *words, size_t count, unsigned find);
// From now on the shell only passes signals to `process`, and ends when it does.
void sh_become_command(Shell *sh);
void sh_run_simple(Shell *sh);
void sh_run_assign(Shell *sh, const Assign *assign, bool words_follow);
void sh_copy_input(Shell *sh);
const char *sh_search_path(Shell *sh, unsigned find);
// What to use instead of a command that the sandbox lacks, or NULL.
const char *sh_hint(const char *name);

bool sh_redirect(Shell *sh, const Redirect *redirect, bool from_word);
// Changes the descriptor until the top frame is popped.
void sh_replace_fd(Shell *sh, int fd, File *file);
void sh_restore_fds(Shell *sh, size_t height);
// For `exec`: the top frame's redirections stay.
void sh_keep_fds(Shell *sh);

void sh_copy_pipe_status(Heap *heap, PipeStatus *to, const PipeStatus *from);
void sh_fork(Shell *sh, const Op *op);
void sh_start_subshell(Shell *sh, const Op *op);
// Gives a stage or a $(...) its pipes, and records it as a child.
void sh_connect_child(Shell *sh, Task *child, ForkKind kind);
// These do without a subshell where nothing could tell. The first says whether it may be possible,
// and the second takes the place of that command's OP_RUN.
bool sh_begin_shortcut(Shell *sh, const Op *op);
void sh_end_shortcut(Shell *sh);
void sh_fork_end(Shell *sh);
void sh_collect(Shell *sh, RunKind kind);
// False if it must wait.
bool sh_join(Shell *sh, size_t count);
void sh_drop_children(Shell *sh, size_t height);
// Whether the child has ended.
static inline bool child_ended(Child *child) {
  if (child->task && task_reap(child->task, &child->status)) child->task = NULL;
  return !child->task;
}

// `action` is NULL for the default.
void sh_set_trap(Shell *sh, int trap, Text action);
// Says whether it started.
bool sh_start_trap(Shell *sh, int trap);
// Starts the trap of a signal that has arrived, or ends the shell. False if there was none.
bool sh_take_signal(Shell *sh);

// A line of `set -x`: begin, append, end.
Buf sh_trace_begin(Shell *sh);
void sh_trace_end(Shell *sh, Buf *line);
// A whole line. `value` is NULL for a list.
void sh_trace_assign(Shell *sh, const Assign *assign, Text subscript, Text value);
void sh_trace_words(Buf *line, const Text *words, size_t count);

void sh_test(Shell *sh, const Op *op);
bool sh_ask(void *shell, char letter, const char *operand);
// False when the loop ends. It may set DIVERT_WAIT instead.
bool sh_select(Shell *sh, const Ast *loop);
void sh_print_time(Shell *sh, Time elapsed, bool portable);
