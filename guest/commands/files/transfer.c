#include "commands/files/transfer.h"
#include "commands/kit/arguments.h"
#include "commands/kit/paths.h"

enum { BACKUP_NONE, BACKUP_SIMPLE, BACKUP_EXISTING, BACKUP_NUMBERED };

bool transfer_set_backup(Task *task, const char *value) {
  Transfer *transfer = task->state;
  if (value || !transfer->backup_text) transfer->backup_text = value ? value : "";
  return true;
}

bool transfer_set_update(Task *task, const char *value) {
  Transfer *transfer = task->state;
  int choice = argument_choice(task, "--update", value ? value : "older", "all none older");
  if (choice == 1) transfer->existing = EXISTING_KEEP;
  transfer->update = choice == 2;
  return choice >= 0;
}

static bool choose_backup(Task *task) {
  Transfer *transfer = task->state;
  const char *control = transfer->backup_text;
  if (!control && !transfer->suffix) return true;
  if (!control || !control[0]) control = env_get(task->env, "VERSION_CONTROL");
  if (!control || !control[0]) control = "existing";
  if (!transfer->suffix) transfer->suffix = env_get(task->env, "SIMPLE_BACKUP_SUFFIX");
  if (!transfer->suffix || !transfer->suffix[0] || strchr(transfer->suffix, '/'))
    transfer->suffix = "~";
  int choice = argument_choice(task, "backup type", control,
                               "none off simple never existing nil numbered t");
  transfer->backup = choice / 2;
  if (choice < 0 || !transfer->backup || transfer->existing != EXISTING_KEEP) return choice >= 0;
  command_usage_error(task, "options --backup and --no-clobber are mutually exclusive");
  return false;
}

static Err check_folder(Task *task, const char *path, bool follow) {
  Stat stat;
  Err err = (follow ? vfs_stat : vfs_lstat)(&task->place, path, &stat);
  return !err && stat.type != NODE_FOLDER ? ERR_NOTDIR : err;
}

// Leaves `folder` NULL if the two operands are a source and its destination.
static bool choose_folder(Task *task) {
  Transfer *transfer = task->state;
  if (task->argc == 0) {
    command_usage_error(task, "missing file operand");
  } else if (transfer->folder && transfer->no_folder) {
    command_error(task, 1, "cannot combine --target-directory (-t) and --no-target-directory (-T)");
  } else if (transfer->folder) {
    Err err = check_folder(task, transfer->folder, true);
    return !err || report_failure(task, "target directory", transfer->folder, err);
  } else if (task->argc == 1) {
    command_usage_error(task, "missing destination file operand after %s",
                        quoted(task, task->argv[0]));
  } else if (transfer->no_folder) {
    return check_operands(task, 2, 2);
  } else {
    const char *last = task->argv[task->argc - 1];
    Err err = check_folder(task, last, !transfer->no_follow_target);
    if (err) return task->argc == 2 || report_failure(task, "target", last, err);
    transfer->folder = last;
    task->argc--;
    return true;
  }
  return false;
}

Flow transfer_start(Task *task) {
  if (((Transfer *)task->state)->existing == EXISTING_ASK) await_answers(task);
  return FLOW_ON;
}

Flow transfer_all(Task *task, TransferOne *one) {
  Transfer *transfer = task->state;
  if (!choose_backup(task) || !choose_folder(task)) return FLOW_EXIT;
  if (transfer->parents && !transfer->folder) {
    command_usage_error(task, "with --parents, the destination must be a directory");
    return FLOW_EXIT;
  }
  for (int i = 0; i < (transfer->folder ? task->argc : 1) && !work_interrupted(50); i++) {
    char *source = task->argv[i];
    size_t size = strlen(source);
    while (transfer->strip_slashes && size > 1 && source[size - 1] == '/') source[--size] = '\0';
    Str name =
        transfer->parents ? str_from(source + strspn(source, "/")) : path_base((Str){source, size});
    if (str_is(name, "..")) name = STR(".");
    one(task, source, transfer->folder ? path_joined(task, transfer->folder, name) : task->argv[1]);
  }
  return FLOW_ON;
}

