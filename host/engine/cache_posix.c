// The cache's files, kept private by their owner and mode.
#include "engine/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *cache_open(const char *path) { return fopen(path, "rbe"); }

static bool is_private(const struct stat *status) {
  return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool has_private_folder(const char *path) {
  char *folder = must(strndup(path, (size_t)(strrchr(path, '/') - path)));
  struct stat status;
  bool found = stat(folder, &status) == 0;
  free(folder);
  return found && is_private(&status);
}

bool cache_is_trusted(const char *path) {
  struct stat status;
  return has_private_folder(path) && lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
         is_private(&status) && status.st_mtime == cache_seal((uint64_t)status.st_size);
}

static void make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
}

static void remove_oldest_if_many(const char *folder) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  Text oldest = {0};
  time_t oldest_time = 0;
  size_t count = 0;
  for (struct dirent *entry; (entry = readdir(listing));) {
    struct stat status;
    if (!strstr(entry->d_name, CACHE_SUFFIX) || fstatat(dirfd(listing), entry->d_name, &status, 0))
      continue;
    if (count++ && status.st_ctime >= oldest_time) continue;
    oldest_time = status.st_ctime;
    oldest.size = 0;
    text_put(&oldest, entry->d_name);
  }
  if (count > CACHE_FILES_KEPT) unlinkat(dirfd(listing), text_string(&oldest), 0);
  text_free(&oldest);
  closedir(listing);
}

static bool write_sealed(int fd, AmlaBytes code) {
  struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = cache_seal(code.size)}};
  for (ssize_t written; code.size; code = bytes_drop(code, (size_t)written))
    if ((written = write(fd, code.data, code.size)) <= 0) return false;
  return fsync(fd) == 0 && futimens(fd, times) == 0;
}

bool cache_store(const char *path, AmlaBytes code) {
  Text scratch = {0};
  text_printf(&scratch, "%s.XXXXXX", path);
  make_folders(scratch.data);
  int fd = has_private_folder(path) ? mkstemp(scratch.data) : -1;
  bool stored = fd >= 0 && write_sealed(fd, code) && rename(scratch.data, path) == 0;
  if (fd >= 0) close(fd);
  if (fd >= 0 && !stored) unlink(scratch.data);
  *strrchr(scratch.data, '/') = '\0';
  if (stored) remove_oldest_if_many(scratch.data);
  text_free(&scratch);
  return stored;
}
