// A small host for the native build of the guest.
//
//   guest [-t SECONDS] [-d FOLDER] [-j | -s | -a] [-c SCRIPT | -f FILE]... [-x COMMAND ARG...]
//
// Each script is one run in the same sandbox: shell, or after -j JavaScript, or after -a whichever
// it looks like. -d copies a folder into /workspace. -x runs one command on this program's input.
// Between runs, -e prints the shell's state as a script, and -m the bytes that are allocated.
// Its tools are `echo`, `stripe.charges.create` and `api/**`, which return their arguments,
// `fail` and `denied`.
// -E prints js_export's data, and what it loses as errors; -I DATA imports such data.
#include "js/js.h"
#include "kernel/exec.h"
#include "kernel/out.h"
#include "kernel/run.h"
#include "lib/base/wire.h"
#include "shell/shell.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { OUTPUT_LIMIT = 256 << 20, STACK_SIZE = 256 << 20 };

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizers' own, whose header GCC lacks
size_t __sanitizer_get_current_allocated_bytes(void);

static Heap heap;
static Buf message = {.heap = &heap};
static double timeout = 10;
static Time deadline;
static size_t output_size, folder_prefix;

int64_t amla_host_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * TIME_SECOND + now.tv_nsec / 100000 * 100;
}

uint32_t amla_host_should_stop(void) {
  if (amla_host_clock() < deadline && output_size < OUTPUT_LIMIT) return 0;
  (void)fputs("amla: timeout or output limit reached\n", stderr);
  return 1;
}

uint32_t amla_host_output(uint32_t stream, const char *data, uint32_t size) {
  if (stream == AMLA_STREAM_ATTACHED) return 0;
  output_size += size;
  return write((int)stream, data, size) != (ssize_t)size;
}

void amla_host_random(void *data, uint32_t size) {
  if (getrandom(data, size, 0) < 0) abort();
}

// NOLINTNEXTLINE(readability-non-const-parameter): abi.h declares it
int32_t amla_host_mount(const char *question, uint32_t size, char *answer, uint32_t room) {
  (void)question, (void)size, (void)answer, (void)room;
  return 0; // the only mount is the folder of tools, which is empty
}

void amla_host_abort(uint32_t reason) {
  if (reason != AMLA_ABORT_MEMORY) abort();
  (void)fputs("amla: memory limit reached\n", stderr);
  _exit(137);
}

static const AmlaReply *send(AmlaMessage kind) {
  memcpy(amla_reserve((uint32_t)message.len), buf_view(&message).data, message.len);
  message.len = 0;
  return amla_handle(kind);
}

static void append_file(Buf *buf, const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) {
    perror(path);
    exit(2);
  }
  for (size_t got = 1; got; buf->len += got) got = fread(buf_reserve(buf, 65536), 1, 65536, file);
  (void)fclose(file);
}

static int load_entry(const char *path, const struct stat *stat, int type, struct FTW *walk) {
  (void)stat;
  if (walk->level == 0) return 0;
  wire_bytes(&message, str_from(path + folder_prefix));
  if (type == FTW_F) append_file(&message, path);
  return (int)send(type == FTW_F ? AMLA_MSG_FS_WRITE : AMLA_MSG_FS_MKDIR)->code;
}

static void answer(Fields *requests) {
  wire_u32(&message, fields_u32(requests));
  AmlaRequestKind kind = fields_u32(requests);
  Str name = wire_read_bytes(requests);
  Str json = wire_read_bytes(requests);
  wire_read_bytes(requests);
  AmlaOutcome outcome = kind != AMLA_REQUEST_CALL ? AMLA_OUTCOME_BYTES
                        : str_is(name, "fail")    ? AMLA_OUTCOME_FAILED
                        : str_is(name, "denied")  ? AMLA_OUTCOME_DENIED
                                                  : AMLA_OUTCOME_JSON;
  wire_u32(&message, outcome);
  buf_str(&message, outcome != AMLA_OUTCOME_JSON ? name : json.len ? json : STR("{}"));
  send(AMLA_MSG_RESUME);
}

