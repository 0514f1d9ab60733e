// set and shopt.
#include "shell/builtins/builtins.h"

static void show_option(Shell *sh, SetOption option, bool as_command) {
  bool on = option_on(sh, option);
  if (as_command) {
    out_printf(sh->task, "set %co %s\n", on ? '-' : '+', sh_option_name(option));
  } else {
    out_printf(sh->task, "%-15s\t%s\n", sh_option_name(option), on ? "on" : "off");
  }
}

static int set_by_name(Shell *sh, Args *args, bool on) {
  if (!args->count || is_one_of(args->items[0][0], "-+") || !args->items[0][0]) {
    for (SetOption option = 0; option < SET_COUNT; option++) show_option(sh, option, !on);
    return 0;
  }
  int option = sh_find_option(args->items[0]);
  if (option < 0) return sh_complain(sh, args, "%s: invalid option name", args->items[0]) + 1;
  shift_args(args);
  return sh_set_option(sh, (SetOption)option, on) ? 0 : 2;
}

static int set_by_letters(Shell *sh, Args *args, const char *word) {
  for (const char *letter = word + 1; *letter; letter++)
    if (*letter != 'o' && sh_find_option_letter(*letter) < 0)
      return sh_invalid_option(sh, args, (char[]){word[0], *letter, '\0'});
  for (const char *letter = word + 1; *letter; letter++) {
    if (*letter == 'o') {
      if (set_by_name(sh, args, word[0] == '-')) return 2;
    } else if (!sh_set_option(sh, (SetOption)sh_find_option_letter(*letter), word[0] == '-')) {
      return 2;
    }
  }
  return 0;
}

int sh_builtin_set(Shell *sh, Args *args) {
  if (!args->count) sh_list_variables(sh);
  bool replaces = false;
  while (args->count && is_one_of(args->items[0][0], "-+")) {
    const char *word = args->items[0];
    shift_args(args);
    replaces = strcmp(word, "--") == 0;
    if (replaces) break;
    if (strcmp(word, "-") == 0) {
      sh->options &= ~(1u << SET_XTRACE | 1u << SET_VERBOSE);
      break;
    }
    if (set_by_letters(sh, args, word)) return 2;
  }
  if (!replaces && !args->count) return 0;
  sh_set_arguments(sh, args->items, args->count);
  sh->arguments.were_set = true;
  return 0;
}

static bool is_on(const Shell *sh, const Args *args, int index) {
  return has(args, 'o') ? option_on(sh, (SetOption)index) : shopt_on(sh, (Shopt)index);
}

static void show_shopt(Shell *sh, const Args *args, int index) {
  if (has(args, 'q')) return;
  bool on = is_on(sh, args, index);
  if (has(args, 'o')) {
    show_option(sh, (SetOption)index, has(args, 'p'));
  } else if (has(args, 'p')) {
    out_printf(sh->task, "shopt -%c %s\n", on ? 's' : 'u', sh_shopt_name((Shopt)index));
  } else {
    out_printf(sh->task, "%-15s\t%s\n", sh_shopt_name((Shopt)index), on ? "on" : "off");
  }
}

int sh_builtin_shopt(Shell *sh, Args *args) {
  bool on = has(args, 's'), changes = on || has(args, 'u');
  if (on && has(args, 'u'))
    return sh_complain(sh, args, "cannot set and unset shell options simultaneously");
  for (int i = 0; !args->count && i < (has(args, 'o') ? (int)SET_COUNT : (int)SHOPT_COUNT); i++)
    if (!changes || is_on(sh, args, i) == on) show_shopt(sh, args, i);
  int status = 0;
  for (size_t i = 0; i < args->count; i++) {
    int index = (has(args, 'o') ? sh_find_option : sh_find_shopt)(args->items[i]);
    if (index < 0) {
      status = sh_complain(sh, args, "%s: invalid shell option name", args->items[i]);
    } else if (changes) {
      status |= !(has(args, 'o') ? sh_set_option(sh, (SetOption)index, on)
                                 : sh_set_shopt(sh, (Shopt)index, on));
    } else {
      show_shopt(sh, args, index);
      status |= !is_on(sh, args, index);
    }
  }
  return status;
}
