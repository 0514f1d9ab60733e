#include "probe.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

static pid_t start(const char *script, const posix_spawn_file_actions_t *actions) {
  pid_t pid;
  char *argv[] = {"bash", "-c", (char *)script, NULL};
  CHECK(posix_spawnp(&pid, "bash", actions, NULL, argv, environ) == 0);
  return pid;
}

static int status_of(pid_t pid) {
  int status;
  CHECK(waitpid(pid, &status, 0) == pid);
  return status;
}

// NOLINTBEGIN(cert-env33-c): starting a shell is what is being checked
ACTION(spawning) {
  pid_t pid;
  char *argv[] = {"env", NULL}, *variables[] = {"ONLY=this", NULL};
  CHECK(posix_spawnp(&pid, "no-such-command", NULL, NULL, argv, environ) == ENOENT);
  CHECK(posix_spawn(&pid, "env", NULL, NULL, argv, environ) == ENOENT);
  CHECK(posix_spawn(&pid, "/tmp", NULL, NULL, argv, environ) == EACCES);
  FAILS(wait(NULL), ECHILD);
  CHECK(WEXITSTATUS(system("exit 7")) == 7);

  posix_spawn_file_actions_t actions;
  CHECK(mkdir("d", 0777) == 0 && posix_spawn_file_actions_init(&actions) == 0);
  CHECK(posix_spawn_file_actions_addchdir_np(&actions, "d") == 0);
  CHECK(posix_spawn_file_actions_addopen(&actions, 1, "out", O_WRONLY | O_CREAT, 0600) == 0);
  CHECK(posix_spawn(&pid, "/usr/bin/env", &actions, NULL, argv, variables) == 0 && !status_of(pid));
  SAME(drain(open("d/out", O_RDONLY)), "ONLY=this\n");

  CHECK(dup2(open("kept", O_WRONLY | O_CREAT, 0600), 8) == 8 && dup3(8, 9, O_CLOEXEC) == 9);
  CHECK(status_of(start("echo a >&8 && ! { echo b >&9; } 2>/dev/null", NULL)) == 0);
  SAME(drain(open("kept", O_RDONLY)), "a\n");

  write_file("script", "#!/bin/sh\necho \"$@\"\n");
  char line[20];
  FILE *output = popen("chmod +x script; ./script a b; exit 3", "r");
  CHECK(fgets(line, sizeof line, output) && WEXITSTATUS(pclose(output)) == 3);
  SAME(line, "a b\n");

  pid = start("sleep 100", NULL);
  CHECK(waitpid(pid, NULL, WNOHANG) == 0 && kill(pid, 0) == 0 && kill(pid, SIGKILL) == 0);
  int status = status_of(pid);
  CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  FAILS(kill(pid, 0), ESRCH);
}

ACTION(shell) { exit(WEXITSTATUS(system(words[0]))); }
// NOLINTEND(cert-env33-c)

ACTION(replace) { CHECK(execvp(words[0], words) != -1); }

// Neither pipe holds all of it, so this would stop for ever if a full pipe held the process.
ACTION(conversing) {
  enum { TOTAL = 1000000 };
  static char block[30000];
  int to[2], from[2];
  posix_spawn_file_actions_t actions;
  CHECK(pipe2(to, O_CLOEXEC) == 0 && pipe2(from, O_CLOEXEC) == 0);
  CHECK(posix_spawn_file_actions_init(&actions) == 0);
  CHECK(posix_spawn_file_actions_adddup2(&actions, to[0], 0) == 0);
  CHECK(posix_spawn_file_actions_adddup2(&actions, from[1], 1) == 0);
  pid_t pid = start("cat", &actions);
  CHECK(close(to[0]) == 0 && close(from[1]) == 0);
  struct pollfd polled[] = {{to[1], POLLOUT}, {from[0], POLLIN}};
  long sent = 0, received = 0;
  for (ssize_t got = 1; got;) {
    CHECK(poll(polled, 2, -1) > 0);
    if (polled[0].revents && (sent += write(to[1], block, 1000)) == TOTAL)
      polled[0].fd = close(to[1]) - 1;
    if (polled[1].revents) received += got = read(from[0], block, sizeof block);
  }
  CHECK(received == TOTAL && status_of(pid) == 0);
}

