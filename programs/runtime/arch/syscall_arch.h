// Where each of musl's system calls goes. The choice is made while compiling, so only the callers
// of a call that can wait have to be able to pause.
#pragma once

#include "abi/syscalls.h"

// NOLINTBEGIN(bugprone-reserved-identifier): these are the names that musl asks for

#define __SYSCALL_LL_E(value) (long)(value), (long)((unsigned long long)(value) >> 32)
#define __SYSCALL_LL_O __SYSCALL_LL_E
#define SYS_wait4 AMLA_SYS_wait4

AMLA_IMPORT(sys) long sys_kernel(long number, long a, long b, long c, long d, long e, long f);
// The same, where the call may wait.
long sys_blocking(long number, long a, long b, long c);
// Calls that never wait, and that the runtime answers or adapts.
long sys_local(long number, long a, long b, long c, long d, long e, long f);

long sys_write(long fd, long data, long size);
long sys_futex_wait(long address, long expected, long timeout);
long sys_futex_wake(long address, long count);
long sys_futex_requeue(long address, long wake_count, long move_count, long target);
long sys_ppoll(long fds, long count, long timeout);
long sys_pselect(long count, long reading, long writing, long failing, long timeout);
long sys_sleep(long clock, long flags, long time, long remaining);
long sys_yield(void);
long sys_sigsuspend(long mask);
long sys_sigtimedwait(long wanted, long info, long timeout);

#define SYS_INLINE static inline __attribute__((always_inline))

SYS_INLINE long sys_futex(long address, long operation, long c, long d, long e) {
  enum { WAIT, WAKE, REQUEUE = 3, OPERATION_MASK = 127, NOT_IMPLEMENTED = -38 };
  switch (operation & OPERATION_MASK) {
  case WAIT: return sys_futex_wait(address, c, d);
  case WAKE: return sys_futex_wake(address, c);
  case REQUEUE: return sys_futex_requeue(address, c, d, e);
  default: return NOT_IMPLEMENTED;
  }
}

SYS_INLINE long __syscall6(long number, long a, long b, long c, long d, long e, long f) {
  enum { SET_LOCK_AND_WAIT = 14 };
  switch (number) {
  case SYS_read:
  case SYS_readv:
  case SYS_writev:
  case SYS_flock:
  case SYS_wait4: return sys_blocking(number, a, b, c);
  case SYS_write: return sys_write(a, b, c);
  case SYS_fcntl64:
    if (b == SET_LOCK_AND_WAIT) return sys_blocking(number, a, b, c);
    return sys_kernel(number, a, b, c, d, e, f);
  case SYS_futex_time64: return sys_futex(a, b, c, d, e);
  case SYS_ppoll_time64: return sys_ppoll(a, b, c);
  case SYS_pselect6_time64: return sys_pselect(a, b, c, d, e);
  case SYS_clock_nanosleep_time64: return sys_sleep(a, b, c, d);
  case SYS_sched_yield: return sys_yield();
  case SYS_rt_sigsuspend: return sys_sigsuspend(a);
  case SYS_rt_sigtimedwait_time64: return sys_sigtimedwait(a, b, c);
  default: return sys_local(number, a, b, c, d, e, f);
  }
}

SYS_INLINE long __syscall0(long n) { return __syscall6(n, 0, 0, 0, 0, 0, 0); }
SYS_INLINE long __syscall1(long n, long a) { return __syscall6(n, a, 0, 0, 0, 0, 0); }
SYS_INLINE long __syscall2(long n, long a, long b) { return __syscall6(n, a, b, 0, 0, 0, 0); }
SYS_INLINE long __syscall3(long n, long a, long b, long c) {
  return __syscall6(n, a, b, c, 0, 0, 0);
}
SYS_INLINE long __syscall4(long n, long a, long b, long c, long d) {
  return __syscall6(n, a, b, c, d, 0, 0);
}
SYS_INLINE long __syscall5(long n, long a, long b, long c, long d, long e) {
  return __syscall6(n, a, b, c, d, e, 0);
}
// Threads cannot be cancelled, so a cancellation point is a call like any other.
SYS_INLINE long __syscall_cp(long n, long a, long b, long c, long d, long e, long f) {
  return __syscall6(n, a, b, c, d, e, f);
}

// NOLINTEND(bugprone-reserved-identifier)
