#include "kernel/run.h"

#include "kernel/private.h"
#include "lib/base/wire.h"

// Requests wait this long for others to join them, and jobs this long after the script's end.
enum { BATCH_SLICES = 8, GRACE_SLICES = 64, STATUS_STOPPED = 137 };

Settings settings;

static File *input;
static Place shared_folder;
static uint32_t main_ended_at;
static bool main_seen_ended, stuck;

void run_begin(Slice contents) {
  kernel = (Kernel){0};
  work = (Work){.left = 1 << 14};
  main_seen_ended = stuck = false;
  input = file_from_slice(contents);
  random_forget_seed();
  calls_begin();
}

static void give_fd(Task *task, int fd, File *file) {
  task_set_fd(task, fd, file);
  file_release(file);
}

Task *run_main_task(const TaskType *type, size_t state_size) {
  Task *task = kernel.main = task_create(NULL, type, state_size);
  task->place = place_home();
  task->env = env_retain(settings.env);
  give_fd(task, 0, input);
  give_fd(task, 1, file_to_host(1));
  give_fd(task, 2, file_to_host(2));
  return task;
}

bool run_enter_folder(Task *task) {
  if (!shared_folder.folder || shared_folder.folder == task->place.folder) return false;
  Buf path = {.heap = &task->heap};
  if (place_path(&shared_folder, &path)) return false;
  Place entered = place_copy(&shared_folder);
  entered.umask = task->place.umask;
  place_release(&task->place);
  task->place = entered;
  return true;
}

void run_leave_folder(Task *task) {
  if (shared_folder.folder) place_release(&shared_folder);
  shared_folder = place_copy(&task->place);
}

const Place *run_folder(void) { return shared_folder.folder ? &shared_folder : NULL; }

void run_note_denial(void) { kernel.ended_by_denial = true; }

void run_note_limit(AmlaLimit limit) { kernel.limit = limit; }

bool run_has_printed(void) { return kernel.has_printed; }

void run_stop(void) { kernel_stop(); }

void run_resume(uint32_t id, AmlaOutcome outcome, Slice value) { calls_answer(id, outcome, value); }

void run_tell_host(const char *message) { amla_host_output(2, message, (uint32_t)strlen(message)); }

static bool is_over(void) {
  if (kernel.stopping || stuck) return true;
  if (!kernel.main->ended) return false;
  if (!main_seen_ended) main_ended_at = kernel.slices;
  main_seen_ended = true;
  bool in_grace = scheduler_has_ready() && kernel.slices - main_ended_at < GRACE_SLICES;
  return !in_grace && !tasks_any_awaited();
}

static AmlaStepCode finish(Buf *reply) {
  Task *main = kernel.main;
  int status = kernel.stopping ? STATUS_STOPPED : main->ended ? main->status : 1;
  if (!kernel.stopping && !main->ended)
    run_tell_host("amla: deadlock: every process is waiting for another\n");
  else if (status == 0 && kernel.live_tasks)
    run_tell_host(
        "amla: background jobs were ended with the script; use `wait` to let them finish\n");
  kernel_stop();
  tasks_end_all();
  wire_u32(reply, (uint32_t)status);
  wire_u32(reply, kernel.limit);
  wire_u32(reply, kernel.ended_by_denial);
  heap_free(&sandbox_heap, main);
  kernel = (Kernel){0};
  work = (Work){0};
  return AMLA_STEP_DONE;
}

AmlaStepCode run_step(Buf *reply) {
  uint32_t began = kernel.slices, alarms_checked = began;
  while (!is_over()) {
    if (!scheduler_has_ready() || kernel.slices != alarms_checked) scheduler_ring_alarms();
    alarms_checked = kernel.slices;
    bool ran = scheduler_round();
    if (!ran && !calls_are_open() && !task_next_alarm()) {
      stuck = true;
    } else if (!ran || (calls_are_open() && kernel.slices - began >= BATCH_SLICES)) {
      if (kernel.stopping) break;
      wire_u64(reply, (uint64_t)task_next_alarm());
      calls_send(reply);
      return ran ? AMLA_STEP_BUSY : AMLA_STEP_WAITING;
    }
  }
  return finish(reply);
}

bool run_attach(Str name, Str data) {
  if (kernel.attachments == AMLA_ATTACHMENTS_MAX ||
      data.len > AMLA_ATTACHED_SIZE_MAX - kernel.attached_size)
    return false;
  kernel.attachments++;
  kernel.attached_size += data.len;
  Buf head = {.heap = &sandbox_heap};
  wire_bytes(&head, name);
  wire_u32(&head, (uint32_t)data.len);
  amla_host_output(AMLA_STREAM_ATTACHED, head.data, (uint32_t)head.len);
  if (amla_host_output(AMLA_STREAM_ATTACHED, data.data, (uint32_t)data.len)) kernel_stop();
  buf_free(&head);
  return true;
}
