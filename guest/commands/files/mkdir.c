#include "commands/kit/arguments.h"
#include "lib/text/mode.h"

typedef struct {
  const char *mode_text;
  uint32_t mode;
  bool parents, verbose;
} State;

static const Option options[] = {
    OPT_TEXT('m', "mode", "MODE", mode_text, "set the mode, as chmod does"),
    OPT_FLAG('p', "parents", parents, "make missing parents; an existing directory is no error"),
    OPT_FLAG('v', "verbose", verbose, "name each directory made"),
    {0}};

static bool make(Task *task, const char *path, bool is_parent) {
  State *state = task->state;
  Err err = vfs_mkdir(&task->place, path, 0777);
  Stat stat;
  if (err && state->parents && !vfs_stat(&task->place, path, &stat)) {
    if (stat.type == NODE_FOLDER) return true;
    if (is_parent) err = ERR_NOTDIR;
  }
  if (err) {
    command_error(task, 1, "cannot create directory %s: %s", quoted_value(task, path),
                  err_text(err));
    return false;
  }
  if (is_parent)
    vfs_chmod(&task->place, path, (0777 & ~task->place.umask) | 0300);
  else if (state->mode_text)
    vfs_chmod(&task->place, path, state->mode);
  if (state->verbose) out_printf(task, "mkdir: created directory %s\n", quoted(task, path));
  return true;
}

static bool make_parents(Task *task, char *path) {
  for (char *at = path; *at && !work_interrupted(10); at++) {
    if (at == path || *at != '/' || at[-1] == '/' || !at[strspn(at, "/")]) continue;
    *at = '\0';
    bool made = make(task, path, true);
    *at = '/';
    if (!made) return false;
  }
  return true;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 1, INT32_MAX)) return FLOW_EXIT;
  state->mode = 0777;
  if (state->mode_text &&
      !mode_apply(str_from(state->mode_text), true, task->place.umask, &state->mode))
    return command_error(task, 1, "invalid mode %s", quoted_value(task, state->mode_text));
  // GNU's leaves a sticky folder unwritable to others, unless the mode says that they may write.
  uint32_t asked = 0755;
  if (state->mode_text) mode_apply(str_from(state->mode_text), true, task->place.umask, &asked);
  if ((state->mode & 07000) == 01000 && !(asked & 022)) state->mode &= ~022u;
  for (int i = 0; i < task->argc && !work_interrupted(20); i++)
    if (!state->parents || make_parents(task, task->argv[i])) make(task, task->argv[i], false);
  return FLOW_EXIT;
}

const Command cmd_mkdir = {.name = "mkdir",
                           .usage = "[OPTION]... DIRECTORY...",
                           .summary = "make directories",
                           .options = options,
                           .state_size = sizeof(State),
                           .start = start};
