#include "commands/files/transfer.h"
#include "commands/kit/arguments.h"
#include "commands/kit/file_info.h"
#include "kernel/file.h"
#include "lib/text/mode.h"

typedef struct {
  Transfer transfer;
  const char *mode_text;
  uint32_t mode;
  bool folders, leading, keep_times;
} State;

static const Option options[] = {
    OPT_FLAG('d', "directory", folders, "make the operands as directories, with their parents"),
    OPT_FLAG('D', NULL, leading, "first make the directories that lead to DEST"),
    OPT_TEXT('m', "mode", "MODE", mode_text, "set this mode, not 755"),
    OPT_CALL('o', "owner", "OWNER", check_owner, "can only be " VFS_USER),
    OPT_CALL('g', "group", "GROUP", check_owner, "the same"),
    OPT_FLAG('p', "preserve-timestamps", keep_times, "keep the sources' times"),
    OPT_NO_EFFECT('c', NULL, NULL, "copy, as is always done"),
    TRANSFER_OPTIONS,
    {0}};

// For -v: names the folders that are missing on the way to `path`.
static void announce_missing(Task *task, Str path) {
  for (size_t size = 1; size <= path.len && size < VFS_PATH_MAX; size++) {
    if ((size < path.len && path.data[size] != '/') || path.data[size - 1] == '/') continue;
    char *folder = str_copy(&task->heap, str_take(path, size));
    Stat stat;
    if (vfs_stat(&task->place, folder, &stat) == ERR_NOENT)
      out_printf(task, "install: creating directory %s\n", quoted(task, folder));
    heap_free(&task->heap, folder);
  }
}

static bool make_folder(Task *task, const char *path) {
  if (((State *)task->state)->transfer.verbose) announce_missing(task, str_from(path));
  Err err = vfs_mkdirs(&task->place, path);
  return !err || report_failure(task, "cannot create directory", path, err);
}

static void install_folder(Task *task, const char *path) {
  State *state = task->state;
  if (!make_folder(task, path)) return;
  Err err = vfs_chmod(&task->place, path, state->mode);
  if (err) report_failure(task, "cannot change permissions of", path, err);
}

static Err copy(Task *task, const char *source, const Stat *from, const char *destination) {
  State *state = task->state;
  // Such as /dev/null, which is how scripts make an empty file with a mode.
  Err err = from->type == NODE_DEVICE ? vfs_write(&task->place, destination, STR(""))
                                      : vfs_copy(&task->place, source, destination);
  if (!err && state->keep_times) err = vfs_copy_times(&task->place, destination, true, from);
  return err ? err : vfs_chmod(&task->place, destination, state->mode);
}

static bool can_copy(Task *task, const char *source, Stat *from) {
  Err err = vfs_stat(&task->place, source, from);
  if (!err) err = vfs_access(&task->place, source, ACCESS_READ);
  if (err) return report_failure(task, "cannot stat", source, err);
  if (from->type == NODE_FILE || strcmp(source, "/dev/null") == 0) return true;
  if (from->type == NODE_FOLDER)
    command_error(task, 1, "omitting directory %s", quoted(task, source));
  else
    command_error(task, 1, "%s: only regular files are supported here: use cat and chmod", source);
  return false;
}

static void install_file(Task *task, const char *source, const char *destination) {
  Stat from, to;
  if (!can_copy(task, source, &from)) return;
  const char *backup = NULL;
  if (!vfs_lstat(&task->place, destination, &to)) {
    if (to.inode == from.inode) {
      command_error(task, 1, "%s and %s are the same file", quoted(task, source),
                    quoted(task, destination));
      return;
    }
    if (!transfer_may_replace(task, source, &from, destination, &to) ||
        !transfer_back_up(task, source, destination, &backup))
      return;
    Err err = backup ? ERR_NONE : vfs_unlink(&task->place, destination);
    if (err && !report_failure(task, "cannot remove", destination, err)) return;
  }
  Err err = copy(task, source, &from, destination);
  if (err && !report_failure(task, "cannot create regular file", destination, err)) return;
  transfer_remember(task, source, destination);
  transfer_report(task, "", source, destination, backup);
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 1, INT32_MAX)) return FLOW_EXIT;
  state->mode = state->mode_text ? 0 : 0755;
  if (state->mode_text && !mode_apply(str_from(state->mode_text), state->folders, 0, &state->mode))
    return command_error(task, 1, "invalid mode %s", quoted_value(task, state->mode_text));
  task->place.umask = 022;
  if (state->folders) {
    for (int i = 0; i < task->argc && !work_interrupted(20); i++)
      install_folder(task, task->argv[i]);
    return FLOW_EXIT;
  }
  const char *folder = state->transfer.folder;
  if (!folder && task->argc == 2)
    folder = str_copy(&task->heap, path_folder(str_from(task->argv[1])));
  return state->leading && folder && !make_folder(task, folder) ? FLOW_EXIT : transfer_start(task);
}

static Flow finish(Task *task) { return transfer_all(task, install_file); }

const Command cmd_install = {.name = "install",
                             .usage = "[OPTION]... SOURCE... DEST",
                             .summary = "copy files and set their mode",
                             .options = options,
                             .state_size = sizeof(State),
                             .start = start,
                             .finish = finish};
