// The system calls that start, signal and wait for other tasks.
#include "kernel/exec.h"
#include "kernel/process/private.h"
#include "lib/base/wire.h"

enum { NO_HANG = 1, SIGNAL_CHLD = 17, SIGNAL_LAST = 64 };

static Words split_words(Heap *heap, Str bytes) {
  Words words = {0};
  for (Str word; bytes.len && str_split(&bytes, '\0', &word);)
    vec_push(heap, &words, str_copy(heap, word));
  return words;
}

// `flags` is what the child's descriptors have.
static Result take_action(Process *process, Task *model, uint8_t *flags, Fields *fields) {
  AmlaFileAction action = fields_u32(fields);
  uint32_t number = fields_u32(fields), argument = fields_u32(fields), mode = fields_u32(fields);
  const char *path = str_copy(&process->scratch, wire_read_bytes(fields));
  if (action == AMLA_ACTION_CHDIR) return failure(place_change(&model->place, path));
  if (number >= AMLA_ANSWERS_FD) return failure(ERR_BADF);
  int fd = (int)number;
  File *file = NULL;
  Result failed = 0;
  switch (action) {
  case AMLA_ACTION_FCHDIR: return change_to_folder(model, fd);
  case AMLA_ACTION_CLOSE_FROM:
    memset(flags + fd, FD_CLOSES_ON_EXEC, AMLA_ANSWERS_FD - number);
    return 0;
  case AMLA_ACTION_CLOSE: break;
  case AMLA_ACTION_OPEN: failed = open_file(model, path, argument, mode, &file); break;
  case AMLA_ACTION_DUP2:
    file = file_retain(task_fd(model, (int)argument));
    failed = file ? 0 : failure(ERR_BADF);
    break;
  default: return failure(ERR_INVAL);
  }
  if (failed) return failed;
  task_set_fd(model, fd, file);
  file_release(file);
  flags[fd] = action == AMLA_ACTION_OPEN ? fd_flags_of(argument) : 0;
  return 0;
}

// Makes the task what the child should inherit, and starts the child.
static Result spawn_from(Process *process, Task *model, Fields *fields) {
  Heap *scratch = &process->scratch;
  char *program = str_copy(scratch, wire_read_bytes(fields));
  const char *folders = str_copy(scratch, wire_read_bytes(fields));
  model->ignored &= ~fields_u32(fields);
  Words arguments = split_words(scratch, wire_read_bytes(fields));
  Words variables = split_words(scratch, wire_read_bytes(fields));
  if (!arguments.count) vec_push(scratch, &arguments, program);
  size_t kept = 0;
  for (size_t i = 0; i < variables.count; i++)
    if (strchr(variables.items[i], '=')) variables.items[kept++] = variables.items[i];
  task_set_env(model, env_create(variables.items, kept));

  uint8_t flags[AMLA_ANSWERS_FD];
  memcpy(flags, process->fd_flags, sizeof flags);
  while (fields->size && !work_interrupted(10)) {
    Result failed = take_action(process, model, flags, fields);
    if (failed) return failed;
  }
  if (fields->broken) return failure(ERR_INVAL);
  for (int fd = (int)model->fds.count; fd-- > 0;)
    if (fd >= FDS_MAX || flags[fd] & FD_CLOSES_ON_EXEC) task_set_fd(model, fd, NULL);

  Buf path = {.heap = scratch};
  Task *child;
  Err err = exec_find(model, program, folders, &path);
  if (!err) err = exec_spawn(model, buf_cstr(&path), (int)arguments.count, arguments.items, &child);
  return err ? failure(err == ERR_ISDIR ? ERR_ACCES : err) : child->pid;
}

Result sys_spawn(Process *process, Address request, uint32_t size) {
  Str bytes;
  Result failed =
      process->is_confined ? failure(ERR_INTR) : copy_in_bytes(process, request, size, &bytes);
  if (failed) return failed;
  // A child inherits from its parent's task, so for a moment that has copies to change.
  Task *task = process->task;
  Place place = place_copy(&task->place);
  Env *env = env_retain(task->env);
  uint32_t ignored = task->ignored;
  size_t count = task->fds.count;
  File **files = HEAP_ARRAY(&process->scratch, File *, count);
  for (size_t fd = 0; fd < count; fd++) files[fd] = file_retain(task->fds.items[fd]);

  Result result = spawn_from(process, task, &(Fields){bytes.data, bytes.len, false});

  for (size_t fd = MAX(count, task->fds.count); fd-- > 0;) {
    File *file = fd < count ? files[fd] : NULL;
    task_set_fd(task, (int)fd, file);
    file_release(file);
  }
  task->ignored = ignored;
  task_set_env(task, env);
  place_release(&task->place);
  task->place = place;
  return result;
}

void process_check_children(Process *process) {
  Task *task = process->task;
  if (!(task->caught & 1u << SIGNAL_CHLD)) return;
  uint32_t ended = 0;
  for (const Task *child = task->first_child; child; child = child->next_sibling)
    ended += child->ended;
  if (ended > process->ended_children) task->pending |= 1u << SIGNAL_CHLD;
  process->ended_children = ended;
}

Result sys_wait4(Process *process, int pid, Address status, uint32_t options) {
  Task *oldest_ended = NULL;
  bool has_any = false;
  for (Task *child = process->task->first_child; child; child = child->next_sibling) {
    work_note(1);
    if (pid > 0 && child->pid != pid) continue;
    has_any = true;
    if (child->ended) oldest_ended = child;
  }
  if (!oldest_ended) return !has_any ? -SYS_ECHILD : options & NO_HANG ? 0 : AMLA_SYS_WAIT;
  int32_t value = oldest_ended->killed_by ? oldest_ended->killed_by : oldest_ended->status << 8;
  if (status && copy_out(process, status, &value, sizeof value)) return -SYS_EFAULT;
  pid = oldest_ended->pid;
  task_detach(oldest_ended);
  process->ended_children -= process->ended_children > 0;
  return pid;
}

// A group is a task and its descendants.
Result sys_kill(Process *process, int pid, uint32_t signal) {
  if (signal > SIGNAL_LAST || pid == INT32_MIN) return failure(ERR_INVAL);
  int leader = pid < 0 ? -pid : pid;
  Task *target = pid ? task_find(leader) : process->task;
  if (target) (pid > 0 ? task_signal : task_signal_tree)(target, (int)signal);
  // A child that has ended is there until it is waited for.
  for (Task *child = process->task->first_child; child && !target; child = child->next_sibling)
    if (child->pid == leader) target = child;
  return target ? 0 : failure(ERR_SRCH);
}
