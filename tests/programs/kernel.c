#include "kernel.h"

#include "kernel/process/process.h"
#include "vfs/node.h"

static Lasting lasting = {.program = "probe"};

static Flow start_job(Task *task) {
  Buf words = {.heap = &task->heap};
  for (int i = 0; i < task->argc; i++)
    buf_str(&words, (Str){task->argv[i], strlen(task->argv[i]) + 1});
  lasting_begin(&lasting, task, (uint32_t)task->argc, buf_view(&words));
  return FLOW_ON;
}

static Step step_job(Task *task) { return lasting_step(&lasting, task, &task->out); }

static void end_job(Task *task) { lasting_end(&lasting, task); }

static const Command commands[] = {PROGRAM_COMMAND("probe", "probe", "", ""),
                                   PROGRAM_COMMAND("other", "other", "", ""),
                                   {.name = "probe-job",
                                    .flags = COMMAND_OWN_PARSER,
                                    .start = start_job,
                                    .step = step_job,
                                    .destroy = end_job}};

void install_probe_commands(void) {
  for (size_t i = 0; i < COUNT_OF(commands); i++)
    vfs_install_command(commands[i].name, &commands[i]);
}

#ifdef __wasm__
// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void __real_vfs_boot(void);

void __wrap_vfs_boot(void) {
  __real_vfs_boot();
  install_probe_commands();
}
// NOLINTEND(bugprone-reserved-identifier)
#endif
