// jobs, wait and disown.
#include "shell/builtins/builtins.h"
#include "shell/vars/vars.h"

// As in bash, `jobs | ...` and $(jobs) see the jobs of the shell that started them.
static Shell *job_owner(Shell *sh) {
  while (sh->sees_jobs && !sh->jobs.count && sh->task->parent) sh = sh->task->parent->state;
  return sh;
}

// The latest listed job but `skip`.
static Job *recent_job(const Shell *sh, int skip) {
  for (size_t i = sh->jobs.count; i-- > 0;)
    if (sh->jobs.items[i].number && skip-- == 0) return &sh->jobs.items[i];
  return NULL;
}

static bool job_is_named(Shell *sh, const Job *job, const char *name) {
  Buf text = {.heap = sh->heap};
  sh_print_command(&text, job->command);
  bool named = name[0] == '?' ? strstr(buf_cstr(&text), name + 1) != NULL
                              : str_starts(buf_view(&text), str_from(name));
  buf_free(&text);
  return named;
}

// Scripts mostly wait for jobs in the order that they started them, or for the latest.
static Job *find_by_pid(Shell *sh, int64_t pid) {
  size_t count = sh->jobs.count;
  if (count && vec_last(&sh->jobs).child.pid == pid) return &vec_last(&sh->jobs);
  for (size_t tried = 0; tried < count && !work_interrupted(1); tried++, sh->job_cursor++) {
    if (sh->job_cursor >= count) sh->job_cursor = 0;
    if (sh->jobs.items[sh->job_cursor].child.pid == pid) return &sh->jobs.items[sh->job_cursor];
  }
  return NULL;
}

// By pid, or by %number, %%, %+, %-, %name or %?text.
static Job *find_job(Shell *sh, const char *spec) {
  bool by_pid = spec[0] != '%';
  const char *name = spec + !by_pid;
  if (!by_pid && (!name[0] || (is_one_of(name[0], "%+-") && !name[1])))
    return name[0] == '-' && recent_job(sh, 1) ? recent_job(sh, 1) : recent_job(sh, 0);
  int64_t number;
  bool numeric = sh_parse_int(name, &number);
  if (by_pid) return numeric ? find_by_pid(sh, number) : NULL;
  work_spend((uint32_t)(sh->jobs.count / 8));
  for (size_t i = sh->jobs.count; i-- > 0;) {
    Job *job = &sh->jobs.items[i];
    if (job->number && (numeric ? job->number == number : job_is_named(sh, job, name))) return job;
  }
  return NULL;
}

const Job *sh_find_job(Shell *sh, const char *spec) { return find_job(job_owner(sh), spec); }

static void show_job(Shell *sh, const Args *args, Shell *owner, Job *job) {
  bool ended = child_ended(&job->child);
  if (has(args, 's') || (has(args, 'r') && ended)) return;
  Task *task = sh->task;
  if (has(args, 'p')) {
    out_printf(task, "%d\n", job->child.pid);
    return;
  }
  out_printf(task, "[%d]%c ", job->number,
             job == recent_job(owner, 0)   ? '+'
             : job == recent_job(owner, 1) ? '-'
                                           : ' ');
  if (has(args, 'l')) out_printf(task, "%5d", job->child.pid);
  if (ended && job->child.status) {
    out_printf(task, " Exit %-19d", job->child.status);
  } else {
    out_printf(task, " %-24s", ended ? "Done" : "Running");
  }
  sh_print_command(&task->out, job->command);
  out_text(task, ended ? "\n" : " &\n");
}

