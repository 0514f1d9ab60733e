// Booting, the way to `main`, and a lasting process's jobs.
#include "lib/base/heap.h"
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The scheduler has the top of the main thread's stack.
enum { SCHEDULER_STACK = 16 << 10, PAGE_BYTES = 4096 };

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's, the compiler's and musl's names
extern char __stack_low, __stack_high;
void __wasm_call_ctors(void);
int __main_argc_argv(int argc, char **argv);
void __libc_exit_fini(void) {}
// NOLINTEND(bugprone-reserved-identifier)

static char *job_data;
static size_t job_size;
// The text of the environment that the kernel gave.
static char *variables, *variables_end;

weak int program_boot(void) { return 0; }

void runtime_warn(const char *message) {
  const char *parts[] = {__progname, ": ", message, "\n"};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    sys_call(SYS_write | AMLA_SYS_PINNED, STDERR_FILENO, (long)parts[i], (long)strlen(parts[i]));
}

void runtime_fail(const char *message) {
  runtime_warn(message);
  _Exit(EXIT_FAILURE);
}

void out_of_memory(void) {
  sys_call(AMLA_SYS_out_of_memory | AMLA_SYS_PINNED, 0, 0, 0);
  __builtin_trap();
}

static void *allocate(size_t size) {
  void *block = malloc(size);
  if (!block) runtime_fail("out of memory");
  return block;
}

static void forget_environment(void) {
  static char *none[1];
  clearenv();
  environ = none;
  memset(variables, 0, (size_t)(variables_end - variables));
}

// Sets the environment, and returns the arguments.
static char **read_startup(int *argc) {
  size_t size = (size_t)sys_call(AMLA_SYS_startup, 0, 0, 0);
  static void *previous[2];
  forget_environment();
  free(previous[0]);
  free(previous[1]);
  struct {
    uint32_t ignored, argc;
    char text[];
  } *startup = allocate(size);
  sys_call(AMLA_SYS_startup, (long)startup, (long)size, 0);
  char *end = (char *)startup + size;
  size_t count = 0;
  for (char *at = startup->text; at < end; at += strlen(at) + 1) count++;
  char **words = (char **)allocate((count + 2) * sizeof *words), **next = words;
  words[startup->argc] = words[count + 1] = NULL;
  for (char *at = startup->text; at < end; at += strlen(at) + 1) {
    if (next == words + startup->argc) next++;
    *next++ = at;
  }
  *argc = (int)startup->argc;
  previous[0] = startup;
  previous[1] = (void *)words;
  environ = words + *argc + 1;
  variables = *environ ? *environ : end;
  variables_end = end;
  __progname = __progname_full = words[0];
  signals_start(startup->ignored >> 1);
  const char *interval = getenv("AMLA_FORCE_PAUSES");
  if (interval) runtime_force_pauses((int)strtol(interval, NULL, 10));
  return words;
}

static void *run_main(void *unused) {
  (void)unused;
  int argc = 0;
  char **argv = read_startup(&argc);
  exit(__main_argc_argv(argc, argv));
}

AMLA_EXPORT(initialize) void runtime_initialize(void) {
  static size_t no_auxiliary_values[2];
  forget_environment();
  libc.auxv = no_auxiliary_values;
  libc.page_size = PAGE_BYTES;
  __progname = __progname_full = "";
  threads_init(&__stack_low, &__stack_high - SCHEDULER_STACK);
  thread_main.entry = run_main;
  __wasm_call_ctors();
}

AMLA_EXPORT(boot) int runtime_boot(void) {
  memory_keep_clean(true);
  int status = program_boot();
  (void)fflush(NULL);
  memory_keep_clean(false);
  memory_survey(true);
  memory_prepare_image();
  return status;
}

AMLA_EXPORT(stack_size) size_t runtime_stack_size(void) { return (size_t)&__stack_high; }

bool program_next_job(int status, const void *reply, size_t reply_size, ProgramJob *job) {
  long size;
  while ((size = sys_call(AMLA_SYS_job_next, status, (long)reply, (long)reply_size)) < 0) {
    if (size != AMLA_SYS_WAIT) return false;
    if (!program_can_pause()) runtime_fail("a job cannot end here");
    runtime_stopping = false;
    thread_end_step();
  }
  memory_keep_clean(true);
  free(job_data);
  job_size = (size_t)size;
  job_data = allocate(job_size + 1);
  job_data[job_size] = '\0';
  unsigned kind = (unsigned)sys_call(AMLA_SYS_job_take, (long)job_data, 0, 0);
  *job = (ProgramJob){kind, job_data, job_size};
  int argc;
  read_startup(&argc);
  // A job then takes the same steps whatever came before it, as replaying a saved run needs.
  runtime_renew_slice();
  return true;
}

void program_scrub(void) {
  forget_environment();
  memset(job_data, 0, job_size);
  memory_survey(true);
  threads_zero_unused();
}

void program_note_end(bool denial, AmlaLimit limit) {
  sys_call(AMLA_SYS_note_end, denial, limit, 0);
}
