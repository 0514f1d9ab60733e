// Runs the main of a program, such as git, once for each input. The program is a native library,
// whose variables and memory are put back after each run.
//
// The input is the command's words, each with a NUL after it, then a byte of 1, and then the data.
// That is the standard input, the file `input`, and the answer to any tool call. The program can
// open only that and the folder `files`, and what it writes goes nowhere.
#include "fuzz.h"
#include "program.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <regex.h>
#include <search.h>
#include <setjmp.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// A run is ended after this much work or memory.
enum { WORK_MOST = 100000, MEMORY_MOST = 16 << 20, WORDS_MOST = 64, CALLS_MOST = 8 };

// What a run has not given back, and how to.
typedef struct {
  void *thing;
  void (*release)(void *);
} Held;

static int (*program_main)(int, char **), (*boot)(void);
static char *variables, *fresh_variables, *files;
static size_t variables_size, allocated, answer_size;
static const char *answer;
static int calls, home, first_free_fd;
static void *held;
static FILE *nowhere;
static jmp_buf ended;

int program_work_left;

void program_checkpoint(void) { longjmp(ended, 1); }
void program_flatten(void) {}
void out_of_memory(void) { longjmp(ended, 1); }

ssize_t program_tasks(char *records, size_t room) {
  static const char one[] = "\2\0\0\0\1\0\0\0\1\0\0\0\5\0\0\0sleep\7\0\0\0sleep 9";
  if (room >= sizeof one - 1) memcpy(records, one, sizeof one - 1);
  return sizeof one - 1;
}

int program_call_start(AmlaRequestKind kind, const char *name, const char *json, size_t json_size,
                       bool watched) {
  (void)kind, (void)name, (void)json, (void)json_size, (void)watched;
  if (++calls > CALLS_MOST) longjmp(ended, 1);
  return calls;
}

int program_call_wait_for(int id, double seconds, ProgramAnswer *out) {
  (void)seconds;
  bool is_result = answer_size && *answer == '{';
  *out = (ProgramAnswer){id, is_result ? AMLA_OUTCOME_JSON : AMLA_OUTCOME_FAILED, answer_size};
  return 0;
}

int program_call_take(int id, void *value) {
  (void)id;
  if (value) memcpy(value, answer, answer_size);
  return 0;
}

static int compare_held(const void *a, const void *b) {
  const char *first = ((const Held *)a)->thing, *second = ((const Held *)b)->thing;
  return (first > second) - (first < second);
}

static void *hold(void *thing, void (*release)(void *)) {
  if (!thing) return NULL;
  Held *entry = malloc(sizeof *entry);
  *entry = (Held){thing, release};
  REQUIRE(tsearch(entry, &held, compare_held));
  return thing;
}

static void *let_go(void *thing) {
  Held **found = (Held **)tfind(&(Held){thing}, &held, compare_held),
       *entry = found ? *found : NULL;
  if (entry) tdelete(entry, &held, compare_held);
  free(entry);
  return thing;
}

static void release_held(void *entry) {
  ((Held *)entry)->release(((Held *)entry)->thing);
  free(entry);
}

static void close_file(void *file) { (void)fclose(file); }
static void close_folder(void *folder) { closedir(folder); }

static size_t charge(size_t count, size_t each) {
  size_t size;
  if (__builtin_mul_overflow(count, each, &size) || size > MEMORY_MOST - allocated)
    longjmp(ended, 1);
  allocated += size;
  return size;
}

