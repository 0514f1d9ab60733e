// The boundary between the guest and the host.
//
// The host sends a message by calling amla_reserve, filling the buffer and calling amla_handle.
// Messages and replies are sequences of fields: `u32` and `u64` are little-endian, `bytes` is a
// u32 length and that many bytes, and `rest` is everything to the end.
//
// Journals store these numbers and layouts, so add to them but never renumber.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The C stack lies first in linear memory, and is empty between messages.
#define AMLA_STACK_SIZE (4u << 20)

typedef enum {
  // u64 disk bytes, u32 files, u32 JavaScript stack bytes, bytes env ("K=V\0"...), rest tools.
  // Tools are lines: "T" and a registered name, or "P" and a pattern in its "/" form.
  AMLA_MSG_CONFIGURE = 1,
  // u32 AmlaLanguage and AMLA_START_ flags, bytes script, rest stdin.
  AMLA_MSG_START = 2,
  // No fields. Computes until the run ends or needs the host; the reply's code is an AmlaStepCode.
  AMLA_MSG_STEP = 3,
  // u32 request id, u32 AmlaOutcome, rest value.
  AMLA_MSG_RESUME = 4,
  // No fields. The next step ends the run.
  AMLA_MSG_STOP = 5,

  // The reply's code to each of these is 0 or a Linux errno. Paths start at /workspace.
  AMLA_MSG_FS_WRITE = 6,   // bytes path, rest contents. Makes parent folders.
  AMLA_MSG_FS_READ = 7,    // bytes path -> rest contents
  AMLA_MSG_FS_LIST = 8,    // bytes path -> (bytes name)...
  AMLA_MSG_FS_STAT = 9,    // bytes path -> u32 st_mode, u64 size, u64 mtime in microseconds
  AMLA_MSG_FS_MKDIR = 10,  // bytes path. Makes parent folders.
  AMLA_MSG_FS_REMOVE = 11, // bytes path, u32 recursive
  // bytes path, optional u32 AmlaChangeDetail
  // -> (u32 AmlaChange, u32 st_mode, bytes path, bytes link's target)...
  AMLA_MSG_FS_CHANGES = 12,
  // bytes path. Lays the host's folder of that name beneath it, unless that has been done. With a
  // u32 after it, it instead says whether what is there is read-only.
  AMLA_MSG_MOUNT = 13,

  // These two are for between runs, and docs/formats.md describes their data.
  // u32 AmlaPart -> bytes data, rest lines that name what was left out. The data of files and of
  // JavaScript can be too large for a reply, so it goes to the output instead.
  AMLA_MSG_EXPORT = 14,
  // u32 AmlaPart, rest data. Files may come in batches of whole records, and an empty batch ends
  // them. The shell's part is a script, and is run instead. With no data, JavaScript's is read by
  // AMLA_MOUNT_SAVED. The reply's code is 0 or an errno.
  // ENOENT says that Python's variables need addons/pandas.
  AMLA_MSG_IMPORT = 15,
  // No fields. Makes the run in progress ask for a new seed.
  AMLA_MSG_RESEED = 16,
  // rest env, as in AMLA_MSG_CONFIGURE. It is for the runs that begin after it.
  AMLA_MSG_ENVIRONMENT = 17,
  // u32 AmlaScrub -> u32 bytes of memory in use. For a copy that is being saved, between runs.
  AMLA_MSG_SCRUB = 18,
  // (bytes path, u32 st_mode or 0 for nothing, u64 version)... The host has written these to its
  // mounts, so they are changes no longer.
  AMLA_MSG_SETTLE = 20,
  // bytes path, which is ignored -> rest the current folder. The reply's code is 0 or an errno.
  AMLA_MSG_FS_FOLDER = 21
} AmlaMessage;

typedef enum { AMLA_PART_FILES, AMLA_PART_SHELL, AMLA_PART_JAVASCRIPT, AMLA_PART_PYTHON } AmlaPart;

