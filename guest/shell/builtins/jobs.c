// jobs, wait, disown, kill and trap.
#include "lib/quote.h"
#include "lib/signals.h"
#include "shell/builtins/builtins.h"
#include "shell/vars/vars.h"

#include <strings.h>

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

// By pid, or by %number, %%, %+, %-, %name or %?text.
static Job *find_job(Shell *sh, const char *spec) {
  bool by_pid = spec[0] != '%';
  const char *name = spec + !by_pid;
  if (!by_pid && (!name[0] || (is_one_of(name[0], "%+-") && !name[1])))
    return name[0] == '-' && recent_job(sh, 1) ? recent_job(sh, 1) : recent_job(sh, 0);
  int64_t number;
  bool numeric = sh_parse_int(name, &number);
  work_spend((uint32_t)(sh->jobs.count / 8));
  for (size_t i = sh->jobs.count; i-- > 0;) {
    Job *job = &sh->jobs.items[i];
    if (by_pid ? numeric && job->child.pid == number
               : job->number && (numeric ? job->number == number : job_is_named(sh, job, name)))
      return job;
  }
  return NULL;
}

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
  for (; (size_t)sh->progress < sh->jobs.count; sh->progress++) {
    Job *job = &sh->jobs.items[sh->progress];
    bool counts = job->number || (!job->command && job->child.pid == sh->last_job);
    if (counts && !child_ended(&job->child)) return STATUS_WAIT;
  }
  while (sh->jobs.count) {
    Job job = vec_pop(&sh->jobs);
    if (job.child.task) task_detach(job.child.task);
    sh_program_release(job.program);
  }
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
  for (; (size_t)sh->progress < args->count; sh->progress++) {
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

static const char *const other_traps[] = {"DEBUG", "ERR", "RETURN"};

// -1 if it names none.
static int find_trap(const char *name) {
  if (strcasecmp(name, "EXIT") == 0) return TRAP_EXIT;
  for (size_t i = 0; i < COUNT_OF(other_traps); i++)
    if (strcasecmp(name, other_traps[i]) == 0) return TRAP_DEBUG + (int)i;
  int signal = signal_parse(str_from(name));
  return signal < SIGNAL_COUNT ? signal : -1;
}

static int invalid_signal(Shell *sh, const Args *args, const char *name) {
  return sh_complain(sh, args, "%s: invalid signal specification", name);
}

static int list_signals(Shell *sh, const Args *args) {
  for (int signal = 1; !args->count && signal < SIGNAL_COUNT; signal++)
    out_printf(sh->task, "%2d) SIG%s%c", signal, signal_name(signal),
               signal % 5 && signal + 1 < SIGNAL_COUNT ? '\t' : '\n');
  int status = 0;
  for (size_t i = 0; i < args->count; i++) {
    int64_t signal;
    bool numeric = sh_parse_int(args->items[i], &signal);
    if (!numeric) signal = find_trap(args->items[i]);
    if (signal > 128) signal -= 128;
    if (signal < 0 || signal >= SIGNAL_COUNT) {
      status = invalid_signal(sh, args, args->items[i]);
    } else if (numeric) {
      out_printf(sh->task, "%s\n", signal_name((int)signal));
    } else {
      out_printf(sh->task, "%d\n", (int)signal);
    }
  }
  return status;
}

static int send_signal(Shell *sh, const Args *args, const char *target, int signal) {
  int64_t pid;
  if (target[0] == '%') {
    const Job *job = find_job(job_owner(sh), target);
    if (!job) return sh_complain(sh, args, "%s: no such job", target);
    if (job->child.task) task_signal_tree(job->child.task, signal);
    return 0;
  }
  if (!sh_parse_int(target, &pid) || pid < -INT32_MAX || pid > INT32_MAX)
    return sh_complain(sh, args, "%s: arguments must be process or job IDs", target);
  // A process group is taken to be the process and its descendants.
  Task *task = task_find(pid == 0 ? sh->pid : (int)(pid < 0 ? -pid : pid));
  if (!task) return sh_complain(sh, args, "(%s) - %s", target, err_text(ERR_SRCH));
  (pid > 0 ? task_signal : task_signal_tree)(task, signal);
  return 0;
}

int sh_builtin_kill(Shell *sh, Args *args) {
  enum { FIRST_STOP = 19, LAST_STOP = 22 };
  const char *name = "TERM";
  if (args->count && args->items[0][0] == '-' && strcmp(args->items[0], "--") != 0) {
    name = args->items[0] + 1;
    shift_args(args);
    if (strcasecmp(name, "l") == 0) return list_signals(sh, args);
    if (strcmp(name, "s") == 0 || strcmp(name, "n") == 0) {
      if (!args->count) return sh_complain(sh, args, "-%s: option requires an argument", name);
      name = args->items[0];
      shift_args(args);
    } else if (is_one_of(name[0], "sn") && find_trap(name) < 0 && find_trap(name + 1) >= 0) {
      name++;
    }
  }
  skip_dashes(args);
  int signal = find_trap(name), status = 0;
  if (signal < 0 || signal >= SIGNAL_COUNT) return invalid_signal(sh, args, name);
  if (!args->count) return sh_usage(sh, args);
  if (signal >= FIRST_STOP && signal <= LAST_STOP)
    return sh_complain(sh, args, "%s: processes cannot be suspended in this sandbox", name);
  for (size_t i = 0; i < args->count; i++) status |= send_signal(sh, args, args->items[i], signal);
  // What was signalled acts on it before the next command.
  sh->divert = DIVERT_YIELD;
  return status;
}

static void show_trap(Shell *sh, int trap) {
  Text action = sh_array_get(sh->traps, trap);
  if (!action) return;
  out_text(sh->task, "trap -- ");
  quote_single(&sh->task->out, text_view(action));
  if (trap == TRAP_EXIT || trap >= TRAP_DEBUG) {
    out_printf(sh->task, " %s\n", trap ? other_traps[trap - TRAP_DEBUG] : "EXIT");
  } else {
    out_printf(sh->task, " SIG%s\n", signal_name(trap));
  }
}

int sh_builtin_trap(Shell *sh, Args *args) {
  if (has(args, 'l')) return list_signals(sh, &(Args){.builtin = args->builtin});
  for (int trap = 0; !args->count && trap < TRAP_COUNT; trap++) show_trap(sh, trap);
  if (!args->count) return 0;
  Text action = args->items[0];
  bool is_signal = find_trap(action) >= 0 && (args->count == 1 || ascii_is_digit(action[0]));
  if (!has(args, 'p') && !is_signal) {
    if (args->count == 1) return sh_usage(sh, args);
    shift_args(args);
  }
  if (is_signal || strcmp(action, "-") == 0) action = NULL;
  int status = 0;
  for (size_t i = 0; i < args->count; i++) {
    int trap = find_trap(args->items[i]);
    if (trap < 0) {
      status = invalid_signal(sh, args, args->items[i]);
    } else if (has(args, 'p')) {
      show_trap(sh, trap);
    } else {
      sh_set_trap(sh, trap, action);
    }
  }
  return status;
}
