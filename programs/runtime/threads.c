// Making and ending threads. musl's locks, conditions, semaphores and keys work as they are, over
// the futexes of waiting.c.
#include "runtime.h"
#include "stdio_impl.h"

#include <stdlib.h>
#include <string.h>

// Nothing guards the end of a thread's stack, so it is never smaller than this.
enum { STACK_LEAST = 256 << 10, STACK_ALIGN = 16, THREADS_MAX = 1024 };

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's and musl's names
extern char __start_thread_locals[], __stop_thread_locals[];

Thread thread_main;
Thread *thread_current = &thread_main;

// Makes sure that the section exists.
__attribute__((used)) static _Thread_local char unused_local;
static char *first_locals;
static int last_id, thread_count;

static size_t locals_size(void) { return (size_t)(__stop_thread_locals - __start_thread_locals); }

static void init_posix(Thread *thread, void **keys) {
  struct pthread *posix = &thread->posix;
  posix->self = posix;
  posix->tid = ++last_id;
  posix->tsd = keys;
  posix->locale = &libc.global_locale;
  posix->detach_state = DT_JOINABLE;
  posix->robust_list.head = &posix->robust_list.head;
  posix->stack = thread->stack_pointer;
  posix->stack_size = (size_t)(thread->stack_pointer - thread->stack_end);
  // pthread_key_delete walks this ring.
  posix->prev = thread == &thread_main ? posix : &thread_current->posix;
  posix->next = thread == &thread_main ? posix : posix->prev->next;
  posix->prev->next = posix->next->prev = posix;
  thread_count++;
}

void threads_init(char *stack_end, char *stack_start) {
  thread_main.next = &thread_main;
  thread_main.stack_end = stack_end;
  thread_main.stack_pointer = stack_start;
  init_posix(&thread_main, __pthread_tsd_main);
  thread_main.locals = malloc(locals_size());
  first_locals = memcpy(malloc(locals_size()), __start_thread_locals, locals_size());
}

void thread_switch_to(Thread *thread) {
  memcpy(thread_current->locals, __start_thread_locals, locals_size());
  memcpy(__start_thread_locals, thread->locals, locals_size());
  thread_current = thread;
}

// A thread can pause inside a stream's write, so from now on streams are locked.
static void lock_streams(void) {
  for (FILE *file = *__ofl_lock(); file; file = file->next) file->lock = 0;
  __ofl_unlock();
  stdin->lock = stdout->lock = stderr->lock = 0;
  libc.threaded = 1;
}

int __pthread_create(pthread_t *restrict id, const pthread_attr_t *restrict attributes,
                     void *(*entry)(void *), void *restrict argument) {
  size_t stack_size = attributes ? attributes->_a_stacksize & -STACK_ALIGN : 0;
  if (stack_size < STACK_LEAST) stack_size = STACK_LEAST;
  if (thread_count == THREADS_MAX) return EAGAIN;
  Thread *thread = calloc(1, sizeof *thread + __pthread_tsd_size + locals_size());
  char *stack = thread ? malloc(stack_size) : NULL;
  if (!stack) {
    free(thread);
    return EAGAIN;
  }
  if (!libc.threaded) lock_streams();
  char *keys = (char *)(thread + 1);
  thread->locals = memcpy(keys + __pthread_tsd_size, first_locals, locals_size());
  thread->entry = entry;
  thread->argument = argument;
  thread->blocked = thread_current->blocked;
  thread->stack_end = stack;
  thread->stack_pointer = stack + stack_size;
  init_posix(thread, (void **)keys);
  if (attributes && attributes->_a_detach) thread->posix.detach_state = DT_DETACHED;
  thread_add(thread);
  *id = &thread->posix;
  return 0;
}

void __pthread_exit(void *result) {
  struct pthread *self = &thread_current->posix;
  self->result = result;
  for (struct __ptcb *cleanup; (cleanup = self->cancelbuf);) {
    self->cancelbuf = cleanup->__next;
    cleanup->__f(cleanup->__x);
  }
  __pthread_tsd_run_dtors();
  if (thread_count == 1) exit(0);
  if (!program_can_pause()) runtime_fail("a thread cannot end here");
  thread_wait(THREAD_ENDED, 0);
  __builtin_trap();
}

static void forget(pthread_t id) {
  if (id != &thread_main.posix) free(id);
}

void thread_finish(Thread *thread) {
  struct pthread *posix = &thread->posix;
  posix->prev->next = posix->next;
  posix->next->prev = posix->prev;
  thread_count--;
  free(thread->frames);
  if (thread != &thread_main) free(thread->stack_end);
  if (posix->detach_state == DT_DETACHED) {
    forget(posix);
    return;
  }
  posix->detach_state = DT_EXITED;
  __wake(&posix->detach_state, -1, 1);
}

int __pthread_join(pthread_t id, void **result) {
  if (id == &thread_current->posix) return EDEADLK;
  if (id->detach_state == DT_DETACHED) return EINVAL;
  while (id->detach_state != DT_EXITED) __futexwait(&id->detach_state, DT_JOINABLE, 1);
  if (result) *result = id->result;
  forget(id);
  return 0;
}

int pthread_detach(pthread_t id) {
  if (id->detach_state == DT_EXITED)
    forget(id);
  else
    id->detach_state = DT_DETACHED;
  return 0;
}

weak_alias(__pthread_create, pthread_create);
weak_alias(__pthread_exit, pthread_exit);
weak_alias(__pthread_join, pthread_join);

void __do_cleanup_push(struct __ptcb *cleanup) {
  cleanup->__next = thread_current->posix.cancelbuf;
  thread_current->posix.cancelbuf = cleanup;
}

void __do_cleanup_pop(struct __ptcb *cleanup) { thread_current->posix.cancelbuf = cleanup->__next; }

// musl's inner locks, which no thread holds across a pause.
void __lock(volatile int *lock) { (void)lock; }
void __unlock(volatile int *lock) { (void)lock; }
// NOLINTEND(bugprone-reserved-identifier)
