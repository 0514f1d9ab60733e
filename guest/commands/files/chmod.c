#include "commands/kit/arguments.h"
#include "lib/text/mode.h"
#include "vfs/walk.h"

typedef enum { SAY_NOTHING, SAY_CHANGES, SAY_ALL } Verbosity;

typedef struct {
  const char *reference;
  Verbosity verbosity;
  bool recursive, quiet, mode_was_option;
  Buf mode;
} State;

static const Option options[] = {
    OPT_FLAG('R', "recursive", recursive, "change directories and their contents"),
    OPT_CHOICE('c', "changes", verbosity, SAY_CHANGES, "report each change"),
    OPT_CHOICE('v', "verbose", verbosity, SAY_ALL, "report each file"),
    OPT_FLAG('f', "silent", quiet, "print no errors about files"),
    OPT_FLAG(0, "quiet", quiet, NULL),
    OPT_TEXT(0, "reference", "FILE", reference, "use FILE's mode, and take no MODE"),
    {0}};

// A mode such as -x looks like an option, so it is taken out before the options are read.
static void init(Task *task) {
  State *state = task->state;
  state->mode.heap = &task->heap;
  int kept = 0;
  bool ended = false;
  for (int i = 0; i < task->argc; i++) {
    char *word = task->argv[i];
    ended = ended || strcmp(word, "--") == 0;
    if (!ended && word[0] == '-' && word[1] && strchr("rwxXstugoa01234567", word[1]))
      buf_printf(&state->mode, "%s%s", state->mode.len ? "," : "", word);
    else
      task->argv[kept++] = word;
  }
  state->mode_was_option = state->mode.len > 0;
  task->argc = kept;
  task->argv[kept] = NULL;
}

static void report(Task *task, const char *path, uint32_t old, uint32_t mode) {
  State *state = task->state;
  char before[10];
  char after[10];
  mode_letters(before, old);
  mode_letters(after, mode);
  if (mode != old && state->verbosity)
    out_printf(task, "mode of %s changed from %04o (%s) to %04o (%s)\n", quoted(task, path), old,
               before, mode, after);
  else if (state->verbosity == SAY_ALL)
    out_printf(task, "mode of %s retained as %04o (%s)\n", quoted(task, path), mode, after);
}

static void fail(Task *task, const char *action, const char *path, Err err) {
  task->status = 1;
  if (!((State *)task->state)->quiet) report_failure(task, action, path, err);
}

// `chmod -w` leaves the bits that the umask has.
static void report_surprise(Task *task, const Walk *walk, uint32_t mode) {
  State *state = task->state;
  uint32_t expected = walk->stat.mode;
  mode_apply(buf_view(&state->mode), walk->stat.type == NODE_FOLDER, 0, &expected);
  if (!(mode & ~expected)) return;
  char letters[2][10];
  mode_letters(letters[0], mode);
  mode_letters(letters[1], expected);
  command_error(task, 1, "%s: new permissions are %s, not %s",
                quoted_name_if_needed(&task->heap, walk->path), letters[0], letters[1]);
}

static void change(Task *task, const Walk *walk) {
  State *state = task->state;
  if (walk->stat.type == NODE_LINK) {
    if (walk->depth == 0) fail(task, "cannot operate on dangling symlink", walk->path, ERR_NOENT);
    return;
  }
  uint32_t mode = walk->stat.mode;
  mode_apply(buf_view(&state->mode), walk->stat.type == NODE_FOLDER, task->place.umask, &mode);
  Err err = vfs_chmod(&task->place, walk->path, mode);
  if (err)
    fail(task, "changing permissions of", walk->path, err);
  else
    report(task, walk->path, walk->stat.mode, mode);
  if (!err && state->mode_was_option) report_surprise(task, walk, mode);
}

static Flow start(Task *task) {
  State *state = task->state;
  int first = state->reference || state->mode.len ? 0 : 1;
  if (!check_operands(task, first + 1, INT32_MAX)) return FLOW_EXIT;
  if (first) buf_text(&state->mode, task->argv[0]);
  Stat stat = {0};
  if (state->reference) {
    Err err = vfs_stat(&task->place, state->reference, &stat);
    if (err) report_failure(task, "failed to get attributes of", state->reference, err);
    if (err) return FLOW_EXIT;
    buf_printf(&state->mode, "%05o", stat.mode);
  }
  if (!mode_apply(buf_view(&state->mode), false, 0, &stat.mode))
    return command_usage_error(task, "invalid mode: %s",
                               quoted_value(task, buf_cstr(&state->mode)));

  Walk walk = {.heap = &task->heap, .place = &task->place, .follow = WALK_FOLLOW_ROOT};
  for (int i = first; i < task->argc; i++) {
    for (walk_begin(&walk, task->argv[i]); walk_next(&walk);) {
      if (walk.event == WALK_MISSING) fail(task, "cannot access", walk.path, walk.err);
      if (walk.event == WALK_UNREADABLE) fail(task, "cannot read directory", walk.path, walk.err);
      if (walk.event == WALK_FILE || walk.event == WALK_ENTER) change(task, &walk);
      if (!state->recursive) break;
    }
  }
  return FLOW_EXIT;
}

const Command cmd_chmod = {.name = "chmod",
                           .usage = "[OPTION]... MODE FILE...",
                           .summary = "change the modes of files\n"
                                      "MODE is octal, or a list such as u+x,go=r.",
                           .options = options,
                           .state_size = sizeof(State),
                           .init = init,
                           .start = start};
