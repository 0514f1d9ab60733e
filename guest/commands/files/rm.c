#include "commands/kit/arguments.h"
#include "commands/kit/file_info.h"
#include "commands/kit/paths.h"
#include "vfs/walk.h"

typedef enum { ASK_NEVER, ASK_ONCE, ASK_ALWAYS, FORCE } Asking;

typedef struct {
  Asking asking;
  bool recursive, folders, verbose, allow_root;
} State;

static bool set_interactive(Task *task, const char *value) {
  int choice =
      value ? argument_choice(task, "--interactive", value, "never once always") : ASK_ALWAYS;
  if (choice >= 0) ((State *)task->state)->asking = (Asking)choice;
  return choice >= 0;
}

static const Option options[] = {
    OPT_CHOICE('f', "force", asking, FORCE, "ignore missing files, and never ask"),
    OPT_CHOICE('i', NULL, asking, ASK_ALWAYS, "ask before each removal"),
    OPT_CHOICE('I', NULL, asking, ASK_ONCE, "ask once, for -r or more than three files"),
    OPT_CALL(0, "interactive", "[WHEN]", set_interactive, "never, once or always"),
    OPT_FLAG('r', "recursive", recursive, "remove directories and their contents"),
    OPT_FLAG('R', NULL, recursive, NULL),
    OPT_FLAG('d', "dir", folders, "remove empty directories"),
    OPT_FLAG('v', "verbose", verbose, "name each file removed"),
    OPT_FLAG(0, "no-preserve-root", allow_root, "do not treat / specially"),
    OPT_NO_EFFECT(0, "preserve-root", NULL, "refuse to remove / (default)"),
    OPT_NO_EFFECT(0, "one-file-system", NULL, "there is only one"),
    {0}};

static bool remove_entry(Task *task, const Walk *walk) {
  State *state = task->state;
  bool is_folder = walk->stat.type == NODE_FOLDER;
  if (state->asking == ASK_ALWAYS &&
      !ask(task, "remove %s %s", type_name(&walk->stat), quoted(task, walk->path)))
    return true;
  Err err = (is_folder ? vfs_rmdir : vfs_unlink)(&task->place, walk->path);
  if (err) return report_failure(task, "cannot remove", walk->path, err);
  if (state->verbose)
    out_printf(task, "removed %s%s\n", is_folder ? "directory " : "", quoted(task, walk->path));
  return true;
}

static bool is_root(Task *task, const Stat *stat) {
  Stat root;
  return !vfs_stat(&task->place, "/", &root) && root.inode == stat->inode;
}

static bool has_entries(Task *task, const char *path) {
  Words names = {0};
  return !vfs_list(&task->place, path, &task->heap, &names) && names.count;
}

static bool may_enter(Task *task, const Walk *walk) {
  State *state = task->state;
  if (!state->recursive) {
    if (state->folders)
      remove_entry(task, walk);
    else
      report_failure(task, "cannot remove", walk->path, ERR_ISDIR);
    return false;
  }
  if (walk->depth == 0 && is_dot_or_dot_dot(walk->path)) {
    command_error(task, 1, "refusing to remove '.' or '..' directory: skipping %s",
                  quoted(task, walk->path));
    return false;
  }
  if (walk->depth == 0 && !state->allow_root && is_root(task, &walk->stat)) {
    command_error(task, 1, "it is dangerous to operate recursively on '/'");
    command_error(task, 1, "use --no-preserve-root to override this failsafe");
    return false;
  }
  return state->asking != ASK_ALWAYS || !has_entries(task, walk->path) ||
         ask(task, "descend into directory %s", quoted(task, walk->path));
}

// What lies too deep to be named by a path is removed from within its folder.
static bool remove_deep_entry(Task *task, const Walk *walk) {
  Place folder = place_copy(&task->place);
  char *path = str_copy(&task->heap, str_span(walk->path, walk->name.data));
  bool removed = !place_change(&folder, path) && !vfs_remove_tree(&folder, walk->name.data);
  heap_free(&task->heap, path);
  place_release(&folder);
  return removed;
}

static bool handle_missing(Task *task, const Walk *walk) {
  State *state = task->state;
  if (state->asking == FORCE && (walk->err == ERR_NOENT || walk->err == ERR_NOTDIR)) return true;
  if (walk->err == ERR_NAMETOOLONG && walk->depth && state->asking != ASK_ALWAYS &&
      remove_deep_entry(task, walk))
    return true;
  return report_failure(task, "cannot remove", walk->path, walk->err);
}

static void remove_tree(Task *task, Walk *walk) {
  // The folders above this depth hold something that stays, so removing them is not tried.
  size_t kept_depth = 0;
  while (walk_next(walk)) {
    bool gone = true;
    if (walk->event == WALK_MISSING) {
      gone = handle_missing(task, walk);
    } else if (walk->event == WALK_ENTER) {
      gone = may_enter(task, walk);
      if (!gone) walk_skip(walk);
    } else if (walk->event == WALK_LEAVE && walk->depth < kept_depth) {
      gone = false;
    } else if (walk->event != WALK_UNREADABLE) {
      gone = remove_entry(task, walk);
    }
    if (!gone) kept_depth = walk->depth;
  }
}

static bool asks_once(const Task *task) {
  const State *state = task->state;
  return state->asking == ASK_ONCE && (state->recursive || task->argc > 3);
}

static Flow start(Task *task) {
  State *state = task->state;
  if (state->asking != FORCE && !check_operands(task, 1, INT32_MAX)) return FLOW_EXIT;
  if (asks_once(task) || state->asking == ASK_ALWAYS) await_answers(task);
  return FLOW_ON;
}

static Flow finish(Task *task) {
  State *state = task->state;
  if (asks_once(task) && !ask(task, "remove %d argument%s%s", task->argc,
                              task->argc == 1 ? "" : "s", state->recursive ? " recursively" : ""))
    return FLOW_EXIT;
  Walk walk = {.heap = &task->heap, .place = &task->place};
  for (int i = 0; i < task->argc; i++) {
    walk_begin(&walk, task->argv[i]);
    remove_tree(task, &walk);
  }
  return FLOW_EXIT;
}

const Command cmd_rm = {.name = "rm",
                        .usage = "[OPTION]... [FILE]...",
                        .summary = "remove files or directories",
                        .options = options,
                        .state_size = sizeof(State),
                        .start = start,
                        .finish = finish};
