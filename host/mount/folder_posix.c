// Reading a folder of this machine.
#include "mount/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <time.h>
#include <unistd.h>

// The longest tick of the clock that Linux gives files their times by, in microseconds.
enum { FILE_TICK = 10000 };

bool mounts_are_supported(AmlaError *error) {
  (void)error;
  return true;
}

// Leaves it empty, which names nothing, unless the name is plain.
static void name_copy(Name text, AmlaBytes name) {
  size_t size = name_is_plain(name) ? name.size : 0;
  memcpy(text, name.data, size);
  text[size] = '\0';
}

bool name_matches(AmlaBytes pattern, AmlaBytes name) {
  Name pattern_text, name_text;
  name_copy(pattern_text, pattern);
  name_copy(name_text, name);
#ifdef __APPLE__
  return fnmatch(pattern_text, name_text, FNM_CASEFOLD) == 0;
#else
  // A name such as "[id].ts" also stands for itself.
  return bytes_equal(pattern, name) || fnmatch(pattern_text, name_text, 0) == 0;
#endif
}

int folder_error(int number) {
  // These have the same numbers on every system.
  static const int common[] = {EPERM,  ENOENT, EACCES, EEXIST, ENOTDIR,
                               EISDIR, EMFILE, EFBIG,  ENOSPC, EROFS};
  for (size_t i = 0; i < COUNT_OF(common); i++)
    if (number == common[i]) return number;
  return number == ENOTEMPTY ? NOT_EMPTY : number == ELOOP ? NOT_FOLDER : IO_ERROR;
}

int folder_open_parent(const Folder *folder, AmlaBytes inner, bool makes, Name last) {
  int at = openat(folder->top, ".", OPEN_FLAGS | O_DIRECTORY);
  memcpy(last, ".", sizeof ".");
  for (AmlaBytes name; at >= 0 && bytes_split(&inner, '/', &name);) {
    name_copy(last, name);
    if (!inner.size) break;
    int next = openat(at, last, OPEN_FLAGS | O_DIRECTORY);
    if (next < 0 && errno == ENOENT && makes && mkdirat(at, last, 0755) == 0)
      next = openat(at, last, OPEN_FLAGS | O_DIRECTORY);
    int number = errno;
    close(at);
    errno = number;
    at = next;
  }
  return at;
}

// Two changes within one tick would give a file the same version, so that is waited out.
static void await_next_tick(int64_t changed_at) {
#ifdef CLOCK_REALTIME_COARSE
  struct timespec now;
  for (int waited = 0; waited <= FILE_TICK; waited += 500) {
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    int64_t ahead = changed_at - microseconds_of(now);
    if (ahead < 0 || ahead > FILE_TICK) break;
    os_sleep(500);
  }
#else
  (void)changed_at;
#endif
}

// Returns an errno. `newest` rises to the time of a regular file's last change.
static int add_entry(Text *out, int folder, const char *name, struct stat *facts, int64_t *newest) {
  char link[PATH_SIZE_MAX];
  ssize_t size = fstatat(folder, name, facts, AT_SYMLINK_NOFOLLOW);
  if (size == 0 && S_ISLNK(facts->st_mode)) size = readlinkat(folder, name, link, sizeof link);
  if (size < 0) return errno;
  Entry entry = {facts->st_mode & (S_IFMT | 0777), (uint64_t)facts->st_size,
                 (uint64_t)microseconds_of(facts->st_mtim), bytes_from(name),
                 (AmlaBytes){link, (size_t)size}};
  int64_t marks[] = {facts->st_size, (int64_t)entry.mtime, facts->st_ctim.tv_sec,
                     facts->st_ctim.tv_nsec};
  uint64_t version = bytes_hash((AmlaBytes){(char *)marks, sizeof marks}, 0);
  if (S_ISREG(facts->st_mode)) {
    entry.target = (AmlaBytes){(char *)&version, sizeof version};
    *newest = MAX(*newest, microseconds_of(facts->st_ctim));
  }
  entry_write(out, &entry);
  return 0;
}

