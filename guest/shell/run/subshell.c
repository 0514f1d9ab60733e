// Subshells: tasks that start with counts on their parent's state, in the middle of its code.
#include "shell/expand/expand.h"
#include "shell/run/run.h"
#include "shell/vars/vars.h"

enum { SIGNAL_QUIT = 3, FIRST_SUBSTITUTION_FD = 63, ENDED_JOBS_MAX = 1 << 15 };

static void destroy(Task *task) {
  Shell *sh = task->state;
  sh_release(sh);
  sh_state_release(&sh->state);
}

static const TaskType subshell_type = {sh_step, destroy};

static bool input_is_redirected(const Shell *sh) {
  for (size_t i = sh->saved_fds.count; i-- > 0;)
    if (sh->saved_fds.items[i].fd == 0) return true;
  return sh->input_redirected;
}

static void inherit_traps(Shell *child, const Shell *sh, ForkKind kind) {
  uint64_t kept = 0;
  if (option_on(sh, SET_ERRTRACE)) kept |= UINT64_C(1) << TRAP_ERR;
  if (option_on(sh, SET_FUNCTRACE)) kept |= UINT64_C(1) << TRAP_DEBUG | UINT64_C(1) << TRAP_RETURN;
  child->traps = array_retain(sh->traps);
  child->active_traps = sh->active_traps & kept;
  child->running_traps = sh->running_traps & kept;
  child->traps_inherited = true;
  // The parent has run it for this command.
  child->debugged = kind >= FORK_STAGE && kind <= FORK_BACKGROUND &&
                    child->pc->code == OP_COMMAND && trap_active(child, TRAP_DEBUG);
}

void sh_copy_pipe_status(Heap *heap, PipeStatus *to, const PipeStatus *from) {
  *to = (PipeStatus){.single = from->single};
  for (size_t i = 0; i < from->stages.count; i++)
    vec_push(heap, &to->stages, from->stages.items[i]);
}

static Shell *create(Shell *sh, ForkKind kind) {
  // Made here, it is made once for all the subshells to come.
  sh_env(sh);
  Task *task = task_create(sh->task, &subshell_type, sizeof(Shell));
  Shell *child = task->state;
  sh_init(child, task);
  sh_state_copy(&child->state, &sh->state);
  child->state.random_seeded = false;
  child->pc = sh->pc;
  child->program = program_retain(sh->program);
  child->status = sh->status;
  sh_copy_pipe_status(child->heap, &child->pipe_status, &sh->pipe_status);
  child->options = sh->options;
  child->unchecked = sh->unchecked;
  child->level = sh->level;
  child->function_level = sh->function_level;
  child->depth = sh->depth;
  child->nesting = sh->nesting;
  child->subshells = sh->subshells + (child->pc->code != OP_COMMAND || kind == FORK_SUBSHELL ||
                                      kind >= FORK_BACKGROUND);
  child->substitutions = sh->substitutions + (kind >= FORK_SUBSTITUTE);
  child->line = sh->line;
  child->arguments = sh->arguments;
  array_retain(child->arguments.items);
  child->name = text_retain(sh->name);
  child->last_argument = text_retain(sh->last_argument);
  child->caller = sh->caller;
  if (child->caller) child->caller->refs++;
  child->pid = sh->pid;
  child->parent_pid = sh->parent_pid;
  child->last_job = sh->last_job;
  child->invoked_as = sh->invoked_as;
  child->getopts_offset = sh->getopts_offset;
  bool is_stage = kind == FORK_STAGE || kind == FORK_LAST_STAGE;
  child->input_redirected = input_is_redirected(sh) || (is_stage && sh->pipe) ||
                            kind == FORK_COPROCESS || kind == FORK_WRITE_TO;
  child->sees_jobs = kind != FORK_SUBSHELL && kind != FORK_BACKGROUND;
  inherit_traps(child, sh, kind);
  push_frame(child, FRAME_BASE);
  return child;
}

// Gives the child one end of a new pipe as `fd`, and returns the other.
static File *connect_pipe(Task *child, int fd) {
  File *reader, *writer;
  file_pipe(&reader, &writer);
  task_set_fd(child, fd, fd == 0 ? reader : writer);
  file_release(fd == 0 ? reader : writer);
  return fd == 0 ? writer : reader;
}

static void release_pipe(Shell *sh) {
  file_release(sh->pipe);
  sh->pipe = NULL;
}

// Keeps the list short, but not so short that `wait PID` would miss a status in real use.
static void forget_old_jobs(Shell *sh) {
  size_t kept = 0, count = sh->jobs.count;
  if (count < sh->jobs.cap) return;
  for (size_t i = 0; i < count; i++) {
    Job job = sh->jobs.items[i];
    bool unlisted = !job.number && count - i > 256;
    if (child_ended(&job.child) && (unlisted || count - i > ENDED_JOBS_MAX)) {
      sh_program_release(job.program);
    } else {
      sh->jobs.items[kept++] = job;
    }
  }
  sh->jobs.count = kept;
  if (kept > count / 2) vec_reserve(sh->heap, &sh->jobs, count + 1);
}

static void add_job(Shell *sh, Task *task, const Ast *command) {
  forget_old_jobs(sh);
  Job job = {.child = {task, 0, task->pid}, .number = command != NULL, .command = command};
  for (size_t i = sh->jobs.count; job.number == 1 && i-- > 0;)
    job.number += sh->jobs.items[i].number;
  if (command) job.program = program_retain(sh->program);
  vec_push(sh->heap, &sh->jobs, job);
  sh->last_job = task->pid;
}

