#include "commands/kit/file_info.h"
#include "vfs/node.h"

typedef struct {
  int base;
  bool portable, megabytes;
} State;

static const Option options[] = {
    OPT_CHOICE('h', "human-readable", base, 1024, "sizes such as 1.5M"),
    OPT_CHOICE('H', "si", base, 1000, "the same in powers of 1000"),
    OPT_CHOICE('k', NULL, base, 0, "count in KiB (default)"),
    OPT_FLAG('m', NULL, megabytes, "count in MiB"),
    OPT_FLAG('P', "portability", portable, "use POSIX's headings"),
    {0}};

static void print_heading(Task *task, const State *state) {
  const char *blocks = state->portable ? "1024-blocks" : "1K-blocks";
  if (state->megabytes) blocks = state->portable ? "1048576-blocks" : "1M-blocks";
  out_printf(task, "Filesystem %14s %9s %9s %8s Mounted on\n", state->base ? "Size" : blocks,
             "Used", state->base ? "Avail" : "Available",
             state->portable && !state->base ? "Capacity" : "Use%");
}

static void print_size(Task *task, uint64_t bytes, int width) {
  const State *state = task->state;
  Buf text = {.heap = &task->heap};
  append_size(&text, bytes, (SizeStyle){state->base, state->megabytes ? 1 << 20 : 1 << 10, ""});
  out_printf(task, " %*s", width, buf_cstr(&text));
  buf_free(&text);
}

static void print_row(Task *task) {
  uint64_t size = MAX(vfs_quota.max_bytes, 1), used = MIN(vfs_quota.bytes, size);
  out_text(task, "sandbox   ");
  print_size(task, size, 14);
  print_size(task, used, 9);
  print_size(task, size - used, 9);
  out_printf(task, " %7d%% /\n", (int)(used ? (used * 100 - 1) / size + 1 : 0));
}

static Flow start(Task *task) {
  bool has_heading = false;
  for (int i = 0; i < MAX(task->argc, 1) && !work_interrupted(50); i++) {
    Stat stat;
    Err err = task->argc ? vfs_stat(&task->place, task->argv[i], &stat) : ERR_NONE;
    if (err) {
      command_error(task, 1, "%s: %s", task->argv[i], err_text(err));
      continue;
    }
    if (!has_heading) print_heading(task, task->state);
    has_heading = true;
    print_row(task);
  }
  return FLOW_EXIT;
}

const Command cmd_df = {.name = "df",
                        .usage = "[OPTION]... [FILE]...",
                        .summary = "show how much room there is for files",
                        .options = options,
                        .state_size = sizeof(State),
                        .start = start};
