// kill and trap.
#include "lib/base/signals.h"

#include "lib/text/quote.h"
#include "shell/builtins/builtins.h"

#include <strings.h>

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
    const Job *job = sh_find_job(sh, target);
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
