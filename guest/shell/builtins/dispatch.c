// Finding a builtin, and taking its options.
#include "shell/builtins/builtins.h"

const Builtin sh_builtins[] = {
#define BUILTIN(name, function, options, flags, usage)                                             \
  {name, sh_builtin_##function, options, flags, usage},
#include "shell/builtins/table.def"
#undef BUILTIN
    {0}};

// What a text's header remembers: that it names no builtin, or this plus the builtin's row.
enum { NOT_BUILTIN = 1, FIRST_BUILTIN = 2 };

static uint8_t search(const char *name) {
  size_t low = 0, high = COUNT_OF(sh_builtins) - 1;
  while (low < high) {
    size_t middle = (low + high) / 2;
    int order = strcmp(name, sh_builtins[middle].name);
    if (order == 0) return (uint8_t)(FIRST_BUILTIN + middle);
    if (order < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return NOT_BUILTIN;
}

const Builtin *sh_builtin_named(Text name) {
  TextHeader *header = text_header(name);
  if (!header->builtin) header->builtin = search(name);
  return header->builtin == NOT_BUILTIN ? NULL : &sh_builtins[header->builtin - FIRST_BUILTIN];
}

const Builtin *sh_builtin_find(const Shell *sh, Text name) {
  return table_get(sh->state.disabled, name) ? NULL : sh_builtin_named(name);
}

bool sh_is_special_builtin(const Shell *sh, Text name) {
  const Builtin *builtin = option_on(sh, SET_POSIX) ? sh_builtin_find(sh, name) : NULL;
  return builtin && builtin->flags & BUILTIN_SPECIAL;
}

int sh_complain(Shell *sh, const Args *args, const char *format, ...) {
  Buf message = {.heap = sh->heap};
  va_list values;
  va_start(values, format);
  buf_vprintf(&message, format, values);
  va_end(values);
  sh_error(sh, "%s: %s", args->builtin->name, buf_cstr(&message));
  buf_free(&message);
  return 1;
}

int sh_usage(Shell *sh, const Args *args) {
  const Builtin *builtin = args->builtin;
  err_printf(sh->task, "%s: usage: %s %s\n", builtin->name, builtin->name, builtin->usage);
  return 2;
}

int sh_invalid_option(Shell *sh, const Args *args, const char *option) {
  sh_complain(sh, args, "%s: invalid option", option);
  return sh_usage(sh, args);
}

int sh_invalid_name(Shell *sh, const Args *args, const char *name) {
  return sh_complain(sh, args, "`%s': not a valid identifier", name);
}

const char *sh_option_value(const Args *args, char letter) {
  const char *options = args->builtin->options;
  return has(args, letter) ? args->values[strchr(options, letter) - options] : NULL;
}

bool sh_count_option(Shell *sh, const Args *args, char letter, const char *what, int64_t *count) {
  const char *text = sh_option_value(args, letter);
  if (!text || (sh_parse_int(text, count) && *count >= 0)) return true;
  return !sh_complain(sh, args, "%s: invalid %s", text, what);
}

File *sh_choose_input(Shell *sh, const Args *args) {
  int64_t fd = 0;
  if (!sh_count_option(sh, args, 'u', "file descriptor specification", &fd)) return NULL;
  File *file = fd < FDS_MAX ? task_fd(sh->task, (int)fd) : NULL;
  if (!file)
    sh_complain(sh, args, "%lld: invalid file descriptor: %s", (long long)fd, err_text(ERR_BADF));
  return file;
}

static int take_letters(Shell *sh, Args *args, const char *word) {
  const char *options = args->builtin->options;
  for (const char *letter = word + 1; *letter; letter++) {
    const char *known = ascii_is_alpha(*letter) ? strchr(options, *letter) : NULL;
    if (!known) return sh_invalid_option(sh, args, (char[]){word[0], *letter, '\0'});
    *(word[0] == '-' ? &args->on : &args->off) |= letter_bit(*letter);
    args->last = *letter;
    if (known[1] != ':') continue;
    if (!letter[1] && !args->count) {
      sh_complain(sh, args, "-%c: option requires an argument", *letter);
      return sh_usage(sh, args);
    }
    args->values[known - options] = letter[1] ? letter + 1 : args->items[0];
    if (!letter[1]) shift_args(args);
    break;
  }
  return 0;
}

static int take_options(Shell *sh, Args *args) {
  const Builtin *builtin = args->builtin;
  while (args->count) {
    const char *word = args->items[0];
    if ((word[0] != '-' && (word[0] != '+' || builtin->options[0] != '+')) || !word[1]) break;
    shift_args(args);
    if (strcmp(word, "--") == 0) break;
    if (strcmp(word, "--help") == 0) {
      out_printf(sh->task, "%s: %s %s\n", builtin->name, builtin->name, builtin->usage);
      return 2;
    }
    int status = take_letters(sh, args, word);
    if (status) return status;
  }
  return 0;
}

int sh_builtin_run(Shell *sh, const Builtin *builtin, Text *words, size_t count) {
  size_t frames = sh->frames.count;
  Args args;
  args.builtin = builtin;
  args.items = words + 1;
  args.count = count - 1;
  args.on = args.off = 0;
  args.last = '\0';
  int status = builtin->options ? take_options(sh, &args) : 0;
  if (status == 0) status = builtin->run(sh, &args);
  // `command` takes away what is special, and only bad usage or a missing file counts.
  if (UNLIKELY(status == 2 || (status == 1 && builtin->run == sh_builtin_source)) && !sh->divert &&
      !sh->wrappers && sh->frames.count == frames && sh_is_special_builtin(sh, words[0]))
    sh_fatal(sh, status);
  Task *task = sh->task;
  if (task->out.len) out_flush(task);
  if (LIKELY(!task->write_error)) return status;
  Err err = task->write_error;
  task->write_error = ERR_NONE;
  bool is_ending = err == ERR_PIPE && !((task->ignored | sh->active_traps) >> SIGNAL_PIPE & 1);
  return is_ending ? 1 : sh_complain(sh, &args, "write error: %s", err_text(err));
}