bool transfer_may_replace(Task *task, const char *source, const Stat *from, const char *destination,
                          const Stat *to) {
  Transfer *transfer = task->state;
  bool from_folder = from->type == NODE_FOLDER;
  bool to_folder = to->type == NODE_FOLDER;
  if (transfer->existing == EXISTING_KEEP) return false;
  if (transfer->update && !from_folder && from->mtime <= to->mtime) return false;
  if (transfer->existing == EXISTING_ASK && !ask(task, "overwrite %s", quoted(task, destination)))
    return false;
  if (from_folder && !to_folder && !transfer->backup) {
    command_error(task, 1, "cannot overwrite non-directory %s with directory %s",
                  quoted(task, destination), quoted(task, source));
  } else if (to_folder && !from_folder) {
    command_error(task, 1, "cannot overwrite directory %s with non-directory",
                  quoted(task, destination));
  } else if (!to_folder && transfer->backup != BACKUP_NUMBERED &&
             map_find(&transfer->made, str_from(destination))) {
    if (strcmp(map_get(&transfer->made, str_from(destination)), source) == 0)
      command_error(task, 0, "warning: source file %s specified more than once",
                    quoted(task, source));
    else
      command_error(task, 1, "will not overwrite just-created %s with %s",
                    quoted(task, destination), quoted(task, source));
  } else {
    return true;
  }
  return false;
}

// The highest N of the files called "PATH.~N~", or 0.
static int64_t last_backup_number(Task *task, Str path) {
  Heap scratch = {0};
  Words names = {0};
  vfs_list(&task->place, str_copy(&scratch, path_folder(path)), &scratch, &names);
  Str base = path_base(path);
  int64_t highest = 0;
  for (size_t i = 0; i < names.count; i++) {
    Str name = str_from(names.items[i]);
    if (name.len < base.len + 4 || !str_starts(name, base) || !str_ends(name, STR("~"))) continue;
    Str rest = str_drop(name, base.len);
    int64_t number = 0;
    if (str_starts(rest, STR(".~")) && str_to_int((Str){rest.data + 2, rest.len - 3}, &number) &&
        number < INT64_MAX)
      highest = MAX(highest, number);
  }
  work_spend((uint32_t)names.count * 4);
  heap_destroy(&scratch);
  return highest;
}

bool transfer_back_up(Task *task, const char *source, const char *destination,
                      const char **backup) {
  Transfer *transfer = task->state;
  *backup = NULL;
  if (!transfer->backup) return true;
  Buf name = {.heap = &task->heap};
  buf_text(&name, destination);
  while (name.len > 1 && name.data[name.len - 1] == '/') name.len--;
  int64_t last = transfer->backup == BACKUP_SIMPLE ? 0 : last_backup_number(task, buf_view(&name));
  if (last || transfer->backup == BACKUP_NUMBERED)
    buf_printf(&name, ".~%lld~", (long long)last + 1);
  else
    buf_text(&name, transfer->suffix);
  *backup = buf_cstr(&name);

  Stat from;
  Stat old;
  if (!vfs_lstat(&task->place, source, &from) && !vfs_lstat(&task->place, *backup, &old) &&
      from.inode == old.inode) {
    command_error(task, 1, "backing up %s might destroy source %s", quoted(task, destination),
                  quoted(task, source));
    return false;
  }
  Err err = vfs_rename(&task->place, destination, *backup);
  return !err || report_failure(task, "cannot backup", destination, err);
}

void transfer_remember(Task *task, const char *source, const char *destination) {
  Transfer *transfer = task->state;
  map_put(&task->heap, &transfer->made, str_from(destination))->value =
      str_copy(&task->heap, str_from(source));
}

void transfer_report(Task *task, const char *verb, const char *source, const char *destination,
                     const char *backup) {
  Transfer *transfer = task->state;
  if (!transfer->verbose) return;
  out_printf(task, "%s%s -> %s", verb, quoted(task, source), quoted(task, destination));
  if (backup) out_printf(task, " (backup: %s)", quoted(task, backup));
  out_byte(task, '\n');
}
