// What only the sandbox has.
#include "probe.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

static int booted, reseeds, kept_fd = -1;
static volatile bool stopped;
static char kept_text[100], month[10];

int program_boot(void) {
  booted++;
  CHECK(strftime(month, sizeof month, "%B", &(struct tm){.tm_mday = 1}) > 0);
  return 0;
}

void program_on_reseed(void) { reseeds++; }

void program_on_stop(void) { stopped = true; }

ACTION(image) {
  char text[8] = "";
  program_data_read(text, 4, 7);
  printf("%d %s %zu %s\n", booted, month, program_data_size(), text);
}

static void print_answer(const ProgramAnswer *answer) {
  char *value = malloc(answer->size);
  CHECK(program_call_take(answer->id, value) == 0);
  FAILS(program_call_take(answer->id, value), ESRCH);
  printf("%d %.*s\n", answer->outcome, (int)answer->size, value);
  free(value);
}

static int start(char **words, bool watched) {
  return program_call_start(AMLA_REQUEST_CALL, words[0], words[1], strlen(words[1]), watched);
}

static void *call_one(void *words) {
  ProgramAnswer answer;
  if (program_call_wait(start(words, false), &answer) == 0)
    print_answer(&answer);
  else
    puts(strerror(errno));
  return NULL;
}

// These take pairs of a tool's name and its arguments.
ACTION(call) {
  for (; *words; words += 2) call_one(words);
  if (reseeds) puts("reseeded");
}

ACTION(call_in_threads) {
  for (pthread_t thread; *words; words += 2)
    CHECK(pthread_create(&thread, NULL, call_one, words) == 0);
  pthread_exit(NULL);
}

ACTION(call_and_poll) {
  int open = 0;
  ProgramAnswer answer;
  CHECK(program_call_take(start(words, true), NULL) == 0);
  for (; *words; words += 2) open += start(words, true) > 0;
  FAILS(program_call_wait(0, &answer), EAGAIN);
  while (open) {
    CHECK(poll(&(struct pollfd){PROGRAM_ANSWERS_FD, POLLIN}, 1, 60000) == 1);
    for (; program_call_wait(0, &answer) == 0; open--) print_answer(&answer);
  }
}

ACTION(discover) {
  char lines[100] = "";
  CHECK(program_tools(lines, sizeof lines - 1) == program_tools(NULL, 0));
  puts(lines);
  for (AmlaRequestKind kind = AMLA_REQUEST_DESCRIBE; kind <= AMLA_REQUEST_SEARCH; kind++) {
    ProgramAnswer answer;
    CHECK(program_call_wait(program_call_start(kind, words[0], "", 0, false), &answer) == 0);
    print_answer(&answer);
  }
}

__attribute__((noinline)) static void pinned_perform(char **words) { perform(words); }

ACTION(pinned) {
  pinned_perform(words);
  CHECK(program_can_pause());
}

// Until it is stopped.
ACTION(spin) {
  (void)fputs("spinning", stdout);
  while (!stopped) program_work(1);
}

ACTION(defy) {
  for (int number = 1; number < 32; number++) (void)signal(number, SIG_IGN);
  for (;;) program_work(1);
}

ACTION(doze) { FAILS(usleep(100000000), EINTR); }

ACTION(hoard) {
  for (char *block; (block = malloc(1 << 20));) *(volatile char *)block = 1;
  puts("no more memory");
}

ACTION(crash) { __builtin_trap(); }

ACTION(pauses) {
  perform(words);
  (void)fprintf(stderr, "%u", program_pause_count);
}

ACTION(keep) {
  (void)snprintf(kept_text, sizeof kept_text, "%s", words[0]);
  kept_fd = open(words[0], O_WRONLY | O_CREAT, 0644);
}

ACTION(recall) {
  if (kept_fd >= 0) CHECK(write(kept_fd, "+", 1) == 1);
  printf("[%s]\n", kept_text);
}

ACTION(scrub) { program_scrub(); }

void serve_jobs(void) {
  ProgramJob job;
  int status = 0;
  for (const char *reply = ""; program_next_job(status, reply, strlen(reply), &job);) {
    char *words[20] = {0}, *at = job.data;
    for (unsigned i = 0; i < job.kind; i++, at += strlen(at) + 1) words[i] = at;
    stopped = false;
    bool is_reply = strcmp(words[0], "reply") == 0;
    reply = is_reply ? words[1] : "";
    status = is_reply ? 9 : 0;
    if (!is_reply) perform(words);
    (void)fflush(stdout);
  }
}

const Action sandbox_actions[] = {{"image", image},
                                  {"call", call},
                                  {"call_in_threads", call_in_threads},
                                  {"call_and_poll", call_and_poll},
                                  {"discover", discover},
                                  {"pinned", pinned},
                                  {"spin", spin},
                                  {"defy", defy},
                                  {"doze", doze},
                                  {"hoard", hoard},
                                  {"crash", crash},
                                  {"pauses", pauses},
                                  {"keep", keep},
                                  {"recall", recall},
                                  {"scrub", scrub},
                                  {0}};
