// The builtins that decide what runs next.
#include "shell/builtins/builtins.h"
#include "shell/vars/vars.h"

// Leaves `number` alone if there is no operand. False after an error.
static bool take_number(Shell *sh, Args *args, int64_t *number) {
  skip_dashes(args);
  if (args->count && !sh_parse_int(args->items[0], number)) {
    sh_complain(sh, args, "%s: numeric argument required", args->items[0]);
    return false;
  }
  if (args->count < 2) return true;
  sh_complain(sh, args, "too many arguments");
  return sh->invoked_as == 'c' ? sh_fatal(sh, 1) : sh_abort(sh);
}

int sh_builtin_break(Shell *sh, Args *args) {
  if (sh->loops == 0) {
    sh_complain(sh, args, "only meaningful in a `for', `while', or `until' loop");
    return 0;
  }
  int64_t count = 1;
  if (!take_number(sh, args, &count)) return sh->divert ? 1 : sh_fatal(sh, sh->status | 128);
  sh->divert = args->builtin->name[0] == 'b' || count < 1 ? DIVERT_BREAK : DIVERT_CONTINUE;
  sh->divert_count = count < 1 || count > sh->loops ? sh->loops : (int)count;
  return count < 1 ? sh_complain(sh, args, "%s: loop count out of range", args->items[0]) : 0;
}

int sh_builtin_return(Shell *sh, Args *args) {
  int64_t status = sh->status;
  if (!take_number(sh, args, &status)) status = 2;
  if (sh->divert) return 1;
  if (!sh->caller || sh->caller->is_script) {
    sh_complain(sh, args, "can only `return' from a function or sourced script");
    return 2;
  }
  sh->divert = DIVERT_RETURN;
  return (int)(status & 255);
}

int sh_builtin_exit(Shell *sh, Args *args) {
  int64_t status = sh->status;
  for (size_t i = 0; sh->exiting && i < sh->frames.count; i++) {
    const Frame *frame = &sh->frames.items[i];
    if (frame->kind == FRAME_SOURCE && frame->call.source->kind == SOURCE_TRAP &&
        frame->call.source->trap == TRAP_EXIT)
      status = frame->status;
  }
  if (!take_number(sh, args, &status)) status = 2;
  if (!sh->divert) sh_fatal(sh, (int)(status & 255));
  return sh->status;
}

int sh_builtin_shift(Shell *sh, Args *args) {
  int64_t count = 1;
  if (!take_number(sh, args, &count)) return 1;
  if (count >= 0 && (uint64_t)count <= argument_count(sh)) {
    sh->arguments.shifted += (size_t)count;
    return 0;
  }
  if (count < 0 || shopt_on(sh, SHOPT_shift_verbose) || option_on(sh, SET_POSIX))
    sh_complain(sh, args, "%lld: shift count out of range", (long long)count);
  return 1;
}

int sh_builtin_eval(Shell *sh, Args *args) {
  if (!args->count) return 0;
  Text text = text_retain(args->items[0]);
  for (size_t i = 1; i < args->count; i++)
    text = sh_text_append(sh_text_append(text, STR(" ")), text_view(args->items[i]));
  sh_start_source(sh, SOURCE_EVAL, text);
  return sh->status;
}

bool sh_is_binary(Str script) {
  Str line = STR("");
  script = str_take(script, 80);
  str_split(&script, '\n', &line);
  return str_count(line, '\0') > 0;
}

static Text find_source(Shell *sh, Text name) {
  if (strchr(name, '/') || !shopt_on(sh, SHOPT_sourcepath)) return text_retain(name);
  Buf path = {.heap = sh->heap};
  for (Str rest = str_from(sh_search_path(sh, 0)), folder; str_split(&rest, ':', &folder);) {
    Stat stat;
    path.len = 0;
    buf_str(&path, folder);
    path_append(&path, text_view(name));
    if (!vfs_stat(&sh->task->place, buf_cstr(&path), &stat) && stat.type == NODE_FILE &&
        stat.uid == VFS_UID)
      return sh_text_take(&path);
  }
  buf_free(&path);
  return text_retain(name);
}

int sh_builtin_source(Shell *sh, Args *args) {
  if (!args->count) {
    sh_complain(sh, args, "filename argument required");
    return sh_usage(sh, args);
  }
  Text path = find_source(sh, args->items[0]);
  File *file = NULL;
  Str text;
  Stat stat;
  // The file is opened again after each wait, which would lose what a named pipe holds.
  bool is_fifo = !vfs_stat(&sh->task->place, path, &stat) && stat.type == NODE_PIPE && stat.uid;
  Err err = is_fifo ? ERR_SPIPE : file_open(sh->task, path, OPEN_READ, &file);
  Io io = err ? IO_ERROR : file_peek_all(sh->task, file, &text);
  int status = io == IO_WAIT ? STATUS_WAIT : io == IO_OK ? sh->status : 1;
  if (io == IO_ERROR) sh_error(sh, "%s: %s", path, err_text(err ? err : file_error(file)));
  if (io == IO_OK) {
    sh_start_file(sh, sh_text(text), path, args->items + 1, args->count - 1);
    file_consume(file, text.len);
  }
  if (!err) file_release(file);
  text_release(path);
  return status;
}

int sh_builtin_exec(Shell *sh, Args *args) {
  sh_keep_fds(sh);
  if (!args->count) return 0;
  Text program = args->items[0];
  Env *env = has(args, 'c') ? env_create(NULL, 0) : env_retain(sh_env(sh));
  Str name = str_from(has(args, 'a') ? sh_option_value(args, 'a') : program);
  args->items[0] = sh_text_append(sh_text_from(has(args, 'l') ? "-" : ""), name);
  int status = sh_spawn(sh, program, args->items, args->count, env);
  text_replace(&args->items[0], program);
  env_release(env);
  if (status == STATUS_WAIT) {
    sh_become_command(sh);
  } else if (!shopt_on(sh, SHOPT_execfail)) {
    sh_fatal(sh, status);
  }
  return status;
}

int sh_builtin_builtin(Shell *sh, Args *args) {
  for (; args->count; shift_args(args)) {
    const Builtin *builtin = sh_builtin_find(sh, args->items[0]);
    if (!builtin) return sh_complain(sh, args, "%s: not a shell builtin", args->items[0]);
    if (builtin != args->builtin) return sh_run_nested(sh, args, FIND_BUILTINS);
  }
  return 0;
}

int sh_run_nested(Shell *sh, Args *args, unsigned find) {
  enum { WRAPPERS_MAX = 64 };
  if (sh->wrappers == WRAPPERS_MAX)
    return sh_complain(sh, args, "nested deeper than the limit of %d", WRAPPERS_MAX);
  sh->wrappers++;
  int status = sh_run_command(sh, args->items, args->count, find);
  sh->wrappers--;
  return status;
}

int sh_builtin_caller(Shell *sh, Args *args) {
  const Caller *caller = sh->caller;
  int64_t depth = 0;
  if (!caller) return 1;
  if (!args->count) {
    out_printf(sh->task, "%d %s\n", caller->line, caller->outer ? caller->outer->file : "NULL");
    return 0;
  }
  if (!sh_parse_int(args->items[0], &depth)) {
    sh_complain(sh, args, "%s: invalid number", args->items[0]);
    return sh_usage(sh, args);
  }
  for (; caller && depth > 0; depth--) caller = caller->outer;
  if (!caller || !caller->outer) return 1;
  out_printf(sh->task, "%d %s %s\n", caller->line, caller->outer->name, caller->outer->file);
  return 0;
}