static int finish_run(void) {
  deadline = amla_host_clock() + (Time)(timeout * 1e6);
  for (;;) {
    const AmlaReply *reply = send(AMLA_MSG_STEP);
    uint32_t code = reply->code;
    char *copy = str_copy(&heap, (Str){reply->data, reply->size});
    Fields fields = {copy, reply->size, false};
    if (code == AMLA_STEP_DONE) {
      int status = (int)fields_u32(&fields);
      heap_free(&heap, copy);
      return status;
    }
    Time alarm = (Time)fields_u64(&fields);
    if (code == AMLA_STEP_WAITING && fields.size == 0)
      while (amla_host_clock() < MIN(alarm, deadline)) usleep(100);
    while (fields.size) answer(&fields);
    heap_free(&heap, copy);
    if (amla_host_should_stop()) send(AMLA_MSG_STOP);
  }
}

static int run_script(AmlaLanguage language, Str script) {
  wire_u32(&message, language);
  wire_bytes(&message, script);
  send(AMLA_MSG_START);
  return finish_run();
}

static Step wait_for_command(Task *task) {
  Task **child = task->state;
  Err err = *child ? ERR_NONE : exec_spawn(task, task->argv[0], task->argc, task->argv, child);
  if (!err) return task_reap(*child, &task->status) ? STEP_DONE : STEP_WAIT;
  err_printf(task, "%s: %s\n", task->argv[0], err_text(err));
  task->status = exec_status(err);
  return STEP_DONE;
}

static int run_command(int argc, char **argv) {
  static const TaskType type = {wait_for_command};
  Slice input = {0};
  if (!isatty(0)) append_file(&message, "/dev/stdin");
  slice_append(&input, buf_view(&message));
  message.len = 0;
  run_begin(input);
  Task *task = run_main_task(&type, sizeof(Task *));
  task->argc = argc;
  task->argv = argv;
  return finish_run();
}

static void print_js_export(void) {
  Buf lost = {.heap = &heap};
  js_export(&lost);
  dprintf(2, "%s", buf_cstr(&lost));
}

static void configure(void) {
  wire_u64(&message, 256 << 20);
  wire_u32(&message, 100000);
  wire_u32(&message, 3 << 20);
  wire_bytes(&message, STR(""));
  buf_text(&message, "Techo\nTfail\nTdenied\nTstripe.charges.create\nPapi/**\n");
  send(AMLA_MSG_CONFIGURE);
}

int main(int argc, char **argv) {
  // Sanitized frames are far larger than those that the guest's caps allow for.
  struct rlimit stack;
  if (getrlimit(RLIMIT_STACK, &stack) == 0) {
    stack.rlim_cur = MIN(stack.rlim_max, STACK_SIZE);
    setrlimit(RLIMIT_STACK, &stack);
  }
  amla_boot();
  configure();
  AmlaLanguage language = AMLA_LANGUAGE_SHELL;
  Buf script = {.heap = &heap};
  int status = 0;
  for (int option; (option = getopt(argc, argv, "+t:d:eEI:mjsac:f:x")) != -1;) {
    switch (option) {
    case 't': timeout = strtod(optarg, NULL); break;
    case 'e':
      script.len = 0;
      shell_export(&script);
      printf("%s", buf_cstr(&script));
      fflush(stdout);
      break;
    case 'E': print_js_export(); break;
    case 'I':
      if (!js_import(str_from(optarg))) dprintf(2, "not imported\n");
      break;
    case 'm': dprintf(2, "allocated: %zu\n", __sanitizer_get_current_allocated_bytes()); break;
    case 'j': language = AMLA_LANGUAGE_JAVASCRIPT; break;
    case 's': language = AMLA_LANGUAGE_SHELL; break;
    case 'a': language = AMLA_LANGUAGE_DETECT; break;
    case 'c': status = run_script(language, str_from(optarg)); break;
    case 'x': return optind < argc ? run_command(argc - optind, argv + optind) : 2;
    case 'f':
      script.len = 0;
      append_file(&script, optarg);
      status = run_script(language, buf_view(&script));
      break;
    case 'd':
      folder_prefix = strlen(optarg) + !str_ends(str_from(optarg), STR("/"));
      if (nftw(optarg, load_entry, 16, 0) != 0) return 2;
      break;
    default: return 2;
    }
  }
  return status;
}
