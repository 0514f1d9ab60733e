// Redirections. The descriptors that one replaces are kept until its command's frame is popped.
#include "shell/builtins/builtins.h"
#include "shell/expand/expand.h"
#include "shell/vars/vars.h"

enum { FIRST_NAMED_FD = 10 };

void sh_replace_fd(Shell *sh, int fd, File *file) {
  vec_push(sh->heap, &sh->saved_fds, (SavedFd){fd, false, file_retain(task_fd(sh->task, fd))});
  task_set_fd(sh->task, fd, file);
}

void sh_restore_fds(Shell *sh, size_t height) {
  while (sh->saved_fds.count > height) {
    SavedFd saved = vec_pop(&sh->saved_fds);
    task_set_fd(sh->task, saved.fd, saved.file);
    file_release(saved.file);
  }
}

void sh_keep_fds(Shell *sh) {
  size_t kept = top_frame(sh)->saved_fds;
  for (size_t i = kept; i < sh->saved_fds.count; i++) {
    SavedFd saved = sh->saved_fds.items[i];
    if (saved.substitution) {
      sh->saved_fds.items[kept++] = saved;
    } else {
      file_release(saved.file);
    }
  }
  sh->saved_fds.count = kept;
}

static bool fail(Shell *sh, const char *subject, Err err) {
  sh_error(sh, "%s: %s", subject, err_text(err));
  return false;
}

static bool ambiguous(Shell *sh, Str subject) {
  sh_error(sh, "%.*s: ambiguous redirect", STR_ARG(subject));
  return false;
}

static bool install(Shell *sh, const Redirect *redirect, File *file) {
  if (!redirect->variable) {
    if (redirect->fd < FDS_MAX) sh_replace_fd(sh, redirect->fd, file);
    if (redirect->fd >= FDS_MAX) sh_error(sh, "%d: %s", redirect->fd, err_text(ERR_BADF));
    return redirect->fd < FDS_MAX;
  }
  int fd = FIRST_NAMED_FD;
  while (fd < FDS_MAX && task_fd(sh->task, fd)) fd++;
  if (fd == FDS_MAX) return fail(sh, redirect->variable, ERR_MFILE);
  if (!sh_set_named(sh, redirect->variable, sh_text_int(fd))) return false;
  if (shopt_on(sh, SHOPT_varredir_close)) {
    sh_replace_fd(sh, fd, file);
  } else {
    task_set_fd(sh->task, fd, file);
  }
  return true;
}

static bool close_fd(Shell *sh, const Redirect *redirect) {
  if (!redirect->variable) return install(sh, redirect, NULL);
  Ref ref;
  bool found =
      sh_ref_parse(sh, text_view(redirect->variable), true, &ref) && sh_ref_follow(sh, &ref);
  Text value = found ? sh_ref_get(sh, &ref) : NULL;
  ref_release(&ref);
  int64_t fd;
  if (!value || !sh_parse_int(value, &fd) || fd < 0 || fd >= FDS_MAX)
    return ambiguous(sh, text_view(redirect->variable));
  sh_replace_fd(sh, (int)fd, NULL);
  return true;
}

static bool open_file(Shell *sh, const Redirect *redirect, RedirectKind kind, const char *path) {
  unsigned flags = kind == REDIRECT_READ     ? OPEN_READ
                   : kind == REDIRECT_UPDATE ? OPEN_READ | OPEN_WRITE | OPEN_CREATE
                   : kind == REDIRECT_APPEND || kind == REDIRECT_ALL_APPEND ? OPEN_EXTEND
                                                                            : OPEN_REPLACE;
  Stat stat;
  if (option_on(sh, SET_NOCLOBBER) && flags == OPEN_REPLACE && kind != REDIRECT_CLOBBER &&
      vfs_stat(&sh->task->place, path, &stat) == ERR_NONE && stat.type == NODE_FILE) {
    sh_error(sh, "%s: cannot overwrite existing file", path);
    return false;
  }
  File *file;
  Err err = file_open(sh->task, path, flags, &file);
  if (err) return fail(sh, path, err);
  bool done = install(sh, redirect, file);
  if (kind == REDIRECT_ALL || kind == REDIRECT_ALL_APPEND) sh_replace_fd(sh, 2, file);
  file_release(file);
  return done;
}

// N, N- or -; after >& also a file's name.
static bool copy_fd(Shell *sh, const Redirect *redirect, Text target) {
  Str number = text_view(target);
  if (str_is(number, "-")) return close_fd(sh, redirect);
  bool moves = str_ends(number, STR("-"));
  number.len -= moves;
  int64_t fd;
  if (!ascii_is_digit(target[0]) || !str_to_int(number, &fd)) {
    if (redirect->kind == REDIRECT_COPY_OUT && redirect->fd == 1 && !redirect->variable)
      return open_file(sh, redirect, REDIRECT_ALL, target);
    return ambiguous(sh, text_view(target));
  }
  if (fd == redirect->fd && !redirect->variable) return true;
  File *file = fd < FDS_MAX ? task_fd(sh->task, (int)fd) : NULL;
  if (!file) return fail(sh, target, ERR_BADF);
  // Bash puts a moved descriptor back only if the one that it moved to was open.
  bool returns = redirect->fd < FDS_MAX && task_fd(sh->task, redirect->fd);
  if (!install(sh, redirect, file)) return false;
  if (moves && returns) sh_replace_fd(sh, (int)fd, NULL);
  if (moves && !returns) task_set_fd(sh->task, (int)fd, NULL);
  return true;
}

static bool give_text(Shell *sh, const Redirect *redirect, Str text) {
  Slice contents = {0};
  slice_append(&contents, text);
  if (redirect->kind == REDIRECT_STRING) slice_append(&contents, STR("\n"));
  work_spend((uint32_t)(contents.len / 32));
  File *file = file_from_slice(contents);
  bool done = install(sh, redirect, file);
  file_release(file);
  return done;
}

bool sh_redirect(Shell *sh, const Redirect *redirect, bool from_word) {
  size_t mark = sh->values.count - 1;
  while (sh->values.items[mark]) mark--;
  Text target = vec_last(&sh->values);
  bool done;
  if (from_word) {
    done = give_text(sh, redirect, str_drop(buf_view(&sh->letters), vec_last(&sh->words).letters));
    drop_words(sh, sh->words.count - 1);
  } else if (sh->values.count != mark + 2) {
    done = ambiguous(sh, redirect->target->source);
  } else if (redirect->kind >= REDIRECT_STRING) {
    done = give_text(sh, redirect, text_view(target));
  } else if (redirect->kind == REDIRECT_COPY_IN || redirect->kind == REDIRECT_COPY_OUT) {
    done = copy_fd(sh, redirect, target);
  } else {
    done = open_file(sh, redirect, redirect->kind, target);
  }
  drop_values(sh, mark);
  if (done) return true;
  size_t base = top_frame(sh)->values;
  sh->status = 1;
  if (mark > base && sh_is_special_builtin(sh, sh->values.items[base])) sh_fatal(sh, 1);
  return false;
}
