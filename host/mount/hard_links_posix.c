// An excluded file may have a second name that is not excluded. Only a search of the whole folder
// can tell, so that is put off until a file with several names is opened.
#include "mount/folder.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

enum { DEPTH_MAX = 100 };

typedef struct {
  uint64_t device, inode;
} FileId;

static int compare_ids(const void *left, const void *right) {
  return memcmp(left, right, sizeof(FileId));
}

// False if some of the folder could not be searched, though its owner could read it.
static bool scan(Folder *folder, int parent, const char *name, Text *inner, int depth) {
  int at = openat(parent, name, OPEN_FLAGS | O_DIRECTORY);
  if (at < 0) return errno == EACCES || errno == ENOENT;
  DIR *stream = depth < DEPTH_MAX ? fdopendir(at) : NULL;
  if (!stream) {
    close(at);
    return false;
  }
  bool is_whole = true;
  size_t size = inner->size;
  for (const struct dirent *entry; is_whole && (entry = readdir(stream)); inner->size = size) {
    struct stat facts;
    if (!name_is_plain(bytes_from(entry->d_name)) ||
        fstatat(at, entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    text_printf(inner, "%s%s", size ? "/" : "", entry->d_name);
    if (S_ISDIR(facts.st_mode))
      is_whole = scan(folder, at, entry->d_name, inner, depth + 1);
    else if (facts.st_nlink > 1 && exclusions_match(folder->exclude, text_view(inner)))
      text_add(&folder->hidden, &(FileId){(uint64_t)facts.st_dev, facts.st_ino}, sizeof(FileId));
  }
  closedir(stream);
  return is_whole;
}

static void rescan(Folder *folder) {
  // A file's time may be up to a tick behind this clock.
  int64_t began = os_wall_clock() - 10000;
  Text inner = {0};
  folder->hidden.size = 0;
  folder->scanned_at = scan(folder, folder->top, ".", &inner, 0) ? began : 0;
  qsort(text_reserve(&folder->hidden, 0) - folder->hidden.size,
        folder->hidden.size / sizeof(FileId), sizeof(FileId), compare_ids);
  text_free(&inner);
}

bool folder_hides(Folder *folder, const struct stat *facts) {
  if (facts->st_nlink < 2 || !folder->exclude.size) return false;
  lock_take(&folder->lock);
  // A new name changes the file's time.
  if (microseconds_of(facts->st_ctim) >= folder->scanned_at) rescan(folder);
  FileId id = {(uint64_t)facts->st_dev, facts->st_ino};
  bool is_hidden =
      !folder->scanned_at ||
      bsearch(&id, folder->hidden.data, folder->hidden.size / sizeof id, sizeof id, compare_ids);
  lock_drop(&folder->lock);
  return is_hidden;
}
