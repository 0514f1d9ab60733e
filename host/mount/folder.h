// A folder of this machine, as a mount's store. It is held open, and a path is followed from there
// one name at a time, never through a link or "..", so that nothing can lead outside it.
#pragma once

#include "base/os.h"
#include "mount/mount.h"

#include <fcntl.h>
#include <sys/stat.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

enum { OPEN_FLAGS = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY };

typedef struct {
  int top;
  AmlaBytes exclude;
  Lock lock;          // for the rest
  Text hidden;        // a FileId for each excluded file that has several names, in order
  int64_t scanned_at; // on the wall clock, or 0
} Folder;

typedef char Name[NAME_SIZE_MAX + 1];

static inline int64_t microseconds_of(struct timespec time) {
  return (int64_t)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

// The Linux errno for one of this system's.
int folder_error(int number);
// A descriptor of the folder that has the path's last name, which is "." for the top. Or else -1,
// with errno set. With `makes`, missing folders are made on the way.
int folder_open_parent(const Folder *folder, AmlaBytes inner, bool makes, Name last);

// Whether the file is an excluded one by another name, or that cannot be ruled out.
bool folder_hides(Folder *folder, const struct stat *facts);
// As AmlaStore's.
int folder_change(void *context, AmlaBytes inner, uint32_t old_mode, uint32_t mode, AmlaBytes data);
