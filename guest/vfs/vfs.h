// The file system, by path. Each call acts as the POSIX call of the same name does for a user who
// owns everything under /workspace and /tmp. The rest is read-only.
#pragma once

#include "lib/base/blob.h"
#include "lib/base/buf.h"
#include "lib/base/err.h"
#include "lib/base/map.h"
#include "lib/time/clock.h"
#include "vfs/user.h"

enum { VFS_NAME_MAX = 255, VFS_PATH_MAX = 4096 };

typedef struct Node Node;

// Where relative paths start, and what masks new modes. It holds a count on the folder.
typedef struct {
  Node *folder;
  uint32_t umask;
} Place;

// The values are st_mode's top bits. Named pipes, /dev/stdin and /dev/fd/N are NODE_PIPE.
typedef enum {
  NODE_PIPE = 1,
  NODE_DEVICE = 2,
  NODE_FOLDER = 4,
  NODE_FILE = 8,
  NODE_LINK = 10
} NodeType;

typedef struct {
  NodeType type;
  uint32_t mode; // the low 12 bits
  uint32_t inode, links, uid;
  uint64_t size;
  Time atime, mtime, ctime;    // reading does not change atime
  uint16_t atime_ns, mtime_ns; // nanoseconds beyond those microseconds, which only touch can give
} Stat;

enum { ACCESS_EXECUTE = 1, ACCESS_WRITE = 2, ACCESS_READ = 4 };

// /workspace, with the umask 022.
Place place_home(void);
Place place_copy(const Place *place);
void place_release(Place *place);
Err place_change(Place *place, const char *path);
// Appends the folder's absolute path, which has no links in it.
Err place_path(const Place *place, Buf *out);
// Whether `path` is absolute, and leads to the folder.
bool place_is_named(const Place *place, const char *path);

Err vfs_stat(const Place *place, const char *path, Stat *stat);
Err vfs_lstat(const Place *place, const char *path, Stat *stat);
Err vfs_access(const Place *place, const char *path, unsigned access);
// Adds the names, sorted by bytes and without "." and "..", as copies in `heap`.
Err vfs_list(const Place *place, const char *path, Heap *heap, Words *names);
// The same names, unsorted, as the keys of a map that is valid until the folder changes.
Err vfs_entries(const Place *place, const char *path, const Map **entries);
// These two append to `out`.
Err vfs_readlink(const Place *place, const char *path, Buf *out);
Err vfs_realpath(const Place *place, const char *path, Buf *out);

Err vfs_mkdir(const Place *place, const char *path, uint32_t mode);
Err vfs_mkfifo(const Place *place, const char *path, uint32_t mode);
// As `mkdir -p`.
Err vfs_mkdirs(const Place *place, const char *path);
Err vfs_rmdir(const Place *place, const char *path);
Err vfs_unlink(const Place *place, const char *path);
// As `rm -r`, but stops at the first error.
Err vfs_remove_tree(const Place *place, const char *path);
Err vfs_rename(const Place *place, const char *from, const char *to);
Err vfs_link(const Place *place, const char *existing, const char *path);
Err vfs_symlink(const Place *place, const char *target, const char *path);
Err vfs_chmod(const Place *place, const char *path, uint32_t mode);
Err vfs_set_times(const Place *place, const char *path, bool follow, Time atime, Time mtime);
// The same, with the times of `times` to the nanosecond.
Err vfs_copy_times(const Place *place, const char *path, bool follow, const Stat *times);

// A regular file's contents, valid until the end of the step. For a path that a script gave,
// prefer kernel/file.h, which also reads /dev/stdin and <(...).
Err vfs_read(const Place *place, const char *path, Str *contents);
// Creates or replaces a regular file.
Err vfs_write(const Place *place, const char *path, Str contents);
Err vfs_write_shared(const Place *place, const char *path, Slice contents);
// The same with another file's contents, which are shared until either changes.
Err vfs_copy(const Place *place, const char *from, const char *to);

// The last component, and what comes before it, as basename and dirname give them.
Str path_base(Str path);
Str path_folder(Str path);
// Appends `name`, with a "/" first unless `path` is empty or ends in one.
void path_append(Buf *path, Str name);
