// Mounts of this machine's folders. Each is held open, and a path is followed from there one name
// at a time, never through a link or "..", so nothing that the guest asks can lead outside it.
#include "machine/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

enum { LISTING_MAX = 256 << 20, NAME_SIZE_MAX = 255, PATH_SIZE_MAX = 4096 };

typedef struct {
  AmlaMounts public;
  Text paths;
  int *folders; // in the order of `paths`
  size_t count;
} Mounts;

// These have the same numbers on every system, Linux's included.
static int32_t failure(int number) {
  bool is_common = number == ENOENT || number == EACCES || number == ENOTDIR || number == EISDIR ||
                   number == EFBIG || number == EMFILE;
  return -(is_common ? number : EIO);
}

static bool is_plain_name(AmlaBytes name) {
  return name.size && name.size <= NAME_SIZE_MAX && !memchr(name.data, '\0', name.size) &&
         !bytes_are(name, ".") && !bytes_are(name, "..");
}

static bool is_within(AmlaBytes path, AmlaBytes folder) {
  return bytes_start(path, folder) && (path.size == folder.size || path.data[folder.size] == '/');
}

// The innermost mount's folder, or -1. Leaves the part of `path` that is beneath it.
static int find_mount(const Mounts *mounts, AmlaBytes *path) {
  int folder = -1;
  size_t longest = 0, index = 0;
  for (AmlaBytes rest = mounts->public.paths, point; bytes_split(&rest, '\0', &point); index++) {
    if (point.size < longest || !is_within(*path, point)) continue;
    folder = mounts->folders[index];
    longest = point.size;
  }
  *path = bytes_drop(*path, MIN(longest + 1, path->size));
  return folder;
}

static bool is_regular(int folder, const char *name) {
  struct stat facts;
  if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) != 0) return false;
  errno = EACCES;
  return S_ISREG(facts.st_mode);
}

// A descriptor, or -1 with errno set. Merely opening a device or a pipe can have effects.
static int open_beneath(const Mounts *mounts, AmlaBytes path, bool is_folder) {
  enum { FLAGS = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY };
  int top = find_mount(mounts, &path);
  errno = ENOENT;
  int at = top < 0 ? -1 : openat(top, ".", FLAGS | O_DIRECTORY);
  for (AmlaBytes name; at >= 0 && bytes_split(&path, '/', &name);) {
    char text[NAME_SIZE_MAX + 1] = "";
    if (is_plain_name(name)) memcpy(text, name.data, name.size);
    int next = is_folder || path.size ? openat(at, text, FLAGS | O_DIRECTORY)
               : is_regular(at, text) ? openat(at, text, FLAGS)
                                      : -1;
    int number = errno;
    close(at);
    errno = number;
    at = next;
  }
  return at;
}

static void add_entry(Text *out, const struct stat *facts, AmlaBytes name, AmlaBytes target) {
  text_u32(out, facts->st_mode & (S_IFMT | 0777));
  text_u64(out, (uint64_t)facts->st_size);
  text_u64(out,
           (uint64_t)facts->st_mtim.tv_sec * 1000000 + (uint64_t)facts->st_mtim.tv_nsec / 1000);
  text_field(out, name);
  text_field(out, target);
}

// Takes over `folder`, and returns an errno. The guest passes over entries of other kinds than
// files, folders and links.
static int list_folder(int folder, Text *out) {
  DIR *stream = fdopendir(folder);
  if (!stream) {
    close(folder);
    return EIO;
  }
  char target[PATH_SIZE_MAX];
  int number = 0;
  while (!number) {
    errno = 0;
    const struct dirent *entry = readdir(stream);
    number = errno;
    if (!entry) break;
    const char *name = entry->d_name;
    if (!is_plain_name(bytes_from(name))) continue;
    struct stat facts;
    ssize_t size = fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW);
    if (size == 0 && S_ISLNK(facts.st_mode)) size = readlinkat(folder, name, target, sizeof target);
    if (size >= 0) add_entry(out, &facts, bytes_from(name), (AmlaBytes){target, (size_t)size});
    number = size < 0 && errno != ENOENT ? errno : out->size > LISTING_MAX ? EFBIG : 0;
  }
  closedir(stream);
  return number;
}

