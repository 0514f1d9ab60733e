// Processes that last from run to run.
#include "kernel/process/private.h"
#include "kernel/run.h"

enum { FIRST_KEPT_FD = 3, STEP_COST = 100 };
// In units of work: about 30 ms to wind up a job that was stopped, and 10 s for one between runs.
enum { STOP_ALLOWANCE = 3000000, ASK_ALLOWANCE = 1000000000 };

void lasting_begin(Lasting *lasting, Task *task, uint32_t kind, Str data) {
  if (!lasting->process) lasting->process = process_create(lasting->program, task);
  Process *process = lasting->process;
  process->task = task;
  process->is_lasting = process->heap.is_lasting = true;
  process->job = JOB_OFFERED;
  process->job_kind = kind;
  process->job_data.heap = &process->heap;
  buf_str(&process->job_data, data);
  for (size_t i = 0; i < process->kept_fds.count; i++) {
    task_set_fd(task, FIRST_KEPT_FD + (int)i, process->kept_fds.items[i]);
    file_release(process->kept_fds.items[i]);
  }
  process->kept_fds.count = 0;
}

Step lasting_step(Lasting *lasting, Task *task, Buf *reply) {
  (void)task;
  Process *process = lasting->process;
  process->reply = reply;
  Step step = process_step(process);
  process->reply = NULL;
  return process->job == JOB_NONE ? STEP_DONE : step;
}

void lasting_begin_stop(Process *process) {
  if (process->is_stopping) return;
  process->is_stopping = process->is_confined = true;
  process->allowance = STOP_ALLOWANCE;
  process->events |= AMLA_EVENT_STOP;
}

static void wind_up(Process *process) {
  lasting_begin_stop(process);
  while (process->job == JOB_TAKEN && !process->has_ended)
    if ((process->allowance -= STEP_COST) < 0 || process_step(process) == STEP_WAIT)
      process->has_ended = true;
}

void lasting_end(Lasting *lasting, Task *task) {
  Process *process = lasting->process;
  if (!process) return;
  // A signal ends the process, as it would any other.
  if (task->killed_by && !kernel.stopping) process->has_ended = true;
  int status = task->status;
  if (process->job == JOB_TAKEN) wind_up(process);
  task->status = status;
  if (process->has_ended || process->number < 0) {
    process_destroy(process);
    lasting->process = NULL;
    return;
  }
  for (size_t fd = FIRST_KEPT_FD; fd < task->fds.count; fd++)
    vec_push(&process->heap, &process->kept_fds, file_retain(task->fds.items[fd]));
  memset(process->fd_flags, 0, FIRST_KEPT_FD);
  process_forget_calls(process);
  buf_free(&process->job_data);
  process->events &= ~(uint32_t)AMLA_EVENT_STOP;
  process->is_stopping = process->is_confined = false;
  process->job = JOB_NONE;
  process->task = NULL;
}

int lasting_ask(Lasting *lasting, uint32_t kind, Str data, Buf *reply) {
  static const TaskType never_stepped = {0};
  Task *task = task_create(NULL, &never_stepped, 0);
  task->place = place_home();
  task->env = env_retain(settings.env);
  task->status = 1;
  lasting_begin(lasting, task, kind, data);
  Process *process = lasting->process;
  process->is_confined = true;
  process->allowance = ASK_ALLOWANCE;
  while (lasting_step(lasting, task, reply) == STEP_MORE && (process->allowance -= STEP_COST) > 0) {
  }
  lasting_end(lasting, task);
  int status = task->status;
  tasks_end_all();
  return status;
}

void lasting_scrub(Lasting *lasting, uint32_t kind, Scrub *scrub) {
  if (lasting->process) lasting_ask(lasting, kind, STR(""), NULL);
  Process *process = lasting->process;
  if (!process) return; // The job may have ended it.
  for (size_t i = 0; i < process->kept_fds.count; i++) {
    const File *file = process->kept_fds.items[i];
    if (!file) continue;
    scrub_keep_slice(scrub, &file->made);
    if (file->kind == FILE_PIPE) scrub_keep_slice(scrub, &file->pipe->unread);
    if (file_is_regular(file)) scrub_keep_slice(scrub, &file->node->contents);
  }
}

Result sys_job_next(Process *process, int status, Address reply, uint32_t size) {
  if (!process->is_lasting) return -SYS_ECHILD;
  if (process->job == JOB_OFFERED) return (Result)process->job_data.len;
  if (process->job == JOB_NONE) return AMLA_SYS_WAIT;
  Str bytes;
  if (process->reply && !copy_in_bytes(process, reply, size, &bytes))
    buf_str(process->reply, bytes);
  process->task->status = status;
  process->job = JOB_NONE;
  return AMLA_SYS_WAIT;
}

Result sys_job_take(Process *process, Address to) {
  if (process->job != JOB_OFFERED) return failure(ERR_INVAL);
  Result failed = copy_out(process, to, process->job_data.data, process->job_data.len);
  if (failed) return failed;
  buf_free(&process->job_data);
  process->job = JOB_TAKEN;
  return (Result)process->job_kind;
}
