// The shell's own settings as a process, and the builtins that have no meaning in the sandbox.
#include "lib/text/mode.h"
#include "shell/builtins/builtins.h"

// Unlike chmod, umask takes only one operator in a clause, and only r, w and x after it.
static bool has_plain_clauses(const char *text) {
  for (;; text++) {
    text += strspn(text, "ugoa");
    if (!is_one_of(*text, "+-=")) return false;
    text += 1 + strspn(text + 1, "rwx");
    if (*text != ',') return !*text;
  }
}

static int parse_mask(Shell *sh, const Args *args, Text text, uint32_t *mask) {
  if (!ascii_is_digit(text[0])) {
    uint32_t mode = ~*mask & 0777;
    if (!has_plain_clauses(text) || !mode_apply(text_view(text), true, 0, &mode))
      return sh_complain(sh, args, "`%s': invalid symbolic mode", text);
    *mask = ~mode & 0777;
    return 0;
  }
  uint32_t value = 0;
  for (const char *digit = text; *digit; digit++) {
    value = value * 8 + (uint32_t)(*digit - '0');
    if (*digit < '0' || *digit > '7' || value > 07777)
      return sh_complain(sh, args, "%s: octal number out of range", text);
  }
  *mask = value & 0777;
  return 0;
}

int sh_builtin_umask(Shell *sh, Args *args) {
  Task *task = sh->task;
  if (args->count && parse_mask(sh, args, args->items[0], &task->place.umask)) return 1;
  if (args->count && !has(args, 'S')) return 0;
  if (has(args, 'p') && !args->count) out_text(task, has(args, 'S') ? "umask -S " : "umask ");
  if (has(args, 'S')) {
    mode_clauses(&task->out, ~task->place.umask & 0777);
  } else {
    out_printf(task, "%04o", (unsigned)task->place.umask);
  }
  out_byte(task, '\n');
  return 0;
}

int sh_builtin_ulimit(Shell *sh, Args *args) {
  static const struct {
    char letter;
    const char *name;
    int value; // -1 for unlimited
  } limits[] = {{'c', "core file size", 0},
                {'d', "data seg size", -1},
                {'f', "file size", -1},
                {'l', "max locked memory", -1},
                {'m', "max memory size", -1},
                {'n', "open files", FDS_MAX},
                {'s', "stack size", -1},
                {'t', "cpu time", -1},
                {'u', "max user processes", TASKS_MAX},
                {'v', "virtual memory", -1}};
  if (args->count)
    return sh_complain(sh, args, "limits are set by the host, and cannot be changed here");
  uint64_t chosen = args->on & ~(letter_bit('S') | letter_bit('H'));
  if (!chosen) chosen = letter_bit('f');
  bool labelled = has(args, 'a') || chosen & (chosen - 1);
  for (size_t i = 0; i < COUNT_OF(limits); i++) {
    if (!has(args, 'a') && !(chosen & letter_bit(limits[i].letter))) continue;
    if (labelled) out_printf(sh->task, "%-20s (-%c) ", limits[i].name, limits[i].letter);
    if (limits[i].value < 0) out_text(sh->task, "unlimited\n");
    if (limits[i].value >= 0) out_printf(sh->task, "%d\n", limits[i].value);
  }
  return 0;
}

// Processor time is not measured.
int sh_builtin_times(Shell *sh, Args *args) {
  (void)args;
  out_text(sh->task, "0m0.000s 0m0.000s\n0m0.000s 0m0.000s\n");
  return 0;
}

// A script has no history to list or to clear.
int sh_builtin_history(Shell *sh, Args *args) {
  int64_t count;
  if (args->count > 1) return sh_complain(sh, args, "too many arguments");
  if (!args->count || sh_parse_int(args->items[0], &count)) return 0;
  return sh_complain(sh, args, "%s: numeric argument required", args->items[0]);
}

int sh_builtin_no_job_control(Shell *sh, Args *args) {
  return sh_complain(sh, args, "no job control");
}

int sh_builtin_interactive(Shell *sh, Args *args) {
  return sh_complain(sh, args, "not supported here, as the shell is not interactive");
}
