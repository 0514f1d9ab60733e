// The variables that the shell itself provides.
#include "shell/run/run.h"
#include "shell/vars/vars.h"

typedef enum {
  SPECIAL_NONE,
  SPECIAL_OPTIND, // stored as usual, but watched
  SPECIAL_PATH,
  SPECIAL_LAST_ARGUMENT, // this and the rest are computed
  SPECIAL_RANDOM,
  SPECIAL_SRANDOM,
  SPECIAL_SECONDS,
  SPECIAL_EPOCHSECONDS,
  SPECIAL_EPOCHREALTIME,
  SPECIAL_LINENO,
  SPECIAL_BASHPID,
  SPECIAL_PPID,
  SPECIAL_SUBSHELL,
  SPECIAL_COMMAND,
  SPECIAL_ARGV0,
  SPECIAL_SHELLOPTS,
  SPECIAL_BASHOPTS,
  SPECIAL_PIPESTATUS,
  SPECIAL_FUNCNAME,
  SPECIAL_SOURCE,
  SPECIAL_CALL_LINES,
  SPECIAL_DIRSTACK,
  SPECIAL_ARGC,
  SPECIAL_ARGV,
  SPECIAL_ALIASES,
  SPECIAL_PATHS
} Special;

static const struct {
  const char *name, *value;
  uint16_t flags;
  Special special;
} standard_vars[] = {
    {"IFS", " \t\n", 0, SPECIAL_NONE},
    {"PS4", "+ ", 0, SPECIAL_NONE},
    {"BASH", "/bin/bash", 0, SPECIAL_NONE},
    {"SHELL", "/bin/bash", 0, SPECIAL_NONE},
    {"BASH_VERSION", "5.2.15(1)-release", 0, SPECIAL_NONE},
    {"BASH_VERSINFO", "5 2 15 1 release wasm32-unknown-linux-gnu", VAR_INDEXED | VAR_READONLY,
     SPECIAL_NONE},
    {"GROUPS", "1000", VAR_INDEXED, SPECIAL_NONE},
    {"HOSTNAME", HOST_NAME, 0, SPECIAL_NONE},
    {"HOSTTYPE", "wasm32", 0, SPECIAL_NONE},
    {"MACHTYPE", "wasm32-unknown-linux-gnu", 0, SPECIAL_NONE},
    {"OSTYPE", "linux-gnu", 0, SPECIAL_NONE},
    {"UID", "1000", VAR_INTEGER | VAR_READONLY, SPECIAL_NONE},
    {"EUID", "1000", VAR_INTEGER | VAR_READONLY, SPECIAL_NONE},
    {"OPTERR", "1", 0, SPECIAL_NONE},
    {"OLDPWD", NULL, VAR_EXPORT, SPECIAL_NONE},
    {"PWD", NULL, VAR_EXPORT, SPECIAL_NONE},
    {"SHLVL", "0", VAR_EXPORT, SPECIAL_NONE},
    {"OPTIND", "1", VAR_INTEGER, SPECIAL_OPTIND},
    {"PATH", DEFAULT_PATH, 0, SPECIAL_PATH},
    {"_", NULL, 0, SPECIAL_LAST_ARGUMENT},
    {"RANDOM", NULL, VAR_INTEGER, SPECIAL_RANDOM},
    {"SRANDOM", NULL, VAR_INTEGER, SPECIAL_SRANDOM},
    {"SECONDS", NULL, VAR_INTEGER, SPECIAL_SECONDS},
    {"EPOCHSECONDS", NULL, 0, SPECIAL_EPOCHSECONDS},
    {"EPOCHREALTIME", NULL, 0, SPECIAL_EPOCHREALTIME},
    {"LINENO", NULL, 0, SPECIAL_LINENO},
    {"BASHPID", NULL, VAR_INTEGER, SPECIAL_BASHPID},
    {"PPID", NULL, VAR_INTEGER | VAR_READONLY, SPECIAL_PPID},
    {"BASH_SUBSHELL", NULL, 0, SPECIAL_SUBSHELL},
    {"BASH_COMMAND", NULL, 0, SPECIAL_COMMAND},
    {"BASH_ARGV0", NULL, 0, SPECIAL_ARGV0},
    {"SHELLOPTS", NULL, VAR_READONLY, SPECIAL_SHELLOPTS},
    {"BASHOPTS", NULL, VAR_READONLY, SPECIAL_BASHOPTS},
    {"PIPESTATUS", NULL, VAR_INDEXED, SPECIAL_PIPESTATUS},
    {"FUNCNAME", NULL, VAR_INDEXED, SPECIAL_FUNCNAME},
    {"BASH_SOURCE", NULL, VAR_INDEXED, SPECIAL_SOURCE},
    {"BASH_LINENO", NULL, VAR_INDEXED, SPECIAL_CALL_LINES},
    {"DIRSTACK", NULL, VAR_INDEXED, SPECIAL_DIRSTACK},
    {"BASH_ALIASES", NULL, VAR_ASSOC | VAR_READONLY, SPECIAL_ALIASES},
    {"BASH_CMDS", NULL, VAR_ASSOC | VAR_READONLY, SPECIAL_PATHS},
    {"BASH_ARGC", NULL, VAR_INDEXED, SPECIAL_ARGC},
    {"BASH_ARGV", NULL, VAR_INDEXED, SPECIAL_ARGV},
};