// There are no links in `files`. NULL if the path is elsewhere.
static const char *allowed(const char *path) {
  if (strcmp(path, "input") == 0) return "/proc/self/fd/0";
  errno = ENOENT;
  return strstr(path, "..") || (*path == '/' && strstr(path, files) != path) ? NULL : path;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void __wrap_exit(int status) { longjmp(ended, 1 + !status); }
void *__wrap_malloc(size_t size) { return hold(malloc(charge(1, size)), free); }
void *__wrap_calloc(size_t count, size_t each) {
  return hold(calloc(1, charge(count, each)), free);
}
char *__wrap_strdup(const char *text) { return hold(strdup(text), free); }
char *__wrap_strndup(const char *text, size_t most) { return hold(strndup(text, most), free); }
void __wrap_free(void *block) { free(let_go(block)); }
int __wrap_fclose(FILE *file) { return file == stdin || file == stdout ? 0 : fclose(let_go(file)); }
int __wrap_closedir(DIR *folder) { return closedir(let_go(folder)); }
int __wrap_chdir(const char *path) { return allowed(path) ? chdir(path) : -1; }
int __wrap_setvbuf(void) { return 0; }
int __wrap_nanosleep(void) { return 0; }

void *__wrap_reallocarray(void *block, size_t count, size_t each) {
  size_t size = charge(count, each);
  return hold(realloc(let_go(block), size), free);
}

void *__wrap_realloc(void *block, size_t size) { return __wrap_reallocarray(block, 1, size); }

int __wrap_open(const char *path, int flags) {
  if (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) return open("/dev/null", O_WRONLY);
  return (path = allowed(path)) ? open(path, flags) : -1;
}

FILE *__wrap_fopen(const char *path, const char *mode) {
  bool is_read = *mode == 'r' && !strchr(mode, '+');
  path = is_read ? allowed(path) : "/dev/null";
  return path ? hold(fopen(path, is_read ? "r" : "w"), close_file) : NULL;
}

DIR *__wrap_opendir(const char *path) {
  return allowed(path) ? hold(opendir(path), close_folder) : NULL;
}

int __wrap_scandir(const char *path, struct dirent ***entries, int (*keep)(const struct dirent *),
                   int (*compare)(const struct dirent **, const struct dirent **)) {
  return allowed(path) ? scandir(path, entries, keep, compare) : -1;
}

static void free_regex(void *regex) {
  regfree(regex);
  free(regex);
}

// glibc's is not the one that ships, and takes very long over some repeats and references. It
// also copies what a plus repeats, so each further one can double its memory.
int __wrap_regcomp(regex_t *regex, const char *pattern, int flags) {
  int pluses = 0;
  for (const char *at = pattern; *at; at++) pluses += *at == '+';
  if (strlen(pattern) > 40 || pluses > 3 || strpbrk(pattern, "{123456789")) pattern = "a";
  regex_t *kept = malloc(sizeof *kept);
  int error = regcomp(kept, pattern, flags);
  *regex = *(regex_t *)hold(kept, error ? free : free_regex);
  return error;
}

void __wrap_regfree(void) {}

void __lsan_disable(void);
// NOLINTEND(bugprone-reserved-identifier)

// Not memcpy, which would object to the gaps that the sanitizer keeps between variables.
static void copy_variables(volatile char *to, const char *from) {
  for (size_t at = 0; at + sizeof(long) <= variables_size; at += sizeof(long))
    *(volatile long *)(to + at) = *(const long *)(from + at);
}

static int find_variables(struct dl_phdr_info *library, size_t size, void *name) {
  (void)size;
  for (int i = 0; strstr(library->dlpi_name, name) && i < library->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
    variables = (char *)(library->dlpi_addr + segment->p_vaddr);
    variables_size = segment->p_memsz + sizeof(long) - 1;
  }
  return 0;
}

void fuzz_begin(const char *target) {
  // These programs leave their memory for the end of the process to free.
  __lsan_disable();
  char name[100];
  (void)snprintf(name, sizeof name, "%s.so", target);
  void *library = dlopen(name, RTLD_LAZY);
  if (!library) (void)fprintf(stderr, "%s\n", dlerror());
  REQUIRE(library && (program_main = dlsym(library, "main")));
  boot = dlsym(library, "program_boot");
  dl_iterate_phdr(find_variables, name);
  REQUIRE(variables && (fresh_variables = malloc(variables_size)));
  copy_variables(fresh_variables, variables);
  REQUIRE((files = realpath("files", NULL)) && (nowhere = fopen("/dev/null", "w")));
  REQUIRE(dup2(fileno(nowhere), STDOUT_FILENO) == STDOUT_FILENO);
  REQUIRE((home = open(".", O_RDONLY)) > 0);
  REQUIRE(dup2(first_free_fd = memfd_create("input", 0), STDIN_FILENO) == STDIN_FILENO);
}

static void run(int count, char **words) {
  FILE *out = stdout, *err = stderr;
  stdout = stderr = nowhere;
  program_work_left = WORK_MOST;
  allocated = calls = optind = 0;
  if (!setjmp(ended) && !(boot && boot())) program_main(count, words);
  stdout = out;
  stderr = err;
  tdestroy(held, release_held);
  held = NULL;
  closefrom(first_free_fd);
}

void fuzz_one(const char *data, size_t size) {
  const char *end = memchr(data, 1, size) ?: data + size;
  answer = end + (end < data + size);
  answer_size = (size_t)(data + size - answer);
  REQUIRE(ftruncate(STDIN_FILENO, 0) == 0);
  REQUIRE(pwrite(STDIN_FILENO, answer, answer_size, 0) == (ssize_t)answer_size);
  REQUIRE(lseek(STDIN_FILENO, 0, SEEK_SET) == 0);
  __fpurge(stdin);
  clearerr(stdin);

  char *words[WORDS_MOST + 1] = {0};
  int count = 0;
  for (; data < end && count < WORDS_MOST; data += strlen(words[count++]) + 1)
    words[count] = __wrap_strndup(data, (size_t)(end - data));
  if (!count) return;
  copy_variables(variables, fresh_variables);
  REQUIRE(clearenv() == 0 && putenv("EMAIL=a@example.com") == 0 && chdir(files) == 0);
  run(count, words);
  REQUIRE(fchdir(home) == 0);
}
