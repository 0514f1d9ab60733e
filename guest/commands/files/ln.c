#include "commands/files/resolve.h"
#include "commands/files/transfer.h"

typedef struct {
  Transfer transfer;
  bool symbolic, relative;
  int follow;
} State;

static const Option options[] = {
    OPT_FLAG('s', "symbolic", symbolic, "make symbolic links, not hard links"),
    OPT_FLAG('r', "relative", relative, "with -s: point from the link's directory"),
    OPT_CHOICE('f', "force", transfer.existing, EXISTING_FORCE, "replace existing files"),
    OPT_FLAG('n', "no-dereference", transfer.no_follow_target,
             "take a link to a directory as a plain DEST"),
    OPT_CHOICE('L', "logical", follow, true, "link to what a symbolic TARGET points to"),
    OPT_CHOICE('P', "physical", follow, false, "link to a symbolic TARGET itself (default)"),
    TRANSFER_OPTIONS,
    {0}};

// The absolute name of the folder that holds `path`.
static Str resolved_folder(Task *task, const char *path) {
  Buf folder = {.heap = &task->heap};
  resolve_path(task, str_copy(&task->heap, path_folder(str_from(path))), MISSING_ANY, true,
               &folder);
  return buf_view(&folder);
}

static const char *resolved(Task *task, const char *path) {
  Buf out = {.heap = &task->heap};
  return resolve_path(task, path, MISSING_ANY, true, &out) ? path : buf_cstr(&out);
}

static const char *relative_target(Task *task, const char *target, const char *link) {
  Str absolute = str_from(resolved(task, target));
  Str folder = resolved_folder(task, link);
  if (!str_starts(absolute, STR("/")) || !folder.len) return target;
  Buf out = {.heap = &task->heap};
  append_relative(&out, absolute, folder);
  return buf_cstr(&out);
}

static bool make_way(Task *task, const char *target, const char *link, const char **backup) {
  Transfer *transfer = task->state;
  Stat old;
  if ((!transfer->existing && !transfer->backup) || vfs_lstat(&task->place, link, &old))
    return true;
  Stat stat;
  if (old.type == NODE_FOLDER) {
    command_error(task, 1, "%s: cannot overwrite directory", link);
    return false;
  }
  if (!vfs_stat(&task->place, target, &stat) && stat.inode == old.inode &&
      strcmp(resolved(task, target), resolved(task, link)) == 0) {
    command_error(task, 1, "%s and %s are the same file", quoted(task, target), quoted(task, link));
    return false;
  }
  if (transfer->existing == EXISTING_ASK && !ask(task, "replace %s", quoted(task, link)))
    return false;
  if (transfer->backup) return transfer_back_up(task, target, link, backup);
  Err err = vfs_unlink(&task->place, link);
  return !err || report_failure(task, "cannot remove", link, err);
}

static bool can_link_to(Task *task, const char *target) {
  State *state = task->state;
  if (state->symbolic)
    return target[0] || report_failure(task, "failed to create symbolic link to", "", ERR_NOENT);
  Stat stat;
  Err err = (state->follow ? vfs_stat : vfs_lstat)(&task->place, target, &stat);
  if (err) return report_failure(task, "failed to access", target, err);
  if (stat.type == NODE_FOLDER)
    command_error(task, 1, "%s: hard link not allowed for directory", target);
  return stat.type != NODE_FOLDER;
}

static void make_link(Task *task, const char *target, const char *link) {
  State *state = task->state;
  const char *backup = NULL;
  const char *text = state->relative ? relative_target(task, target, link) : target;
  const char *existing = state->follow ? resolved(task, target) : target;
  if (!can_link_to(task, target) || !make_way(task, target, link, &backup)) return;
  Err err = state->symbolic ? vfs_symlink(&task->place, text, link)
                            : vfs_link(&task->place, existing, link);
  if (err) {
    const char *action =
        state->symbolic ? "failed to create symbolic link" : "failed to create hard link";
    report_failure(task, action, link, err);
  } else if (state->transfer.verbose) {
    if (backup) out_printf(task, "%s ~ ", quoted(task, backup));
    out_printf(task, "%s %c> %s\n", quoted(task, link), state->symbolic ? '-' : '=',
               quoted(task, text));
  }
}

static Flow start(Task *task) {
  State *state = task->state;
  if (state->relative && !state->symbolic)
    return command_error(task, 1, "cannot do --relative without --symbolic");
  if (task->argc == 1 && !state->transfer.folder && !state->transfer.no_folder)
    state->transfer.folder = ".";
  return transfer_start(task);
}

static Flow finish(Task *task) { return transfer_all(task, make_link); }

const Command cmd_ln = {.name = "ln",
                        .usage = "[OPTION]... TARGET... [DEST]",
                        .summary = "make links to files",
                        .options = options,
                        .state_size = sizeof(State),
                        .start = start,
                        .finish = finish};
