#include "commands/kit/messages.h"

enum { ATTEMPTS_MAX = 10000 };

typedef struct {
  const char *folder, *suffix;
  bool make_folder, dry_run, quiet, in_temporary;
} State;

static const Option options[] = {
    OPT_FLAG('d', "directory", make_folder, "make a directory"),
    OPT_FLAG('u', "dry-run", dry_run, "only print a name"),
    OPT_FLAG('q', "quiet", quiet, "do not report a failure to create it"),
    OPT_TEXT(0, "suffix", "SUFFIX", suffix, "add SUFFIX to the template"),
    OPT_TEXT('p', NULL, "DIR", folder, "take the template as relative to DIR"),
    OPT_TEXT(0, "tmpdir", "[DIR]", folder, "as -p; by default $TMPDIR or /tmp"),
    OPT_FLAG('t', NULL, in_temporary, "take the template as a name in $TMPDIR or /tmp"),
    {0}};

static Err create(Task *task, const char *path) {
  State *state = task->state;
  if (state->dry_run) {
    Stat stat;
    return vfs_lstat(&task->place, path, &stat) ? ERR_NONE : ERR_EXIST;
  }
  if (state->make_folder) return vfs_mkdir(&task->place, path, 0700);
  File *file = NULL;
  task->place.umask |= 077;
  return task_open(task, path, OPEN_WRITE | OPEN_CREATE | OPEN_EXCLUSIVE, &file);
}

static const char *choose_folder(Task *task) {
  State *state = task->state;
  const char *temporary = env_get(task->env, "TMPDIR");
  if (temporary && !temporary[0]) temporary = NULL;
  if (state->in_temporary && temporary) return temporary;
  if (state->folder && state->folder[0]) return state->folder;
  if (!state->folder && !state->in_temporary && task->argc) return "";
  return temporary ? temporary : "/tmp";
}

static Flow start(Task *task) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  State *state = task->state;
  if (task->argc > 1) return command_usage_error(task, "too many templates");
  const char *template = task->argc ? task->argv[0] : "tmp.XXXXXXXXXX";
  const char *shown = quoted_value(task, template);
  const char *last = strrchr(template, 'X');
  const char *suffix = last ? last + 1 : template;
  size_t count = 0;
  for (const char *at = suffix; at > template && at[-1] == 'X'; at--) count++;
  if (state->suffix && suffix[0])
    return command_error(task, 1, "with --suffix, template %s must end in X", shown);
  if (count < 3) return command_error(task, 1, "too few X's in template %s", shown);
  Str stem = str_span(template, suffix);
  if (state->suffix) suffix = state->suffix;
  if (strchr(suffix, '/'))
    return command_error(task, 1, "invalid suffix %s, contains directory separator",
                         quoted_value(task, suffix));
  if (state->in_temporary && strchr(template, '/'))
    return command_error(task, 1, "invalid template, %s, contains directory separator", shown);
  if (state->folder && template[0] == '/')
    return command_error(task, 1, "invalid template, %s; with --tmpdir, it may not be absolute",
                         shown);

  Buf path = {.heap = &task->heap};
  buf_text(&path, choose_folder(task));
  path_append(&path, stem);
  size_t end = path.len;
  buf_text(&path, suffix);
  shown = quoted_value(task, buf_cstr(&path));
  Err err = ERR_EXIST;
  for (int attempt = 0; err == ERR_EXIST && attempt < ATTEMPTS_MAX; attempt++) {
    for (size_t i = end - count; i < end; i++)
      path.data[i] = letters[random_next() % (sizeof letters - 1)];
    err = create(task, path.data);
  }
  if (err)
    task->status = 1;
  else
    out_line(task, buf_view(&path), '\n');
  if (err && !state->quiet)
    command_error(task, 1, "failed to create %s via template %s: %s",
                  state->make_folder ? "directory" : "file", shown, err_text(err));
  return FLOW_EXIT;
}

const Command cmd_mktemp = {.name = "mktemp",
                            .usage = "[OPTION]... [TEMPLATE]",
                            .summary = "make a temporary file or directory, and print its name",
                            .options = options,
                            .state_size = sizeof(State),
                            .start = start};