static volatile sig_atomic_t seen[NSIG];

static void note(int signal) { seen[signal]++; }

static void handle(int signal, int flags) {
  CHECK(sigaction(signal, &(struct sigaction){.sa_handler = note, .sa_flags = flags}, NULL) == 0);
}

// It rings again and again, in case the first ring comes before the wait.
static void ring_every(suseconds_t interval) {
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, interval}}, NULL) == 0);
}

ACTION(signals) {
  handle(SIGUSR1, 0);
  CHECK(raise(SIGUSR1) == 0 && kill(getpid(), SIGUSR1) == 0 && seen[SIGUSR1] == 2);
  FAILS(sigaction(SIGKILL, &(struct sigaction){.sa_handler = note}, NULL), EINVAL);

  sigset_t set, pending;
  int taken;
  CHECK(sigemptyset(&set) == 0 && sigaddset(&set, SIGUSR1) == 0 && sigaddset(&set, SIGTERM) == 0);
  CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && kill(getpid(), SIGTERM) == 0);
  CHECK(sigwait(&set, &taken) == 0 && taken == SIGTERM && raise(SIGUSR1) == 0);
  CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1) && seen[SIGUSR1] == 2);
  CHECK(sigprocmask(SIG_UNBLOCK, &set, NULL) == 0 && seen[SIGUSR1] == 3);

  int ends[2];
  struct timespec left;
  CHECK(pipe(ends) == 0);
  handle(SIGALRM, 0);
  ring_every(10000);
  FAILS(read(ends[0], &taken, 1), EINTR);
  FAILS(nanosleep(&(struct timespec){50, 0}, &left), EINTR);
  FAILS(pause(), EINTR);
  for (seen[SIGALRM] = 0; !seen[SIGALRM];) program_work(1);
  ring_every(0);
  CHECK(left.tv_sec > 10 && alarm(90) == 0 && alarm(0) > 80);

  handle(SIGUSR2, SA_RESTART);
  char script[60];
  (void)snprintf(script, sizeof script, "kill -USR2 %d; sleep 0.01; exit 5", getpid());
  CHECK(WEXITSTATUS(status_of(start(script, NULL))) == 5 && seen[SIGUSR2] == 1);

  handle(SIGCHLD, 0);
  CHECK(sigaddset(&set, SIGCHLD) == 0 && sigprocmask(SIG_BLOCK, &set, &pending) == 0);
  pid_t child = start("sleep 0.01", NULL);
  FAILS(sigsuspend(&pending), EINTR);
  CHECK(sigprocmask(SIG_SETMASK, &pending, NULL) == 0);
  CHECK(status_of(child) == 0 && usleep(1000) == 0 && seen[SIGCHLD] == 1);

  // A long write waits for its reader, and is cut short if that goes.
  static char block[1000000];
  posix_spawn_file_actions_t actions;
  CHECK(signal(SIGCHLD, SIG_DFL) == note && signal(SIGPIPE, SIG_IGN) == SIG_DFL);
  CHECK(posix_spawn_file_actions_init(&actions) == 0);
  CHECK(posix_spawn_file_actions_adddup2(&actions, ends[0], 0) == 0);
  CHECK(start("head -c 100000 > /dev/null", &actions) && close(ends[0]) == 0);
  ssize_t written = write(ends[1], block, sizeof block);
  CHECK(written >= 100000 && written < 300000);
}

static int lock(int fd, int command, short kind, off_t start, off_t length) {
  return fcntl(fd, command, &(struct flock){.l_type = kind, .l_start = start, .l_len = length});
}

// In another process: exits with 1 if it cannot write-lock the byte.
ACTION(try_byte) {
  int fd = open("f", O_RDWR);
  struct flock asked = {.l_type = F_WRLCK, .l_start = strtol(words[0], NULL, 10), .l_len = 1};
  int result = lock(fd, words[1] ? F_SETLKW : F_SETLK, F_WRLCK, asked.l_start, 1);
  CHECK(fcntl(fd, F_GETLK, &asked) == 0 && (asked.l_type == F_UNLCK) == (result == 0));
  exit(result ? 1 : 0);
}

