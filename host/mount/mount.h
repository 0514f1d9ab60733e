// Mounts. table.c finds the one that a path is in and hides what it excludes, and its store, such
// as a folder of this machine, does the rest. Paths are the sandbox's unless they are `inner`,
// which is from the mount's top.
#pragma once

#include "machine/journal.h"

// These have the same numbers on every system but for the last, which is Linux's.
enum { NO_ENTRY = 2, IO_ERROR = 5, NO_ACCESS = 13, EXISTS = 17, NOT_FOLDER = 20, NOT_EMPTY = 39 };
enum { MODE_TYPE = 0170000, MODE_FOLDER = 0040000, MODE_FILE = 0100000, MODE_LINK = 0120000 };
enum { LISTING_MAX = 256 << 20, NAME_SIZE_MAX = 255, PATH_SIZE_MAX = 4096 };

static inline bool mode_is(uint32_t mode, uint32_t type) { return (mode & MODE_TYPE) == type; }

typedef struct {
  Text path, exclude;
  bool read_only;
  AmlaStore store;
} Mount;

// As in abi.h. A regular file's `target` is its version.
typedef struct {
  uint32_t mode;
  uint64_t size, mtime;
  AmlaBytes name, target;
} Entry;

Entry entry_read(Fields *fields);
void entry_write(Text *out, const Entry *entry);

bool name_is_plain(AmlaBytes name);
bool path_is_within(AmlaBytes path, AmlaBytes folder);

// The innermost mount that has the path, or NULL. `mounts` may be NULL.
const Mount *mount_find(const AmlaMounts *mounts, AmlaBytes path, AmlaBytes *inner);
// These two replace what `out` has, and return a Linux errno. The entry lies in `out`, and is all
// zero if there is none.
int mount_look(const Mount *mount, AmlaBytes inner, Text *out, Entry *entry);
int mount_read(const Mount *mount, AmlaBytes inner, uint64_t size_most, Text *out);

// `patterns` is as in AmlaMount.
bool exclusions_check(AmlaBytes patterns, AmlaError *error);
// Whether they match the path, or a folder above it.
bool exclusions_match(AmlaBytes patterns, AmlaBytes inner);

// What each system provides

bool mounts_are_supported(AmlaError *error);
// `exclude` must outlive the store.
bool folder_open(AmlaStore *store, AmlaBytes path, AmlaBytes exclude, AmlaError *error);
bool name_matches(AmlaBytes pattern, AmlaBytes name);