Text sh_name_ifs, sh_name_path, sh_name_funcnest;

void sh_define_standard_vars(ShellState *state) {
  sh_name_ifs = sh_text(STR("IFS"));
  sh_name_funcnest = sh_text(STR("FUNCNEST"));
  sh_name_path = sh_text(STR("PATH"));
  for (size_t i = 0; i < COUNT_OF(standard_vars); i++) {
    Var *var = HEAP_NEW(&sh_heap, Var);
    *var = (Var){.refs = 1, .flags = standard_vars[i].flags, .special = standard_vars[i].special};
    const char *value = standard_vars[i].value;
    if (value && var->flags & VAR_INDEXED) {
      for (Str rest = str_from(value), item; str_split(&rest, ' ', &item);)
        sh_array_push(&var->array, sh_text(item));
    } else if (value) {
      var->value = sh_text_from(value);
    }
    Text name = sh_text_from(standard_vars[i].name);
    sh_table_set(&state->vars, &sh_table_of_vars, name, var);
    text_release(name);
  }
}

bool sh_is_computed(const Var *var) { return var->special >= SPECIAL_LAST_ARGUMENT; }

// Once it is seeded, RANDOM gives bash's own sequence: Park and Miller's, folded to 15 bits.
static int64_t next_random(ShellState *state) {
  if (!state->random_seeded) return (int64_t)(random_next() >> 49);
  uint32_t value;
  do {
    uint64_t seed = state->random_seed ? state->random_seed : 123459876;
    state->random_seed = (uint32_t)(seed * 16807 % 2147483647);
    value = (state->random_seed >> 16 ^ state->random_seed) & 32767;
  } while (value == state->last_random);
  return state->last_random = value;
}

static int64_t read_number(Shell *sh, Special special) {
  switch (special) {
  case SPECIAL_RANDOM: return next_random(&sh->state);
  case SPECIAL_SRANDOM: {
    uint32_t value;
    random_bytes(&value, sizeof value);
    return value;
  }
  case SPECIAL_SECONDS: return (clock_now() - sh->state.seconds_zero) / TIME_SECOND;
  case SPECIAL_EPOCHSECONDS: return clock_now() / TIME_SECOND;
  case SPECIAL_LINENO: return sh->line;
  case SPECIAL_BASHPID: return sh->task->pid;
  case SPECIAL_PPID: return sh->parent_pid;
  default: return sh->subshells;
  }
}

static Text read_scalar(Shell *sh, Special special) {
  Buf text = {.heap = sh->heap};
  if (special == SPECIAL_LAST_ARGUMENT)
    return text_retain(sh->last_argument ? sh->last_argument : sh->name);
  if (special == SPECIAL_ARGV0) return text_retain(sh->name);
  if (special == SPECIAL_EPOCHREALTIME) {
    Time now = clock_now();
    buf_printf(&text, "%lld.%06d", (long long)(now / TIME_SECOND), (int)(now % TIME_SECOND));
  } else if (special == SPECIAL_COMMAND) {
    if (sh->command) sh_print_heading(&text, sh->command);
  } else if (special == SPECIAL_SHELLOPTS) {
    for (SetOption i = 0; i < SET_COUNT; i++)
      if (option_on(sh, i)) buf_printf(&text, "%s%s", text.len ? ":" : "", sh_option_name(i));
  } else if (special == SPECIAL_BASHOPTS) {
    for (Shopt i = 0; i < SHOPT_COUNT; i++)
      if (shopt_on(sh, i)) buf_printf(&text, "%s%s", text.len ? ":" : "", sh_shopt_name(i));
  } else {
    return sh_text_int(read_number(sh, special));
  }
  return sh_text_take(&text);
}

