// Where every system call arrives, and the calls that concern only the process itself.
#include "kernel/process/private.h"
#include "kernel/run.h"
#include "lib/base/wire.h"

enum { CALL_UNITS = 10, TEXT_CHUNK = 256, UNAME_FIELD = 65, AMPLE_WORK = 1 << 30 };

Process *process_current;

static Result copy(Process *process, AmlaCopy direction, Address address, void *data, size_t size) {
  if (!size) return 0;
  work_note(size / 128);
  // Address 0 is in the memory, but is never meant.
  if (!address) return -SYS_EFAULT;
  return amla_host_process_copy((uint32_t)process->number, direction, address, data,
                                (uint32_t)size);
}

Result copy_in(Process *process, Address from, void *to, size_t size) {
  return copy(process, AMLA_COPY_FROM_PROCESS, from, to, size);
}

Result copy_out(Process *process, Address to, const void *from, size_t size) {
  return copy(process, AMLA_COPY_TO_PROCESS, to, (void *)from, size);
}

Result copy_in_bytes(Process *process, Address from, uint32_t size, Str *bytes) {
  // The last byte is tried first, so that a false size allocates nothing.
  char last;
  if (size && (size > UINT32_MAX - from || copy_in(process, from + size - 1, &last, 1)))
    return -SYS_EFAULT;
  char *data = heap_alloc(&process->scratch, size_add(size, 1));
  data[size] = '\0';
  *bytes = (Str){data, size};
  return copy_in(process, from, data, size);
}

Result copy_in_text(Process *process, Address from, const char **text) {
  Buf copied = {.heap = &process->scratch};
  while (copied.len < VFS_PATH_MAX) {
    // An aligned chunk cannot cross the end of the memory.
    size_t size = TEXT_CHUNK - (from + copied.len) % TEXT_CHUNK;
    char *chunk = buf_reserve(&copied, size);
    if (copy_in(process, from + (Address)copied.len, chunk, size)) return -SYS_EFAULT;
    *text = copied.data;
    if (memchr(chunk, '\0', size)) return 0;
    copied.len += size;
  }
  return failure(ERR_NAMETOOLONG);
}

Result offer(Process *process, Address to, uint32_t room, Str data) {
  Result failed = data.len <= room ? copy_out(process, to, data.data, data.len) : 0;
  return failed ? failed : (Result)data.len;
}

static void add_word(Buf *words, const char *word) {
  buf_str(words, (Str){word, strlen(word) + 1});
}

static Result sys_startup(Process *process, Address to, uint32_t room) {
  Task *task = process->task;
  Buf data = {.heap = &process->scratch};
  wire_u32(&data, task->ignored);
  wire_u32(&data, (uint32_t)task->argc + 1);
  add_word(&data, task->name ? task->name : process->program);
  for (int i = 0; i < task->argc; i++) add_word(&data, task->argv[i]);
  for (size_t i = 0; i < task->env->count; i++) add_word(&data, task->env->entries[i]);
  return offer(process, to, room, buf_view(&data));
}

static uint32_t events_for(const Process *process) {
  return process->events | (work.yield && !process->is_pinned ? AMLA_EVENT_YIELD : 0);
}

static Result sys_events(Process *process, Address signals) {
  Task *task = process->task;
  uint32_t events = events_for(process);
  copy_out(process, signals, &task->pending, sizeof task->pending);
  process->events = task->pending = 0;
  return (Result)events;
}

static Result sys_getrandom(Process *process, Address to, uint32_t size) {
  size = MIN(size, AMLA_RANDOM_MAX);
  char *data = heap_alloc(&process->scratch, size);
  random_bytes(data, size);
  return offer(process, to, size, (Str){data, size});
}

static Result sys_uname(Process *process, Address to) {
  static const char *const values[] = {SYSTEM_NAMES, "(none)"};
  char fields[COUNT_OF(values)][UNAME_FIELD] = {0};
  for (size_t i = 0; i < COUNT_OF(values); i++) memcpy(fields[i], values[i], strlen(values[i]));
  return copy_out(process, to, fields, sizeof fields);
}

static Result sys_tasks(Process *process, Address to, uint32_t room) {
  Buf records = {.heap = &process->scratch};
  tasks_describe(&records);
  return offer(process, to, room, buf_view(&records));
}

static Result sys_umask(Task *task, uint32_t mask) {
  uint32_t before = task->place.umask;
  task->place.umask = mask & 0777;
  return (Result)before;
}

