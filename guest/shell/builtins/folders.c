// cd, pwd, pushd, popd and dirs.
#include "shell/builtins/builtins.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

Text sh_physical_folder(Shell *sh) {
  Buf path = {.heap = sh->heap};
  if (place_path(&sh->task->place, &path)) path.len = 0;
  return sh_text_take(&path);
}

// Resolves . and .. by the text alone. False if what a .. leaves is not a folder.
static bool logical_path(Shell *sh, Str target, Buf *path) {
  if (!str_starts(target, STR("/"))) buf_str(path, text_view(sh->state.pwd));
  if (!path->len) buf_byte(path, '/');
  for (Str part; str_split(&target, '/', &part);) {
    Stat stat;
    if (!str_is(part, "..")) {
      if (part.len && !str_is(part, ".")) path_append(path, part);
    } else if (!vfs_stat(&sh->task->place, buf_cstr(path), &stat) && stat.type == NODE_FOLDER) {
      path->len = path_folder(buf_view(path)).len;
    } else {
      return false;
    }
  }
  return true;
}

static Err move_to(Shell *sh, const char *target, bool physical) {
  Buf path = {.heap = sh->heap};
  Place *place = &sh->task->place;
  bool moved = !physical && logical_path(sh, str_from(target), &path) &&
               !place_change(place, buf_cstr(&path));
  Err err = moved ? ERR_NONE : place_change(place, target);
  if (!err) {
    Text old = sh_get_named(sh, "PWD");
    if (old) sh_set_named(sh, "OLDPWD", text_retain(old));
    text_replace(&sh->state.pwd, moved ? sh_text(buf_view(&path)) : sh_physical_folder(sh));
    sh_set_named(sh, "PWD", text_retain(sh->state.pwd));
  }
  buf_free(&path);
  return err;
}

static void show_folder(Shell *sh) { out_line(sh->task, text_view(sh->state.pwd), '\n'); }

static bool search_cdpath(Shell *sh, Str target, bool physical) {
  Text folders = sh_get_named(sh, "CDPATH");
  if (!folders || str_starts(target, STR("/")) || str_starts(target, STR("./")) ||
      str_starts(target, STR("../")) || str_is(target, ".") || str_is(target, ".."))
    return false;
  Buf path = {.heap = sh->heap};
  bool found = false;
  for (Str rest = text_view(folders), folder; !found && str_split(&rest, ':', &folder);) {
    path.len = 0;
    buf_str(&path, folder);
    path_append(&path, target);
    found = !move_to(sh, buf_cstr(&path), physical);
    if (found && folder.len) show_folder(sh);
  }
  buf_free(&path);
  return found;
}

static int change_folder(Shell *sh, const Args *args, Text operand, bool physical) {
  bool goes_back = operand && strcmp(operand, "-") == 0;
  const char *variable = goes_back ? "OLDPWD" : operand ? NULL : "HOME";
  Text target = text_retain(variable ? sh_get_named(sh, variable) : operand);
  if (!target) return sh_complain(sh, args, "%s not set", variable);
  Err err = ERR_NONE;
  if (variable || !search_cdpath(sh, text_view(target), physical))
    err = move_to(sh, target, physical);
  Text named = err && shopt_on(sh, SHOPT_cdable_vars) ? sh_get(sh, target) : NULL;
  if (named && !move_to(sh, named, physical)) err = ERR_NONE;
  if (err) sh_complain(sh, args, "%s: %s", target, err_text(err));
  if (!err && (goes_back || named)) show_folder(sh);
  text_release(target);
  return err != ERR_NONE;
}

static bool wants_physical(const Shell *sh, const Args *args) {
  return has(args, 'P') ? args->last != 'L' : !has(args, 'L') && option_on(sh, SET_PHYSICAL);
}

int sh_builtin_cd(Shell *sh, Args *args) {
  if (args->count > 1) return sh_complain(sh, args, "too many arguments");
  return change_folder(sh, args, args->items[0], wants_physical(sh, args));
}

int sh_builtin_pwd(Shell *sh, Args *args) {
  Text path = wants_physical(sh, args) ? sh_physical_folder(sh) : text_retain(sh->state.pwd);
  int status = path[0] ? 0 : sh_complain(sh, args, "error retrieving current directory");
  if (path[0]) out_line(sh->task, text_view(path), '\n');
  text_release(path);
  return status;
}

// Position 0 is the current folder, and the rest are the stack from its top.
static size_t stack_size(const Shell *sh) { return array_count(sh->state.folders) + 1; }

static Text folder_at(const Shell *sh, size_t position) {
  if (position == 0) return sh->state.pwd;
  return array_at(sh->state.folders, stack_size(sh) - 1 - position)->value;
}