int sh_builtin_jobs(Shell *sh, Args *args) {
  Shell *owner = job_owner(sh);
  int status = 0;
  for (size_t i = 0; i < args->count; i++) {
    Job *job = find_job(owner, args->items[i]);
    if (job && job->number) show_job(sh, args, owner, job);
    if (!job || !job->number) status = sh_complain(sh, args, "%s: no such job", args->items[i]);
  }
  for (size_t i = 0; !args->count && i < owner->jobs.count; i++) {
    Job *job = &owner->jobs.items[i];
    bool is_reported = owner == sh || !child_ended(&job->child) || has(args, 'p');
    if (job->number && is_reported) show_job(sh, args, owner, job);
  }
  for (size_t i = 0; !args->on && i < sh->jobs.count; i++)
    if (!sh->jobs.items[i].child.task) sh->jobs.items[i].number = 0;
  work_spend((uint32_t)owner->jobs.count);
  return status;
}

static int finish_wait(Shell *sh, const Args *args, Job *job) {
  job->number = 0;
  if (has(args, 'p')) sh_set_named(sh, sh_option_value(args, 'p'), sh_text_int(job->child.pid));
  return job->child.status;
}

static int wait_for_all(Shell *sh) {
  if (!sh->resuming) sh->progress = 0;
  for (; sh->progress < sh->jobs.count; sh->progress++) {
    Job *job = &sh->jobs.items[sh->progress];
    bool counts = job->number || (!job->command && job->child.pid == sh->last_job);
    if (counts && !child_ended(&job->child)) return STATUS_WAIT;
  }
  Child latest = {0};
  while (sh->jobs.count) {
    Job job = vec_pop(&sh->jobs);
    if (job.child.task) task_detach(job.child.task);
    if (!job.child.task && job.child.pid == sh->last_job) latest = job.child;
    sh_program_release(job.program);
  }
  // `wait $!` still gives its status.
  if (latest.pid) vec_push(sh->heap, &sh->jobs, (Job){latest});
  return 0;
}

static int wait_for_any(Shell *sh, const Args *args) {
  int status = 127;
  size_t count = args->count ? args->count : sh->jobs.count;
  work_spend((uint32_t)(count / 4));
  for (size_t i = 0; i < count; i++) {
    Job *job = args->count ? find_job(sh, args->items[i]) : &sh->jobs.items[i];
    if (!job || !job->number) continue;
    if (child_ended(&job->child)) return finish_wait(sh, args, job);
    status = STATUS_WAIT;
  }
  return status;
}

static int wait_for_each(Shell *sh, const Args *args) {
  if (!sh->resuming) sh->progress = 0;
  int status = 0;
  for (; sh->progress < args->count; sh->progress++) {
    Text spec = args->items[sh->progress];
    Job *job = find_job(sh, spec);
    int64_t pid;
    if (job && !child_ended(&job->child)) return STATUS_WAIT;
    status = job ? finish_wait(sh, args, job) : 127;
    if (job) continue;
    if (spec[0] == '%') {
      sh_complain(sh, args, "%s: no such job", spec);
    } else if (sh_parse_int(spec, &pid)) {
      sh_complain(sh, args, "pid %s is not a child of this shell", spec);
    } else {
      status = sh_complain(sh, args, "`%s': not a pid or valid job spec", spec);
    }
  }
  return status;
}

int sh_builtin_wait(Shell *sh, Args *args) {
  if (has(args, 'p')) sh_unset_named(sh, sh_option_value(args, 'p'));
  uint32_t signals = sh->task->pending & ~(uint32_t)sh->running_traps;
  if (signals) return 128 + __builtin_ctz(signals);
  if (has(args, 'n')) return wait_for_any(sh, args);
  return args->count ? wait_for_each(sh, args) : wait_for_all(sh);
}

int sh_builtin_disown(Shell *sh, Args *args) {
  bool all = !args->count && (has(args, 'a') || has(args, 'r'));
  size_t count = all ? sh->jobs.count : MAX(args->count, 1u);
  int status = 0;
  for (size_t i = 0; i < count; i++) {
    const char *spec = args->count ? args->items[i] : "%";
    Job *job = all ? &sh->jobs.items[i] : find_job(sh, spec);
    if (!job) status = sh_complain(sh, args, "%s: no such job", args->count ? spec : "current");
    if (job && !has(args, 'h')) job->number = 0;
  }
  return status;
}
