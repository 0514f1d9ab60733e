// The system calls between a program and the kernel. Both ship in one build, so unlike abi.h these
// are free to change.
//
// Calls below 1000 have the numbers, arguments and layouts of Linux on riscv32, which is what the
// programs' C library speaks. A call that fails returns a Linux errno negated.
#pragma once

#include "abi/process.h"

// X(number, name). The kernel's function for each is sys_NAME.
#define AMLA_LINUX_SYSCALLS(X)                                                                     \
  X(17, getcwd)                                                                                    \
  X(23, dup)                                                                                       \
  X(24, dup3)                                                                                      \
  X(25, fcntl64)                                                                                   \
  X(29, ioctl)                                                                                     \
  X(32, flock)                                                                                     \
  X(34, mkdirat)                                                                                   \
  X(35, unlinkat)                                                                                  \
  X(36, symlinkat)                                                                                 \
  X(37, linkat)                                                                                    \
  X(43, statfs64)                                                                                  \
  X(44, fstatfs64)                                                                                 \
  X(45, truncate64)                                                                                \
  X(46, ftruncate64)                                                                               \
  X(48, faccessat)                                                                                 \
  X(49, chdir)                                                                                     \
  X(50, fchdir)                                                                                    \
  X(52, fchmod)                                                                                    \
  X(53, fchmodat)                                                                                  \
  X(54, fchownat)                                                                                  \
  X(55, fchown)                                                                                    \
  X(56, openat)                                                                                    \
  X(57, close)                                                                                     \
  X(59, pipe2)                                                                                     \
  X(61, getdents64)                                                                                \
  X(62, _llseek)                                                                                   \
  X(63, read)                                                                                      \
  X(64, write)                                                                                     \
  X(65, readv)                                                                                     \
  X(66, writev)                                                                                    \
  X(67, pread64)                                                                                   \
  X(68, pwrite64)                                                                                  \
  X(78, readlinkat)                                                                                \
  X(82, fsync)                                                                                     \
  X(94, exit_group)                                                                                \
  X(129, kill)                                                                                     \
  X(160, uname)                                                                                    \
  X(166, umask)                                                                                    \
  X(172, getpid)                                                                                   \
  X(173, getppid)                                                                                  \
  X(174, getuid)                                                                                   \
  X(260, wait4)                                                                                    \
  X(276, renameat2)                                                                                \
  X(278, getrandom)                                                                                \
  X(291, statx)                                                                                    \
  X(403, clock_gettime64)                                                                          \
  X(412, utimensat_time64)                                                                         \
  X(439, faccessat2)

// A call that gives data takes (address, room), copies only if all of it fits, and returns its
// size.
#define AMLA_OWN_SYSCALLS(X)                                                                       \
  /* (address, room) -> u32 ignored signals, u32 count of arguments, then the arguments and the */ \
  /* environment, each ended by a NUL.                                                          */ \
  X(1000, startup)                                                                                 \
  /* (units): counts work. */                                                                      \
  X(1001, work)                                                                                    \
  /* (u32 *signals) -> AmlaEvents. Takes them. Bit N stands for signal N. */                       \
  X(1002, events)                                                                                  \
  /* (caught, ignored) */                                                                          \
  X(1003, signals)                                                                                 \
  /* (low, high): step the process at this time, in microseconds. 0 clears it. */                  \
  X(1004, alarm)                                                                                   \
  /* (struct pollfd *, count) -> how many are ready, or AMLA_SYS_WAIT */                           \
  X(1005, poll)                                                                                    \
  /* (address, size) -> pid. The fields are bytes program, bytes folders to search, u32 signals */ \
  /* to reset, bytes arguments, bytes environment, and then for each action u32 AmlaFileAction, */ \
  /* u32 descriptor, u32 source or open's flags, u32 mode, bytes path.                          */ \
  X(1006, spawn)                                                                                   \
  /* (the value of TZ, AmlaZoneQuery *) */                                                         \
  X(1007, zone)                                                                                    \
  /* (address, room, format, format's size, AmlaCivil *): glibc's strftime. */                     \
  X(1021, format_time)                                                                             \
  /* (descriptor, address, size, offset low, offset high): keeps those bytes the same as the       \
   * file's. */                                                                                    \
  X(1022, map)                                                                                     \
  /* (address) */                                                                                  \
  X(1023, unmap)                                                                                   \
  /* (AmlaRequestKind, name, name's size, JSON, JSON's size, watched) -> id */                     \
  X(1008, call_start)                                                                              \
  /* (id or 0, AmlaCallAnswer *) */                                                                \
  X(1009, call_wait)                                                                               \
  /* (id, address or 0) */                                                                         \
  X(1010, call_take)                                                                               \
  /* (address, room) */                                                                            \
  X(1011, tools)                                                                                   \
  /* (address, room) -> for each task u32 pid, u32 parent's pid, u32 whether it can run, bytes  */ \
  /* name, bytes command line.                                                                  */ \
  X(1031, tasks)                                                                                   \
  /* (status, reply, reply's size) -> the next job's size. It ends the job in hand, if any. */     \
  X(1012, job_next)                                                                                \
  /* (address) -> the job's kind */                                                                \
  X(1013, job_take)                                                                                \
  /* Does not return: the run is rolled back at the memory limit. */                               \
  X(1030, out_of_memory)                                                                           \
  /* (whether by a denial, AmlaLimit) */                                                           \
  X(1014, note_end)                                                                                \
  /* (path, path's size, address, room) -> AmlaToolMatch. Copies the tool's name and a NUL. */     \
  X(1015, tool_match)