// Returns an errno. The guest passes over entries of other kinds than files, folders and links.
static int list_folder(int parent, const char *name, Text *out, int64_t *newest) {
  int folder = openat(parent, name, OPEN_FLAGS | O_DIRECTORY);
  if (folder < 0) return errno;
  DIR *stream = fdopendir(folder);
  if (!stream) {
    close(folder);
    return EIO;
  }
  int number = 0;
  while (!number) {
    errno = 0;
    const struct dirent *entry = readdir(stream);
    number = errno;
    if (!entry) break;
    if (!name_is_plain(bytes_from(entry->d_name))) continue;
    number = add_entry(out, folder, entry->d_name, &(struct stat){0}, newest);
    number = out->size > LISTING_MAX ? EFBIG : number == ENOENT ? 0 : number;
  }
  closedir(stream);
  return number;
}

// A descriptor, or -1 with errno set. Merely opening a device or a pipe can have effects.
static int open_regular(Folder *folder, int parent, const char *name) {
  struct stat facts;
  if (fstatat(parent, name, &facts, AT_SYMLINK_NOFOLLOW) != 0) return -1;
  errno = EACCES;
  int file = S_ISREG(facts.st_mode) ? openat(parent, name, OPEN_FLAGS) : -1;
  if (file < 0) return -1;
  if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && !folder_hides(folder, &facts))
    return file;
  close(file);
  errno = EACCES;
  return -1;
}

static int32_t read_file(int file, uint64_t offset, char *answer, uint32_t room) {
  if (offset > (uint64_t)INT64_MAX - room) return 0;
  uint32_t size = 0;
  while (size < room) {
    ssize_t got = pread(file, answer + size, room - size, (off_t)(offset + size));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return -folder_error(errno);
    size += (uint32_t)MAX(got, 0);
  }
  return (int32_t)size;
}

// A regular file that cannot be read is an error, so that a script learns of it on opening.
static int describe(Folder *folder, int parent, const char *name, Text *out, int64_t *newest) {
  struct stat facts = {0};
  int number = add_entry(out, parent, name, &facts, newest);
  if (number || !S_ISREG(facts.st_mode)) return number;
  if (folder_hides(folder, &facts)) return EACCES;
  return faccessat(parent, name, R_OK, AT_EACCESS) ? errno : 0;
}

static int32_t ask(void *context, AmlaMountQuestion kind, AmlaBytes inner, uint64_t offset,
                   char *answer, uint32_t room) {
  Name name;
  int parent = folder_open_parent(context, inner, false, name);
  if (parent < 0) return -folder_error(errno);
  int32_t result;
  if (kind == AMLA_MOUNT_READ) {
    int file = open_regular(context, parent, name);
    result = file < 0 ? -folder_error(errno) : read_file(file, offset, answer, room);
    if (file >= 0) close(file);
  } else {
    Text entries = {0};
    int64_t newest = 0;
    int number = kind == AMLA_MOUNT_LIST ? list_folder(parent, name, &entries, &newest)
                                         : describe(context, parent, name, &entries, &newest);
    result = number ? -folder_error(number) : (int32_t)entries.size;
    if (result > 0 && entries.size <= room) memcpy(answer, entries.data, entries.size);
    text_free(&entries);
    await_next_tick(newest);
  }
  close(parent);
  return result;
}

static void folder_close(void *context) {
  Folder *folder = context;
  close(folder->top);
  text_free(&folder->hidden);
  free(folder);
}

bool folder_open(AmlaStore *store, AmlaBytes path, AmlaBytes exclude, AmlaError *error) {
  Text name = {0};
  text_bytes(&name, path);
  int top = open(text_string(&name), O_RDONLY | O_DIRECTORY | O_CLOEXEC), number = errno;
  text_free(&name);
  if (top < 0) {
    fail(error, AMLA_ERROR_FILE, "%.*s", BYTES_ARG(path));
    error->number = folder_error(number);
    return false;
  }
  Folder *folder = NEW(Folder);
  folder->top = top;
  folder->exclude = exclude;
  *store = (AmlaStore){folder, ask, folder_change, folder_close};
  return true;
}