static bool is_free(int byte) {
  char script[40];
  (void)snprintf(script, sizeof script, "probe try_byte %d", byte);
  return status_of(start(script, NULL)) == 0;
}

ACTION(locking) {
  int fd = open("f", O_RDWR | O_CREAT, 0644), again = open("f", O_RDONLY);
  FAILS(lock(again, F_SETLK, F_WRLCK, 0, 1), EBADF);
  CHECK(lock(fd, F_SETLK, F_WRLCK, 10, 10) == 0 && lock(fd, F_SETLK, F_UNLCK, 14, 2) == 0);
  CHECK(lock(fd, F_SETLK, F_RDLCK, 100, 0) == 0);
  CHECK(is_free(9) && !is_free(10) && !is_free(13) && is_free(15) && !is_free(16) && is_free(20));
  CHECK(!is_free(1 << 30));
  pid_t waiter = start("probe try_byte 10 wait", NULL);
  CHECK(usleep(20000) == 0 && waitpid(waiter, NULL, WNOHANG) == 0);
  // Closing any descriptor of a file lets go of all the process's locks on it.
  CHECK(close(again) == 0 && status_of(waiter) == 0 && is_free(100));

  again = open("f", O_RDONLY);
  CHECK(flock(fd, LOCK_SH) == 0 && flock(again, LOCK_SH) == 0 && flock(again, LOCK_UN) == 0);
  int copy = dup(fd);
  CHECK(is_free(0) && close(fd) == 0);
  FAILS(flock(again, LOCK_EX | LOCK_NB), EWOULDBLOCK);
  CHECK(close(copy) == 0 && flock(again, LOCK_EX | LOCK_NB) == 0);
}

static volatile char *map_file(int fd) {
  volatile char *bytes = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 4096);
  CHECK(bytes != MAP_FAILED);
  return bytes;
}

// Waits for byte 0 to be `turn`, and adds 1 to it, ten times.
static void take_turns(volatile char *bytes, int turn) {
  for (; turn < 20; turn += 2) {
    while (bytes[0] != turn) CHECK(usleep(100) == 0);
    bytes[0]++;
  }
}

ACTION(answer) {
  volatile char *bytes = map_file(open("f", O_RDWR));
  take_turns(bytes, 1);
  bytes[5000] = 'z';
}

ACTION(mapping) {
  char byte;
  int fd = open("f", O_RDWR | O_CREAT, 0644);
  CHECK(ftruncate(fd, 10000) == 0);
  volatile char *bytes = map_file(fd);
  bytes[1] = 'a';
  CHECK(pwrite(fd, "b", 1, 4098) == 1 && bytes[2] == 'b' && pread(fd, &byte, 1, 4097) == 1 &&
        byte == 'a');
  pid_t child = start("probe answer", NULL);
  take_turns(bytes, 0);
  CHECK(status_of(child) == 0 && bytes[0] == 20 && bytes[5000] == 'z');
  bytes[3] = 'c';
  CHECK(munmap((void *)bytes, 8192) == 0 && pread(fd, &byte, 1, 4099) == 1 && byte == 'c');
  CHECK(lseek(fd, 0, SEEK_END) == 10000);
  FAILS(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, open("f", O_RDONLY), 0), EACCES);
}

ACTION(show) {
  while (*words) printf("[%s]", *words++);
  printf(" %s\n", getenv("SHOWN"));
}

ACTION(leave) {
  if (strcmp(words[0], "abort") == 0) abort();
  exit((int)strtol(words[0], NULL, 10));
}

ACTION(yes) {
  for (;;) puts("y");
}

ACTION(nap) { CHECK(usleep((useconds_t)strtol(words[0], NULL, 10) * 1000) == 0); }

const Action process_actions[] = {{"spawning", spawning}, {"shell", shell},
                                  {"replace", replace},   {"conversing", conversing},
                                  {"signals", signals},   {"try_byte", try_byte},
                                  {"locking", locking},   {"answer", answer},
                                  {"mapping", mapping},   {"show", show},
                                  {"leave", leave},       {"yes", yes},
                                  {"nap", nap},           {0}};
