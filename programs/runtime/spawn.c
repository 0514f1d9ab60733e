// Starting processes. There is no fork, so the kernel does all that a child would do before `exec`.
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// This redefines `malloc` and its like, so it comes last.
#include "../process/fdop.h"

_Static_assert(FDOP_CLOSE == AMLA_ACTION_CLOSE && FDOP_FCHDIR == AMLA_ACTION_FCHDIR,
               "musl's order");

// With no `data`, it only measures.
typedef struct {
  char *data;
  size_t size;
} Message;

static void put(Message *message, const void *bytes, size_t size) {
  if (message->data) memcpy(message->data + message->size, bytes, size);
  message->size += size;
}

static void put_number(Message *message, size_t number) { put(message, &number, sizeof number); }

static void put_text(Message *message, const char *text) {
  put_number(message, strlen(text));
  put(message, text, strlen(text));
}

static void put_words(Message *message, char *const *words) {
  size_t size = 0;
  for (char *const *word = words; word && *word; word++) size += strlen(*word) + 1;
  put_number(message, size);
  for (char *const *word = words; word && *word; word++) put(message, *word, strlen(*word) + 1);
}

static void put_actions(Message *message, const struct fdop *action) {
  while (action && action->next) action = action->next;
  for (; action; action = action->prev) {
    put_number(message, (size_t)action->cmd);
    put_number(message, (size_t)action->fd);
    put_number(message, (size_t)(action->cmd == FDOP_DUP2 ? action->srcfd : action->oflag));
    put_number(message, action->mode);
    put_text(message, action->cmd == FDOP_OPEN || action->cmd == FDOP_CHDIR ? action->path : "");
  }
}

int posix_spawn(pid_t *restrict pid, const char *restrict path,
                const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *restrict attributes, char *const *restrict argv,
                char *const *restrict envp) {
  // posix_spawnp sets __fn.
  const char *folders = attributes && attributes->__fn ? getenv("PATH") : ".";
  bool resets = attributes && attributes->__flags & POSIX_SPAWN_SETSIGDEF;
  Message message = {0};
  for (int pass = 0; pass < 2; pass++) {
    if (pass && !(message.data = malloc(message.size))) return ENOMEM;
    message.size = 0;
    put_text(&message, path);
    put_text(&message, folders ? folders : "/usr/bin:/bin");
    put_number(&message, resets ? attributes->__def.__bits[0] << 1 : 0);
    put_words(&message, argv);
    put_words(&message, envp);
    put_actions(&message, actions ? actions->__actions : NULL);
  }
  long result = sys_call(AMLA_SYS_spawn, (long)message.data, (long)message.size, 0);
  free(message.data);
  if (result < 0) return (int)-result;
  if (pid) *pid = (pid_t)result;
  return 0;
}

int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t *actions, int first) {
  int error = posix_spawn_file_actions_addclose(actions, first);
  if (!error) ((struct fdop *)actions->__actions)->cmd = AMLA_ACTION_CLOSE_FROM;
  return error;
}

// The new program runs as a child, and this process then ends as it did.
int execve(const char *path, char *const *argv, char *const *envp) {
  pid_t child;
  int error = posix_spawn(&child, path, NULL, NULL, argv, envp), status;
  if (error) return (int)__syscall_ret(-error);
  for (int fd = 0; fd < AMLA_ANSWERS_FD; fd++) sys_call(SYS_close, fd, 0, 0);
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR || runtime_stopping) _Exit(EXIT_FAILURE);
  _Exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

pid_t fork(void) { return (pid_t)__syscall_ret(-ENOSYS); }
