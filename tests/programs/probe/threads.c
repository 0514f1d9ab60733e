#include "probe.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <time.h>

enum { THREADS = 8, ROUNDS = 200 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_key_t key;
static sem_t finished;
static _Thread_local int own = 5;
static int total, turn, destroyed;

static void destroy(void *value) { destroyed += *(int *)value; }

static void *count(void *argument) {
  int *number = argument;
  CHECK(own == 5 && !pthread_getspecific(key) && pthread_setspecific(key, number) == 0);
  for (int i = 0; i < ROUNDS; i++) {
    CHECK(pthread_mutex_lock(&mutex) == 0);
    while (turn != *number) CHECK(pthread_cond_wait(&changed, &mutex) == 0);
    int before = total;
    own += *number;
    errno = *number;
    program_work(5000);
    CHECK(errno == *number);
    total = before + 1;
    turn = (turn + 1) % THREADS;
    CHECK(pthread_cond_broadcast(&changed) == 0 && pthread_mutex_unlock(&mutex) == 0);
  }
  CHECK(own == 5 + ROUNDS * *number && pthread_getspecific(key) == number);
  if (*number % 2) pthread_exit(number);
  return number;
}

static void *post(void *unused) {
  CHECK(sem_post(&finished) == 0);
  return unused;
}

static struct timespec soon(void) {
  struct timespec when;
  clock_gettime(CLOCK_REALTIME, &when);
  when.tv_sec += (when.tv_nsec + 5000000) / 1000000000;
  when.tv_nsec = (when.tv_nsec + 5000000) % 1000000000;
  return when;
}

ACTION(sharing) {
  pthread_t threads[THREADS];
  int numbers[THREADS];
  own = 99;
  CHECK(pthread_key_create(&key, destroy) == 0 && sem_init(&finished, 0, 0) == 0);
  for (int i = 0; i < THREADS; i++) {
    numbers[i] = i;
    CHECK(pthread_create(&threads[i], NULL, count, &numbers[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++) {
    void *result;
    CHECK(pthread_join(threads[i], &result) == 0 && result == &numbers[i]);
  }
  CHECK(total == THREADS * ROUNDS && own == 99 && destroyed == 28 && pthread_key_delete(key) == 0);

  // More than fit in the memory at once.
  for (int i = 0; i < 2000; i++) {
    CHECK(pthread_create(threads, NULL, post, NULL) == 0 && pthread_detach(threads[0]) == 0);
    CHECK(sem_wait(&finished) == 0);
  }
  struct timespec when = soon();
  FAILS(sem_timedwait(&finished, &when), ETIMEDOUT);
  when = soon();
  CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_trylock(&mutex) == EBUSY);
  CHECK(pthread_cond_timedwait(&changed, &mutex, &when) == ETIMEDOUT);
}

static volatile bool done;

static void *feed(void *ends) {
  static char block[100000];
  for (int i = 0; i < 10; i++) CHECK(write(((int *)ends)[1], block, sizeof block) == sizeof block);
  CHECK(close(((int *)ends)[1]) == 0);
  return NULL;
}

static void *spin(void *unused) {
  while (!done) program_work(1);
  return unused;
}

// A thread that waits, or never does, holds up no other.
ACTION(overlapping) {
  int ends[2];
  char block[3000];
  pthread_t feeder, spinner;
  CHECK(pipe(ends) == 0 && pthread_create(&feeder, NULL, feed, ends) == 0);
  CHECK(pthread_create(&spinner, NULL, spin, NULL) == 0 && usleep(1000) == 0);
  long received = 0;
  for (ssize_t got; (got = read(ends[0], block, sizeof block));) received += got;
  done = true;
  CHECK(received == 1000000 && pthread_join(feeder, NULL) == 0 && pthread_join(spinner, NULL) == 0);
}

static void *sleep_and_say(void *word) {
  CHECK(usleep((useconds_t)strtol(word, NULL, 10) * 1000) == 0);
  return puts(word) < 0 ? word : NULL;
}

// The process lasts until its last thread ends.
ACTION(sleep_sort) {
  for (pthread_t thread; *words; words++)
    CHECK(pthread_create(&thread, NULL, sleep_and_say, *words) == 0);
  pthread_exit(NULL);
}

static void *chatter(void *word) {
  for (int i = 0; i < 20; i++) {
    program_work(9000 + 997 * *(char *)word % 5000);
    (void)fputs(word, stdout);
  }
  return NULL;
}

ACTION(race) {
  for (pthread_t thread; *words; words++)
    CHECK(pthread_create(&thread, NULL, chatter, *words) == 0);
  pthread_exit(NULL);
}

const Action thread_actions[] = {{"sharing", sharing},
                                 {"overlapping", overlapping},
                                 {"sleep_sort", sleep_sort},
                                 {"race", race},
                                 {0}};
