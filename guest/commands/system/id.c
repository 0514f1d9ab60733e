#include "commands/kit/file_info.h"

typedef struct {
  bool user, group, groups, name, real, zero;
} State;

static const Option options[] = {
    OPT_FLAG('u', "user", user, "print only the user"),
    OPT_FLAG('g', "group", group, "print only the group"),
    OPT_FLAG('G', "groups", groups, "print all the groups"),
    OPT_FLAG('n', "name", name, "print a name, not a number"),
    OPT_FLAG('r', "real", real, "print the real ID, which is the same"),
    OPT_FLAG('z', "zero", zero, "end with NUL"),
    {0}};

static Flow start(Task *task) {
  State *state = task->state;
  int choices = state->user + state->group + state->groups;
  if (choices > 1) return command_error(task, 1, "cannot print \"only\" of more than one choice");
  if (!choices && (state->name || state->real || state->zero))
    return command_error(task, 1, "cannot use -n, -r or -z in default format");
  for (int i = 0; i < MAX(task->argc, 1) && !work_interrupted(50); i++) {
    uint32_t uid = VFS_UID;
    if (task->argc && !owner_parse(task->argv[i], &uid)) {
      command_error(task, 1, "%s: no such user", quoted_value(task, task->argv[i]));
      continue;
    }
    const char *name = owner_name(uid);
    if (!choices)
      out_printf(task, "uid=%u(%s) gid=%u(%s) groups=%u(%s)", uid, name, uid, name, uid, name);
    else if (state->name)
      out_text(task, name);
    else
      out_printf(task, "%u", uid);
    out_byte(task, state->zero ? '\0' : '\n');
  }
  return FLOW_EXIT;
}

const Command cmd_id = {.name = "id",
                        .usage = "[OPTION]... [USER]...",
                        .summary = "print the user's and the group's identity",
                        .options = options,
                        .state_size = sizeof(State),
                        .start = start};