static void show_entry(Shell *sh, size_t position, bool whole) {
  Str folder = text_view(folder_at(sh, position));
  size_t home = whole ? 0 : sh_home_length(sh, folder);
  if (home) out_byte(sh->task, '~');
  out_str(sh->task, str_drop(folder, home));
}

static int show_stack(Shell *sh, const Args *args) {
  bool by_line = has(args, 'p') || has(args, 'v');
  for (size_t i = 0; i < stack_size(sh); i++) {
    if (has(args, 'v')) out_printf(sh->task, "%2zu  ", i);
    show_entry(sh, i, has(args, 'l'));
    out_byte(sh->task, by_line || i + 1 == stack_size(sh) ? '\n' : ' ');
  }
  return 0;
}

// Takes the options and any +N or -N, for which `position` is otherwise left alone.
static int take_stack_options(Shell *sh, Args *args, const char *letters, size_t *position) {
  for (; args->count && is_one_of(args->items[0][0], "-+") && args->items[0][1]; shift_args(args)) {
    Text word = args->items[0];
    int64_t number;
    if (strcmp(word, "--") == 0) break;
    if (word[0] == '-' && is_one_of(word[1], letters) && !word[2]) {
      args->on |= letter_bit(word[1]);
      continue;
    }
    if (!sh_parse_int(word + 1, &number) || number < 0) {
      sh_complain(sh, args, "%s: invalid number", word);
      return sh_usage(sh, args);
    }
    if ((uint64_t)number >= stack_size(sh))
      return sh_complain(sh, args, "%s: directory stack index out of range", word);
    *position = word[0] == '+' ? (size_t)number : stack_size(sh) - 1 - (size_t)number;
  }
  skip_dashes(args);
  return 0;
}

int sh_builtin_dirs(Shell *sh, Args *args) {
  size_t position = SIZE_MAX;
  int status = take_stack_options(sh, args, "clpv", &position);
  if (status) return status;
  if (args->count) return sh_invalid_option(sh, args, args->items[0]);
  if (has(args, 'c')) {
    sh_array_release(sh->state.folders);
    sh->state.folders = NULL;
    return 0;
  }
  if (position == SIZE_MAX) return show_stack(sh, args);
  if (has(args, 'v')) out_printf(sh->task, "%2zu  ", position);
  show_entry(sh, position, has(args, 'l'));
  out_byte(sh->task, '\n');
  return 0;
}

// Makes `order`, whose first is the new current folder, the stack. Frees the list.
static int rearrange(Shell *sh, const Args *args, Texts *order, bool moves) {
  Array *stack = NULL;
  for (size_t i = order->count; i-- > 1;) sh_array_push(&stack, text_retain(order->items[i]));
  int status = moves ? change_folder(sh, args, order->items[0], option_on(sh, SET_PHYSICAL)) : 0;
  sh_array_release(status ? stack : sh->state.folders);
  if (!status) sh->state.folders = stack;
  vec_free(sh->heap, order);
  work_spend((uint32_t)stack_size(sh));
  return status ? status : show_stack(sh, args);
}

int sh_builtin_pushd(Shell *sh, Args *args) {
  size_t position = SIZE_MAX, size = stack_size(sh);
  int status = take_stack_options(sh, args, "n", &position);
  if (status) return status;
  if (args->count > 1) return sh_complain(sh, args, "too many arguments");
  bool swaps = !args->count && position == SIZE_MAX;
  if (swaps && size < 2) return sh_complain(sh, args, "no other directory");
  Texts order = {0};
  if (args->count) vec_push(sh->heap, &order, args->items[0]);
  size_t first = position == SIZE_MAX ? 0 : position;
  for (size_t i = 0; i < size; i++)
    vec_push(sh->heap, &order, folder_at(sh, swaps && i < 2 ? 1 - i : (first + i) % size));
  if (args->count && has(args, 'n')) order.items[1] = order.items[0];
  return rearrange(sh, args, &order, !has(args, 'n'));
}

int sh_builtin_popd(Shell *sh, Args *args) {
  size_t position = 0;
  int status = take_stack_options(sh, args, "n", &position);
  if (status) return status;
  if (args->count) {
    sh_complain(sh, args, "%s: invalid argument", args->items[0]);
    return sh_usage(sh, args);
  }
  if (stack_size(sh) < 2) return sh_complain(sh, args, "directory stack empty");
  Texts order = {0};
  for (size_t i = 0; i < stack_size(sh); i++)
    if (i != position) vec_push(sh->heap, &order, folder_at(sh, i));
  return rearrange(sh, args, &order, position == 0 && !has(args, 'n'));
}