typedef enum {
  AMLA_SCRUB_NOTHING,
  AMLA_SCRUB_ENVIRONMENT, // forgets the host's
  AMLA_SCRUB_MEMORY,      // that, and zeroes all memory that is not in use
  // That, after Python has collected its garbage. Later objects then have other addresses, so a run
  // in progress could not be replayed.
  AMLA_SCRUB_GARBAGE
} AmlaScrub;

typedef enum { AMLA_CHANGE_ADDED, AMLA_CHANGE_MODIFIED, AMLA_CHANGE_DELETED } AmlaChange;

typedef enum {
  AMLA_CHANGES_PLAIN,
  // The reply starts with bytes the path without links. Each change ends with what the mount had:
  // u32 st_mode, u64 version, and u32 whether the contents are still those.
  AMLA_CHANGES_DETAILED,
  // The same, after each mounted file that has been moved is copied in, so that its original can
  // go.
  AMLA_CHANGES_DETACHED
} AmlaChangeDetail;

// A read-only mount that every sandbox has: the declarations of the tools that it may call.
#define AMLA_TOOLS_FOLDER "/tools"

// A question about a mount is u32 AmlaMountQuestion, u64 offset, rest absolute path. An entry is
// u32 st_mode, u64 size, u64 mtime in microseconds, bytes name, bytes link's target. In place of a
// target, a regular file has any bytes that differ whenever it has changed.
typedef enum {
  AMLA_MOUNT_LIST, // -> the folder's entries
  AMLA_MOUNT_STAT, // -> the regular file's entry
  AMLA_MOUNT_READ, // -> bytes from the offset: fewer than there is room for only at the end
  AMLA_MOUNT_SAVED // the same, with no path, of the part that is being imported
} AmlaMountQuestion;

// An entry's version, from its target. It is FNV-1a from 0, and saved sandboxes hold it.
static inline uint64_t amla_version_of(const char *target, size_t size) {
  uint64_t version = 0;
  while (size--) version = (version ^ (uint8_t)*target++) * UINT64_C(0x100000001B3);
  return version;
}

typedef enum {
  AMLA_LANGUAGE_DETECT,
  AMLA_LANGUAGE_SHELL,
  AMLA_LANGUAGE_JAVASCRIPT,
  AMLA_LANGUAGE_PYTHON
} AmlaLanguage;

// The parts of AMLA_MSG_START's first field.
enum {
  AMLA_START_LANGUAGE = 0xFF,
  // If the script ends with an expression and prints nothing, print that value. If it ends with an
  // unnamed function, call it. The shell ignores this.
  AMLA_START_SHOW_VALUE = 0x100,
  // JavaScript uses the sandbox's current folder. In recordings that lack this, it had its own.
  AMLA_START_SHARE_FOLDER = 0x200,
  // The shell starts with the `$?` and the options of `set` that the last such run ended with.
  AMLA_START_INTERACTIVE = 0x400
};

typedef enum {
  // u32 exit code, u32 AmlaLimit that the guest itself hit, u32 whether a denial ended the script.
  AMLA_STEP_DONE,
  // Nothing can run. u64 clock value of the next timer or 0, then for each new request:
  // u32 id, u32 AmlaRequestKind, bytes name, bytes JSON, bytes words.
  AMLA_STEP_WAITING,
  // The same fields, but other tasks can still run: step again without waiting.
  AMLA_STEP_BUSY
} AmlaStepCode;

typedef enum {
  // Call tool `name`. The arguments are the JSON object, if any, plus the words, each ended by a
  // NUL: "--key", "value" or "--key=value", which the host converts by the tool's schema.
  // "--key@=" is followed by a file's contents, in base 64.
  AMLA_REQUEST_CALL,
  // Describe tool `name`, or all tools if it is empty. Answered with text.
  AMLA_REQUEST_DESCRIBE,
  // Find tools by the words in `name`. Answered with text.
  AMLA_REQUEST_SEARCH,
  // The JSON Schema of the parameters of tool `name`. Answered with JSON, which is null for none.
  AMLA_REQUEST_SCHEMA,
  // As the second and the third, but with Python's signatures.
  AMLA_REQUEST_DESCRIBE_PYTHON,
  AMLA_REQUEST_SEARCH_PYTHON
} AmlaRequestKind;

