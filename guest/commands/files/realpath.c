#include "commands/files/resolve.h"
#include "commands/kit/arguments.h"

typedef enum { LINKS_PHYSICAL, LINKS_LOGICAL, LINKS_KEPT } Links;

typedef struct {
  MayBeMissing missing;
  Links links;
  const char *relative_to, *relative_base;
  bool quiet, zero;
} State;

static const Option options[] = {
    OPT_CHOICE('e', "canonicalize-existing", missing, MISSING_NONE, "every component must exist"),
    OPT_CHOICE('m', "canonicalize-missing", missing, MISSING_ANY, "no component need exist"),
    OPT_CHOICE('L', "logical", links, LINKS_LOGICAL, "resolve .. before symbolic links"),
    OPT_CHOICE('P', "physical", links, LINKS_PHYSICAL, "resolve links as they come (default)"),
    OPT_CHOICE('s', "no-symlinks", links, LINKS_KEPT, "do not resolve symbolic links"),
    OPT_CHOICE(0, "strip", links, LINKS_KEPT, NULL),
    OPT_FLAG('q', "quiet", quiet, "print no error messages"),
    OPT_TEXT(0, "relative-to", "DIR", relative_to, "print paths relative to DIR"),
    OPT_TEXT(0, "relative-base", "DIR", relative_base, "print relative paths only below DIR"),
    OPT_FLAG('z', "zero", zero, "end each line with NUL"),
    {0}};

static bool resolve(Task *task, const char *path, Str *resolved) {
  State *state = task->state;
  Buf out = {.heap = &task->heap};
  Err err = resolve_path(task, path, state->missing, state->links == LINKS_PHYSICAL, &out);
  if (!err && state->links == LINKS_LOGICAL) {
    const char *logical = buf_cstr(&out);
    out = (Buf){.heap = &task->heap};
    err = resolve_path(task, logical, state->missing, true, &out);
  }
  *resolved = buf_view(&out);
  if (err) task->status = 1;
  if (err && !state->quiet)
    command_error(task, 1, "%s: %s", quoted_name_if_needed(&task->heap, path), err_text(err));
  return !err;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (!check_operands(task, 1, INT32_MAX)) return FLOW_EXIT;
  if (!state->relative_to) state->relative_to = state->relative_base;
  Str origin = STR("/");
  Str base = STR("/");
  if (state->relative_to && !resolve(task, state->relative_to, &origin)) return FLOW_EXIT;
  if (state->relative_base && !resolve(task, state->relative_base, &base)) return FLOW_EXIT;
  for (int i = 0; i < task->argc; i++) {
    Str path;
    if (!resolve(task, task->argv[i], &path)) continue;
    if (state->relative_to && path_is_within(origin, base) && path_is_within(path, base))
      append_relative(&task->out, path, origin);
    else
      buf_str(&task->out, path);
    out_byte(task, state->zero ? '\0' : '\n');
  }
  return FLOW_EXIT;
}

const Command cmd_realpath = {.name = "realpath",
                              .usage = "[OPTION]... FILE...",
                              .summary = "print absolute paths, with symbolic links resolved",
                              .options = options,
                              .state_size = sizeof(State),
                              .start = start};