static int32_t read_file(int file, uint64_t offset, char *answer, uint32_t room) {
  if (offset > (uint64_t)INT64_MAX - room) return 0;
  uint32_t size = 0;
  while (size < room) {
    ssize_t got = pread(file, answer + size, room - size, (off_t)(offset + size));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return failure(errno);
    size += (uint32_t)MAX(got, 0);
  }
  return (int32_t)size;
}

static int32_t ask(void *context, AmlaBytes question, char *answer, uint32_t room) {
  Fields fields = fields_of(question);
  uint32_t kind = fields_u32(&fields);
  uint64_t offset = fields_u64(&fields);
  int opened = open_beneath(context, fields_rest(fields), kind == AMLA_MOUNT_LIST);
  if (opened < 0) return failure(errno);
  Text entries = {0};
  int32_t result = 0;
  if (kind == AMLA_MOUNT_LIST) {
    int number = list_folder(opened, &entries);
    result = number ? failure(number) : 0;
  } else {
    struct stat facts;
    if (fstat(opened, &facts) != 0 || !S_ISREG(facts.st_mode))
      result = failure(EACCES);
    else if (kind == AMLA_MOUNT_READ)
      result = read_file(opened, offset, answer, room);
    else
      add_entry(&entries, &facts, BYTES(""), BYTES(""));
    close(opened);
  }
  if (result == 0 && entries.size) {
    result = (int32_t)entries.size;
    if (entries.size <= room) memcpy(answer, entries.data, entries.size);
  }
  text_free(&entries);
  return result;
}

static bool check_point(const Mounts *mounts, AmlaBytes point, AmlaError *error) {
  bool valid = (is_within(point, BYTES("/workspace")) || is_within(point, BYTES("/tmp"))) &&
               point.data[point.size - 1] != '/';
  for (AmlaBytes rest = bytes_drop(point, valid), name; bytes_split(&rest, '/', &name);)
    valid = valid && is_plain_name(name);
  if (!valid)
    return fail(error, AMLA_ERROR_INVALID, "a mount must be in /workspace or /tmp, not at '%.*s'",
                BYTES_ARG(point));
  for (AmlaBytes rest = text_view(&mounts->paths), other; bytes_split(&rest, '\0', &other);)
    if (bytes_equal(other, point))
      return fail(error, AMLA_ERROR_INVALID, "two folders are mounted at %.*s", BYTES_ARG(point));
  return true;
}

static bool add_mount(Mounts *mounts, AmlaBytes point, AmlaBytes source, AmlaError *error) {
  if (!check_point(mounts, point, error)) return false;
  Text name = {0};
  text_bytes(&name, source);
  int folder = open(text_string(&name), O_RDONLY | O_DIRECTORY | O_CLOEXEC), number = errno;
  text_free(&name);
  if (folder < 0) {
    fail(error, AMLA_ERROR_FILE, "%.*s", BYTES_ARG(source));
    error->number = -failure(number);
    return false;
  }
  mounts->folders = must(realloc(mounts->folders, (mounts->count + 1) * sizeof folder));
  mounts->folders[mounts->count++] = folder;
  text_bytes(&mounts->paths, point);
  text_char(&mounts->paths, '\0');
  return true;
}

AmlaMounts *amla_mounts_open(AmlaBytes pairs, AmlaError *error) {
  Mounts *mounts = NEW(Mounts);
  for (AmlaBytes point; bytes_split(&pairs, '\0', &point);) {
    AmlaBytes source = BYTES("");
    bytes_split(&pairs, '\0', &source);
    if (add_mount(mounts, point, source, error)) continue;
    amla_mounts_close(&mounts->public);
    return NULL;
  }
  mounts->public = (AmlaMounts){mounts, text_view(&mounts->paths), ask};
  return &mounts->public;
}

void amla_mounts_close(AmlaMounts *opened) {
  Mounts *mounts = (Mounts *)opened;
  if (!mounts) return;
  for (size_t i = 0; i < mounts->count; i++) close(mounts->folders[i]);
  free(mounts->folders);
  text_free(&mounts->paths);
  free(mounts);
}