typedef enum {
  AMLA_OUTCOME_JSON,   // the value is JSON text
  AMLA_OUTCOME_BYTES,  // the value is raw bytes
  AMLA_OUTCOME_DENIED, // this and the next three: the value is a message
  AMLA_OUTCOME_FAILED,
  AMLA_OUTCOME_BAD_ARGUMENTS,
  AMLA_OUTCOME_UNKNOWN_TOOL,
  // The same as a JSON string, given as its UTF-8, which saves quoting and parsing a long one.
  AMLA_OUTCOME_TEXT,
  // Only the host gives this: the tool has no parameter for the word "--raw", so ask without it.
  AMLA_OUTCOME_RAW
} AmlaOutcome;

typedef enum {
  AMLA_LIMIT_NONE,
  // Seen by the guest, which prints the message.
  AMLA_LIMIT_RECURSION,
  AMLA_LIMIT_TASKS,
  AMLA_LIMIT_DISK,
  AMLA_LIMIT_FILES,
  // Seen by the host.
  AMLA_LIMIT_TIMEOUT,
  AMLA_LIMIT_MEMORY,
  AMLA_LIMIT_OUTPUT,
  AMLA_LIMIT_TOOL_CALLS,
  AMLA_LIMIT_TOOL_TIMEOUT,
  AMLA_LIMIT_JOURNAL,
  AMLA_LIMIT_CANCELLED,
  AMLA_LIMIT_CRASH,
  AMLA_LIMIT_DIVERGED
} AmlaLimit;

// The exit status of `tool` when the gate refuses the call.
#define AMLA_STATUS_DENIED 77

typedef enum { AMLA_ABORT_MEMORY, AMLA_ABORT_BUG } AmlaAbort;

// Valid until the next message. In wasm32 it is three u32s.
typedef struct {
  uint32_t code;
  uint32_t size;
  const char *data;
} AmlaReply;

#ifdef __wasm__
#define AMLA_EXPORT(name) __attribute__((export_name(#name)))
#define AMLA_IMPORT(name) __attribute__((import_module("amla"), import_name(#name)))
#else
#define AMLA_EXPORT(name)
#define AMLA_IMPORT(name)
#endif

// Called once, at build time: the shipped module starts from the memory that it leaves.
AMLA_EXPORT(boot) void amla_boot(void);
AMLA_EXPORT(reserve) char *amla_reserve(uint32_t size);
AMLA_EXPORT(handle) const AmlaReply *amla_handle(uint32_t message);

// This stream has the files that `show` attaches: (bytes name, bytes contents)...
enum { AMLA_STREAM_ATTACHED = 3, AMLA_ATTACHMENTS_MAX = 20, AMLA_ATTACHED_SIZE_MAX = 16 << 20 };

// `stream` is 1, 2 or that. Returns 0, or 1 if the run must stop.
AMLA_IMPORT(output) uint32_t amla_host_output(uint32_t stream, const char *data, uint32_t size);
// Microseconds since 1970. Never goes back during a run.
AMLA_IMPORT(clock) int64_t amla_host_clock(void);
#define AMLA_RANDOM_MAX (64u << 10)
AMLA_IMPORT(random) void amla_host_random(void *data, uint32_t size);
AMLA_IMPORT(should_stop) uint32_t amla_host_should_stop(void);
// Returns the answer's size, or a Linux errno negated. An answer that does not fit is not written.
AMLA_IMPORT(mount)
int32_t amla_host_mount(const char *question, uint32_t size, char *answer, uint32_t room);
// Does not return: the host discards the instance and rebuilds the sandbox.
AMLA_IMPORT(abort) _Noreturn void amla_host_abort(uint32_t reason);
