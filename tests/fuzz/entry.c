// libFuzzer's two entry points, and for a build without it a main that runs each file named.
// Time is the processor's, so that a busy machine changes nothing.
#include "fuzz.h"

#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { HANG_SECONDS = 10, SLOW_MICROSECONDS = 10000 };

void __lsan_do_leak_check(void); // NOLINT(bugprone-reserved-identifier)

static long inputs, seconds_most;
static const uint8_t *input;
static size_t input_size;

void fuzz_end(int status) {
  FILE *file = seconds_most && status == STATUS_START_AGAIN ? fopen("last-input", "wb") : NULL;
  if (file) REQUIRE(fwrite(input, 1, input_size, file) == input_size && fclose(file) == 0);
  (void)fprintf(stderr, "inputs: %ld\n", inputs);
  _exit(status);
}

// The process's clock goes only by whole ticks while a timer is set on it.
static int64_t microseconds_used(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

static void report_hang(int signal) {
  (void)signal;
  static const char message[] = "not so: the input ends in time\n";
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
  abort();
}

// Keeps the latest input out of the corpus, unless the counters are in a library.
static void forget_coverage(void) {
#ifdef WITH_LIBFUZZER
  extern char first[] __asm__("__start___sancov_cntrs") __attribute__((weak));
  extern char end[] __asm__("__stop___sancov_cntrs") __attribute__((weak));
  if (first) memset(first, 0, (size_t)(end - first));
#endif
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  const char *target = getenv("FUZZ_TARGET"), *seconds = getenv("FUZZ_SECONDS");
  REQUIRE(target && signal(SIGPROF, report_hang) != SIG_ERR);
  seconds_most = seconds ? strtol(seconds, NULL, 10) : 0;
  fuzz_begin(target);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int64_t began = microseconds_used();
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = HANG_SECONDS}, NULL);
  if (seconds_most && began / 1000000 >= seconds_most) {
    __lsan_do_leak_check();
    fuzz_end(0);
  }
  inputs++;
  input = data;
  input_size = size;
  fuzz_one((const char *)data, size);
  // The offspring of slow inputs would soon take all the time.
  if (microseconds_used() - began > SLOW_MICROSECONDS) forget_coverage();
  return 0;
}

#ifndef WITH_LIBFUZZER
static void run_file(const char *path) {
  (void)fprintf(stderr, "Running: %s\n", path);
  FILE *file = fopen(path, "rb");
  REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
  size_t size = (size_t)ftell(file);
  // No larger than the input, so that a read past its end is seen.
  uint8_t *data = malloc(size);
  REQUIRE(fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, size, file) == size);
  (void)fclose(file);
  LLVMFuzzerTestOneInput(data, size);
  free(data);
}

int main(int argc, char **argv) {
  LLVMFuzzerInitialize(&argc, &argv);
  for (int i = 1; i < argc; i++) run_file(argv[i]);
  return 0;
}
#endif