static void read_callers(const Shell *sh, Special special, Array **array) {
  if (special == SPECIAL_FUNCNAME && !sh->function_level) return;
  sh_array_own(array);
  for (const Caller *caller = sh->caller; caller; caller = caller->outer) {
    if (special == SPECIAL_FUNCNAME && caller->is_run) break;
    work_spend(1);
    sh_array_push(array, special == SPECIAL_FUNCNAME ? text_retain(caller->name)
                         : special == SPECIAL_SOURCE ? text_retain(caller->file)
                                                     : sh_text_int(caller->line));
  }
}

static void add_arguments(Array **array, Special special, const Array *items) {
  size_t count = array_count(items);
  work_spend((uint32_t)count);
  if (special == SPECIAL_ARGC) sh_array_push(array, sh_text_int((int64_t)count));
  while (special == SPECIAL_ARGV && count)
    sh_array_push(array, text_retain(array_at(items, --count)->value));
}

// The innermost come first. Those of calls count only under `shopt -s extdebug`, and a file that
// was sourced without any has its own name.
static void read_arguments(const Shell *sh, Special special, Array **array) {
  const Array *items = sh->arguments.items;
  const Caller *caller = sh->caller;
  sh_array_own(array);
  for (size_t i = sh->frames.count; i-- > 0;) {
    const Frame *frame = &sh->frames.items[i];
    if (!is_returnable(frame)) continue;
    if (frame->has_arguments) {
      if (shopt_on(sh, SHOPT_extdebug)) add_arguments(array, special, items);
      items = frame->call.arguments.items;
    } else {
      sh_array_push(array, special == SPECIAL_ARGC ? sh_text_int(1) : text_retain(caller->file));
    }
    caller = caller->outer;
  }
  add_arguments(array, special, items);
}

static void read_array(Shell *sh, Special special, Array **array) {
  if (special == SPECIAL_PIPESTATUS) {
    if (!sh->pipe_status.stages.count) sh_array_push(array, sh_text_int(sh->pipe_status.single));
    for (size_t i = 0; i < sh->pipe_status.stages.count; i++)
      sh_array_push(array, sh_text_int(sh->pipe_status.stages.items[i]));
  } else if (special == SPECIAL_DIRSTACK) {
    sh_array_push(array, text_retain(sh->state.pwd));
    for (size_t i = array_count(sh->state.folders); i-- > 0;)
      sh_array_push(array, text_retain(array_at(sh->state.folders, i)->value));
  } else if (special == SPECIAL_ARGC || special == SPECIAL_ARGV) {
    read_arguments(sh, special, array);
  } else if (special == SPECIAL_ALIASES || special == SPECIAL_PATHS) {
    Table *table = special == SPECIAL_ALIASES ? sh->state.aliases : sh->state.hashed;
    Texts names = sh_table_names(sh->heap, table);
    for (size_t i = 0; i < names.count; i++)
      *sh_array_key_slot(array, text_view(names.items[i])) =
          text_retain(table_get(table, names.items[i]));
    vec_free(sh->heap, &names);
  } else {
    read_callers(sh, special, array);
  }
}

const Var *sh_read_special(Shell *sh, const Var *var) {
  if (!sh_is_computed(var)) return var;
  sh_var_clear(&sh->special);
  sh->special = *var;
  sh->special.value = NULL;
  sh->special.array = NULL;
  if (var->special >= SPECIAL_PIPESTATUS) {
    read_array(sh, var->special, &sh->special.array);
  } else {
    sh->special.flags &= (uint16_t)~VAR_ARRAY;
    sh->special.value = read_scalar(sh, var->special);
  }
  return &sh->special;
}

bool sh_write_special(Shell *sh, const Var *var, Text value) {
  int64_t number = 0;
  if (!sh_parse_int(value, &number)) number = 0;
  switch ((Special)var->special) {
  case SPECIAL_OPTIND: sh->getopts_offset = 0; break;
  case SPECIAL_PATH:
    sh_table_release(sh->state.hashed);
    sh->state.hashed = NULL;
    break;
  case SPECIAL_RANDOM:
    sh->state.random_seed = (uint32_t)number;
    sh->state.last_random = 0;
    sh->state.random_seeded = true;
    break;
  case SPECIAL_SECONDS: sh->state.seconds_zero = clock_now() - (int32_t)number * TIME_SECOND; break;
  case SPECIAL_SUBSHELL: sh->subshells = (int16_t)number; break;
  case SPECIAL_ARGV0: text_replace(&sh->name, text_retain(value)); break;
  default: break;
  }
  return sh_is_computed(var);
}
