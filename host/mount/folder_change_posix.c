// Writing to a folder of this machine. A file or a link is made under another name and then
// renamed, so that a reader sees all of the old one or all of the new. These functions return an
// errno.
#include "mount/folder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static int write_all(int file, AmlaBytes data) {
  while (data.size) {
    ssize_t size = write(file, data.data, MIN(data.size, (size_t)1 << 30));
    if (size < 0 && errno != EINTR) return errno;
    data = bytes_drop(data, (size_t)MAX(size, 0));
  }
  return 0;
}

// Only root can give a file away, but its owner can keep it in any group that they are in.
static void keep_owner(int file, const struct stat *old) {
  if (fchown(file, old->st_uid, old->st_gid) != 0) (void)!fchown(file, (uid_t)-1, old->st_gid);
}

// A new file obeys the umask, and one that takes another's place has just the mode that is given.
static int make_file(int parent, const char *name, const char *replaced, mode_t mode,
                     AmlaBytes data) {
  struct stat old;
  bool replaces = fstatat(parent, replaced, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(old.st_mode);
  int file = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : mode);
  if (file < 0) return errno;
  if (replaces) keep_owner(file, &old);
  int number = write_all(file, data);
  if (!number && ((replaces && fchmod(file, mode) != 0) || fsync(file) != 0)) number = errno;
  return close(file) != 0 && !number ? errno : number;
}

static int make_link(int parent, const char *name, AmlaBytes target) {
  Text text = {0};
  text_bytes(&text, target);
  int number = symlinkat(text_string(&text), parent, name) ? errno : 0;
  text_free(&text);
  return number;
}

static int replace(int parent, const char *name, uint32_t mode, AmlaBytes data) {
  uint8_t chance[8];
  os_random(chance, sizeof chance);
  Text text = {0};
  text_put(&text, ".amla-");
  text_hex(&text, chance, sizeof chance);
  const char *temporary = text_string(&text);
  int number = mode_is(mode, MODE_LINK) ? make_link(parent, temporary, data)
                                        : make_file(parent, temporary, name, mode & 0777, data);
  if (!number && renameat(parent, temporary, parent, name) != 0) number = errno;
  if (number) unlinkat(parent, temporary, 0);
  text_free(&text);
  return number;
}

static int set_mode(int parent, const char *name, uint32_t mode) {
  int opened = openat(parent, name, OPEN_FLAGS);
  if (opened < 0) return errno;
  int number = fchmod(opened, mode & 0777) ? errno : 0;
  close(opened);
  return number;
}

static int change(int parent, const char *name, uint32_t old_mode, uint32_t mode, AmlaBytes data) {
  if (!mode)
    return unlinkat(parent, name, mode_is(old_mode, MODE_FOLDER) ? AT_REMOVEDIR : 0) ? errno : 0;
  if (data.data) return replace(parent, name, mode, data);
  if (old_mode) return set_mode(parent, name, mode);
  return mkdirat(parent, name, mode & 0777) ? errno : 0;
}

int folder_change(void *context, AmlaBytes inner, uint32_t old_mode, uint32_t mode,
                  AmlaBytes data) {
  Name name;
  int parent = folder_open_parent(context, inner, mode != 0, name);
  if (parent < 0) return folder_error(errno);
  int number = change(parent, name, old_mode, mode, data);
  close(parent);
  return number ? folder_error(number) : 0;
}
