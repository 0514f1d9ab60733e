#include "commands/files/transfer.h"
#include "commands/kit/paths.h"

typedef struct {
  Transfer transfer;
} State;

static const Option options[] = {
    OPT_CHOICE('f', "force", transfer.existing, EXISTING_FORCE, "never ask"),
    OVERWRITE_OPTIONS,
    TRANSFER_OPTIONS,
    {0}};

// Also true for a link to the destination, which would replace the only copy.
static bool is_same_file(Task *task, const char *source, const Stat *from, const Stat *to) {
  Stat target;
  return from->inode == to->inode ||
         (!vfs_stat(&task->place, source, &target) && target.inode == to->inode && to->links == 1);
}

static void move(Task *task, const char *source, const char *destination) {
  Transfer *transfer = task->state;
  Stat from;
  Stat to;
  Err err = vfs_lstat(&task->place, source, &from);
  if (err) {
    report_failure(task, "cannot stat", source, err);
    return;
  }
  const char *backup = NULL;
  if (!vfs_lstat(&task->place, destination, &to)) {
    if (transfer->existing != EXISTING_KEEP && is_same_file(task, source, &from, &to)) {
      command_error(task, 1, "%s and %s are the same file", quoted(task, source),
                    quoted(task, destination));
      return;
    }
    if (!transfer_may_replace(task, source, &from, destination, &to)) return;
    if (!transfer_back_up(task, source, destination, &backup)) return;
  }
  err = is_dot_or_dot_dot(source) ? ERR_BUSY : vfs_rename(&task->place, source, destination);
  if (err && backup) vfs_rename(&task->place, backup, destination);
  if (err == ERR_INVAL)
    command_error(task, 1, "cannot move %s to a subdirectory of itself, %s", quoted(task, source),
                  quoted(task, destination));
  else if (err)
    command_error(task, 1, "cannot move %s to %s: %s", quoted(task, source),
                  quoted(task, destination), err_text(err));
  if (err) return;
  transfer_remember(task, source, destination);
  transfer_report(task, "renamed ", source, destination, backup);
}

static Flow finish(Task *task) { return transfer_all(task, move); }

const Command cmd_mv = {.name = "mv",
                        .usage = "[OPTION]... SOURCE... DEST",
                        .summary = "move or rename files",
                        .options = options,
                        .state_size = sizeof(State),
                        .start = transfer_start,
                        .finish = finish};
