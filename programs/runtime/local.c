// The system calls that never wait: the runtime answers some, and passes on the rest.
#include "runtime.h"

#include <string.h>
#include <sys/resource.h>

#define X(number, name) _Static_assert(SYS_##name == (number), "Linux's number");
AMLA_LINUX_SYSCALLS(X)
#undef X

enum { TICKS_PER_SECOND = 100, CLOCK_STEP_NS = 100000, USAGE_FIELDS = 18 };

static long get_limit(int resource, const struct rlimit *change, struct rlimit *limit) {
  if ((unsigned)resource >= RLIM_NLIMITS) return -EINVAL;
  rlim_t value = RLIM_INFINITY;
  if (resource == RLIMIT_NOFILE) value = AMLA_ANSWERS_FD;
  if (resource == RLIMIT_STACK) value = thread_main.posix.stack_size;
  if (resource == RLIMIT_CORE) value = 0;
  // The limits are the host's, so a request for others is refused rather than ignored.
  if (change && (change->rlim_cur != value || change->rlim_max != value)) return -EPERM;
  if (limit) *limit = (struct rlimit){value, value};
  return 0;
}

// All its CPU time counts as user time.
static long get_usage(int who, long *fields) {
  struct timespec used = {0};
  if (who != RUSAGE_CHILDREN) clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  memset(fields, 0, USAGE_FIELDS * sizeof *fields);
  fields[0] = (long)used.tv_sec;
  fields[1] = used.tv_nsec / 1000;
  return 0;
}

static long get_times(long *ticks) {
  long usage[USAGE_FIELDS];
  get_usage(RUSAGE_SELF, usage);
  if (ticks) {
    memset(ticks, 0, 4 * sizeof *ticks);
    ticks[0] = usage[0] * TICKS_PER_SECOND + usage[1] / (TIME_SECOND / TICKS_PER_SECOND);
  }
  return (long)(runtime_now() / (TIME_SECOND / TICKS_PER_SECOND) & INT32_MAX);
}

static long send_signal(int pid, int signal) {
  long result = sys_call(SYS_kill, pid, signal, 0);
  runtime_take_events();
  signals_deliver();
  return result;
}

long sys_local(long number, long a, long b, long c, long d, long e, long f) {
  switch (number) {
  case SYS_mmap2: return sys_mmap((size_t)b, (int)c, (int)d, (int)e, (off_t)f * PAGE_SIZE);
  case SYS_munmap: return sys_munmap((void *)a, (size_t)b);
  case SYS_madvise:
  case SYS_msync:
  case SYS_fadvise64_64:
  case SYS_sync: return 0;
  case SYS_fdatasync: return sys_call(SYS_fsync, a, 0, 0);

  case SYS_rt_sigaction: return sys_sigaction((int)a, (const void *)b, (void *)c);
  case SYS_rt_sigprocmask: return sys_sigprocmask((int)a, (const Signals *)b, (Signals *)c);
  case SYS_rt_sigpending: return sys_sigpending((Signals *)a);
  case SYS_setitimer: return sys_setitimer((int)a, (const long *)b, (long *)c);
  case SYS_getitimer: return sys_setitimer((int)a, NULL, (long *)b);
  case SYS_tkill: return sys_raise((int)b);
  case SYS_kill: return send_signal((int)a, (int)b);

  case SYS_geteuid:
  case SYS_getgid:
  case SYS_getegid: return sys_call(SYS_getuid, 0, 0, 0);
  case SYS_getgroups: return 0;
  // Each process leads a group and a session, which are it and its descendants.
  case SYS_getpgid:
  case SYS_getsid: return a ? a : sys_call(SYS_getpid, 0, 0, 0);
  case SYS_gettid: return thread_current->posix.tid;
  case SYS_prlimit64: return get_limit((int)b, (const struct rlimit *)c, (struct rlimit *)d);
  case SYS_getrusage: return get_usage((int)a, (long *)b);
  case SYS_times: return get_times((long *)a);
  case SYS_sched_getaffinity: *(char *)memset((void *)c, 0, (size_t)b) = 1; return b;
  case SYS_clock_getres_time64:
    if (b) *(struct timespec *)b = (struct timespec){.tv_nsec = CLOCK_STEP_NS};
    return 0;
  case SYS_socket:
  case SYS_socketpair: return -EAFNOSUPPORT;
  default: return sys_kernel(number, a, b, c, d, e, f);
  }
}