typedef enum {
#define X(number, name) AMLA_SYS_##name = (number),
  AMLA_LINUX_SYSCALLS(X) AMLA_OWN_SYSCALLS(X)
#undef X
} AmlaSyscall;

// Flags beside a call's number.
enum {
  AMLA_SYS_NUMBER = 0xFFFF,
  AMLA_SYS_DEFERRABLE = 1 << 16, // the caller is ready for AMLA_SYS_DEFERRED
  AMLA_SYS_PINNED = 1 << 17      // it cannot pause, so a full pipe takes its bytes all the same
};

// Results beside the errnos. In both cases nothing was done, and the call is to be made again.
enum {
  AMLA_SYS_WAIT = -512,    // after a pause: the process is stepped when it may be worth trying
  AMLA_SYS_DEFERRED = -513 // after taking the events
};

// A step's argument says whether there are events to take.
typedef enum { AMLA_EVENT_YIELD = 1, AMLA_EVENT_STOP = 2, AMLA_EVENT_RESEED = 4 } AmlaEvents;
typedef enum { AMLA_PROCESS_WAITS, AMLA_PROCESS_YIELDS } AmlaProcessStep;

// Descriptors lie below this one, which `poll` finds readable when a watched call has an answer.
enum { AMLA_ANSWERS_FD = 1023 };

typedef enum {
  AMLA_ACTION_CLOSE = 1,
  AMLA_ACTION_DUP2,
  AMLA_ACTION_OPEN,
  AMLA_ACTION_CHDIR,
  AMLA_ACTION_FCHDIR,
  AMLA_ACTION_CLOSE_FROM
} AmlaFileAction;

// What a name in a script stands for. guest/kernel/tool_names.h explains them.
typedef enum {
  AMLA_MATCH_TOOL = 1,
  AMLA_MATCH_NAMESPACE = 2,
  AMLA_MATCH_BY_PATTERN = 4,
  AMLA_MATCH_BY_WILDCARD = 8
} AmlaToolMatch;

typedef struct {
  uint32_t id, outcome, size;
} AmlaCallAnswer;

typedef struct {
  int64_t seconds;
  int32_t is_local; // whether `seconds` is what the zone's clocks show, rather than an instant
  // The answer. The offset is in seconds east of UTC. For a local time, `is_dst` goes in as well,
  // as mktime's tm_isdst.
  int32_t offset, is_dst;
  char label[16];
  int32_t padding;
} AmlaZoneQuery;

// The fields of a `struct tm`, with the same meanings.
typedef struct {
  int32_t second, minute, hour, day, month, year, weekday, year_day, is_dst, offset;
  int32_t epoch_shift; // what %s adds to the time that the others give
  char label[16];
} AmlaCivil;