static Result dispatch(Process *process, AmlaSyscall number, const uint32_t *arguments) {
  Task *task = process->task;
  uint32_t a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3], e = arguments[4];
  int fd = (int)a;
  switch (number) {
  case AMLA_SYS_read: return sys_read(process, fd, b, c);
  case AMLA_SYS_write: return sys_write(process, fd, b, c);
  case AMLA_SYS_readv:
  case AMLA_SYS_writev: return sys_transfer_parts(process, number == AMLA_SYS_writev, fd, b, c);
  case AMLA_SYS_pread64: return sys_pread(process, fd, b, c, join(d, e));
  case AMLA_SYS_pwrite64: return sys_pwrite(process, fd, b, c, join(d, e));
  case AMLA_SYS__llseek: return sys_llseek(process, fd, join(c, b), d, e);
  case AMLA_SYS_getdents64: return sys_getdents(process, fd, b, c);
  case AMLA_SYS_poll: return sys_poll(process, a, b);
  case AMLA_SYS_fsync: return task_fd(task, fd) ? 0 : failure(ERR_BADF);

  case AMLA_SYS_openat: return sys_openat(process, fd, b, c, d);
  case AMLA_SYS_close: return sys_close(process, fd);
  case AMLA_SYS_dup: return sys_dup(process, fd, 0, 0);
  case AMLA_SYS_dup3: return sys_dup3(process, fd, b, c);
  case AMLA_SYS_pipe2: return sys_pipe2(process, a, b);
  case AMLA_SYS_fcntl64: return sys_fcntl(process, fd, b, c);
  case AMLA_SYS_ioctl: return sys_ioctl(process, fd, b, c);
  case AMLA_SYS_flock: return sys_flock(process, fd, b);

  case AMLA_SYS_map: return sys_map(process, fd, b, c, join(d, e));
  case AMLA_SYS_unmap: return sys_unmap(process, a);

  case AMLA_SYS_spawn: return sys_spawn(process, a, b);
  case AMLA_SYS_wait4: return sys_wait4(process, (int)a, b, c);
  case AMLA_SYS_kill: return sys_kill(process, (int)a, b);

  case AMLA_SYS_call_start: return sys_call_start(process, arguments);
  case AMLA_SYS_call_wait: return sys_call_wait(process, a, b);
  case AMLA_SYS_call_take: return sys_call_take(process, a, b);
  case AMLA_SYS_tools: return offer(process, a, b, slice_view(settings.tools));
  case AMLA_SYS_tasks: return sys_tasks(process, a, b);
  case AMLA_SYS_tool_match: return sys_tool_match(process, a, b, c, arguments[3]);
  case AMLA_SYS_job_next: return sys_job_next(process, (int)a, b, c);
  case AMLA_SYS_job_take: return sys_job_take(process, a);

  case AMLA_SYS_startup: return sys_startup(process, a, b);
  case AMLA_SYS_events: return sys_events(process, a);
  case AMLA_SYS_clock_gettime64: return sys_clock_gettime(process, a, b);
  case AMLA_SYS_getrandom: return sys_getrandom(process, a, b);
  case AMLA_SYS_uname: return sys_uname(process, a);
  case AMLA_SYS_zone: return sys_zone(process, a, b);
  case AMLA_SYS_format_time: return sys_format_time(process, a, b, c, d, e);
  case AMLA_SYS_umask: return sys_umask(task, a);
  case AMLA_SYS_getpid: return task->pid;
  case AMLA_SYS_getppid: return task->parent ? task->parent->pid : 1;
  case AMLA_SYS_getuid: return VFS_UID;
  case AMLA_SYS_work: break;
  case AMLA_SYS_alarm: task_set_alarm(task, (Time)MIN(join(a, b), INT64_MAX)); break;
  case AMLA_SYS_signals:
    task->caught = a;
    task->ignored = b;
    break;
  case AMLA_SYS_note_end:
    if (task != kernel.main || kernel.stopping) break;
    if (a) run_note_denial();
    if (b == AMLA_LIMIT_RECURSION || b == AMLA_LIMIT_DISK || b == AMLA_LIMIT_FILES)
      run_note_limit(b);
    break;
  case AMLA_SYS_out_of_memory: out_of_memory();
  case AMLA_SYS_exit_group:
    task->status = (int)a;
    process->has_ended = true;
    break;
  default: return sys_on_paths(process, number, arguments);
  }
  return 0;
}

// Ends the process if its task is being ended, unless it lasts and may wind up its job.
static void heed_interruption(Process *process) {
  if (!work.interrupted) return;
  if (process->is_lasting && kernel.stopping)
    lasting_begin_stop(process);
  else
    process->has_ended = true;
}

// The file whose contents a call reads or changes, if the process may also have it mapped.
static const Node *mapped_node(const Process *process, AmlaSyscall number, int fd) {
  bool uses_contents =
      (number >= AMLA_SYS_read && number <= AMLA_SYS_pwrite64) || number == AMLA_SYS_ftruncate64;
  const File *file = process->mappings.count && uses_contents ? task_fd(process->task, fd) : NULL;
  return file ? file->node : NULL;
}

static Result serve(Process *process, uint32_t flagged, const uint32_t *arguments) {
  if (flagged & AMLA_SYS_DEFERRABLE && (events_for(process) || process->task->pending))
    return AMLA_SYS_DEFERRED;
  size_t pins = blob_pins_begin();
  AmlaSyscall number = flagged & AMLA_SYS_NUMBER;
  const Node *mapped = mapped_node(process, number, (int)arguments[0]);
  if (mapped) mappings_write_back(process, mapped);
  Result result = dispatch(process, number, arguments);
  if (mapped) mappings_refresh(process, mapped);
  blob_pins_end(pins);
  heap_destroy(&process->scratch);
  return result;
}

int32_t amla_syscall(uint32_t number, uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e,
                     uint32_t f) {
  Process *process = process_current;
  const uint32_t arguments[] = {a, b, c, d, e, f};
  uint32_t units = (number & AMLA_SYS_NUMBER) == AMLA_SYS_work ? MAX(a, CALL_UNITS) : CALL_UNITS;
  process->is_pinned = number & AMLA_SYS_PINNED;
  if (!process->is_confined) {
    work_spend(units);
    heed_interruption(process);
  }
  Result result = 0;
  if (process->is_confined) {
    // Its calls take effect though the run is stopping, so that it can flush what it has written.
    Work outer = work;
    work = (Work){.left = AMPLE_WORK};
    result = serve(process, number, arguments);
    process->allowance -= (int64_t)units + (work.yield ? 0 : AMPLE_WORK - work.left);
    process->has_ended |= process->allowance < 0;
    work = outer;
  } else if (!process->has_ended) {
    result = serve(process, number, arguments);
    heed_interruption(process);
  }
  return process->has_ended ? AMLA_PROCESS_ENDED : result;
}