// Takes over the file. Gives -1 after an error.
static int give_high_fd(Shell *sh, File *file, bool lasting) {
  int fd = FIRST_SUBSTITUTION_FD;
  while (fd > 2 && task_fd(sh->task, fd)) fd--;
  if (fd == 2) {
    sh_error(sh, "cannot make pipe for process substitution: %s", err_text(ERR_MFILE));
    sh_abort(sh);
    fd = -1;
  } else if (lasting) {
    task_set_fd(sh->task, fd, file);
  } else {
    sh_replace_fd(sh, fd, file);
    vec_last(&sh->saved_fds).substitution = true;
  }
  file_release(file);
  return fd;
}

static void start_coprocess(Shell *sh, Shell *child, const Ast *command) {
  Array *fds = NULL;
  sh_array_push(&fds, sh_text_int(give_high_fd(sh, connect_pipe(child->task, 1), true)));
  sh_array_push(&fds, sh_text_int(give_high_fd(sh, connect_pipe(child->task, 0), true)));
  sh_set_array(sh, command->name, fds);
  Text name = sh_text_append(text_retain(command->name), STR("_PID"));
  sh_set_named(sh, name, sh_text_int(child->task->pid));
  text_release(name);
}

static void start_job(Shell *sh, Shell *child, const Op *op) {
  File *nothing;
  child->task->ignored |= 1u << SIGNAL_INT | 1u << SIGNAL_QUIT;
  if (op->flag == FORK_COPROCESS) {
    start_coprocess(sh, child, op->ast);
  } else if (!child->input_redirected && !file_open(sh->task, "/dev/null", OPEN_READ, &nothing)) {
    task_set_fd(child->task, 0, nothing);
    file_release(nothing);
  }
  add_job(sh, child->task, op->ast->body);
  sh->status = 0;
}

static void start_process_substitution(Shell *sh, Shell *child, bool child_reads) {
  int fd = give_high_fd(sh, connect_pipe(child->task, child_reads ? 0 : 1), false);
  child->task->awaited = child_reads;
  add_job(sh, child->task, NULL);
  buf_printf(&sh->letters, "/dev/fd/%d", fd);
  word_end_run(sh, RUN_QUOTED);
}

void sh_connect_child(Shell *sh, Task *child, ForkKind kind) {
  if (kind != FORK_SUBSHELL) {
    if (sh->pipe && kind != FORK_SUBSTITUTE) task_set_fd(child, 0, sh->pipe);
    release_pipe(sh);
    if (kind != FORK_LAST_STAGE) sh->pipe = connect_pipe(child, 1);
  }
  vec_push(sh->heap, &sh->children, (Child){child, 0, child->pid});
}

void sh_start_subshell(Shell *sh, const Op *op) {
  ForkKind kind = op->flag;
  sh->pc = op + 1;
  Shell *child = create(sh, kind);
  sh->pc += op->number;
  if (kind == FORK_SUBSTITUTE) {
    child->loops = sh->loops;
    if (!shopt_on(sh, SHOPT_inherit_errexit) && !option_on(sh, SET_POSIX))
      child->options &= ~(1u << SET_ERREXIT);
  }
  if (kind == FORK_BACKGROUND || kind == FORK_COPROCESS) {
    start_job(sh, child, op);
  } else if (kind == FORK_READ_FROM || kind == FORK_WRITE_TO) {
    start_process_substitution(sh, child, kind == FORK_WRITE_TO);
  } else {
    sh_connect_child(sh, child->task, kind);
  }
}

void sh_fork(Shell *sh, const Op *op) {
  if (op->flag == FORK_LAST_STAGE && shopt_on(sh, SHOPT_lastpipe) && !option_on(sh, SET_MONITOR)) {
    push_frame(sh, FRAME_LAST_STAGE);
    sh_replace_fd(sh, 0, sh->pipe);
    release_pipe(sh);
    sh->debugged = op[1].code == OP_COMMAND && trap_active(sh, TRAP_DEBUG);
  } else if (!sh_begin_shortcut(sh, op)) {
    sh_start_subshell(sh, op);
  }
}

void sh_fork_end(Shell *sh) {
  if (top_frame(sh)->kind != FRAME_LAST_STAGE) {
    sh->divert = DIVERT_EXIT;
    return;
  }
  sh_pop_frame(sh);
  vec_push(sh->heap, &sh->children, (Child){.status = sh->status});
}

void sh_collect(Shell *sh, RunKind kind) {
  Str output;
  if (file_peek_all(sh->task, sh->pipe, &output) == IO_WAIT ||
      !child_ended(&vec_last(&sh->children))) {
    sh->divert = DIVERT_WAIT;
    return;
  }
  sh->status = sh->substitution_status = vec_pop(&sh->children).status;
  size_t start = sh->letters.len;
  if (sh_append_without_nuls(&sh->letters, output))
    sh_error(sh, "warning: command substitution: ignored null byte in input");
  while (sh->letters.len > start && sh->letters.data[sh->letters.len - 1] == '\n')
    sh->letters.len--;
  word_end_run(sh, kind);
  release_pipe(sh);
}

bool sh_join(Shell *sh, size_t count) {
  Child *children = sh->children.items + sh->children.count - count;
  for (size_t i = count; i-- > 0;) {
    if (child_ended(&children[i])) continue;
    sh->divert = DIVERT_WAIT;
    return false;
  }
  sh->pipe_status.stages.count = 0;
  for (size_t i = 0; i < count; i++) {
    vec_push(sh->heap, &sh->pipe_status.stages, children[i].status);
    if (i == 0 || children[i].status || !option_on(sh, SET_PIPEFAIL))
      sh->status = children[i].status;
  }
  sh->children.count -= count;
  return true;
}

void sh_drop_children(Shell *sh, size_t height) {
  while (sh->children.count > height) {
    Task *task = vec_pop(&sh->children).task;
    if (task) task_detach(task);
  }
}
