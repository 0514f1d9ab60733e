#include "engine/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#endif

#define SUFFIX ".cwasm"
// make_image.py ends the module with this and its hash, so that a start need not read it all.
#define BUILD_MARK "amla-build"

enum { FILES_KEPT = 24 };

// A stored file is given this as the fraction of its time, which any later write destroys. So
// damage is noticed without reading the file.
static long seal_of(off_t size) { return 1000 * (1 + (long)(size % 999983)); }

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

bool cache_read_file(const char *path, Text *contents, AmlaError *error) {
  FILE *file = fopen(path, "rb");
  if (!file) return fail(error, AMLA_ERROR_ENGINE, "cannot read %s: %s", path, strerror(errno));
  for (size_t got = 1; got; contents->size += got)
    got = fread(text_reserve(contents, 1 << 20), 1, 1 << 20, file);
  (void)fclose(file);
  return true;
}

// Reads from the start of a file or, with `from_end`, its last bytes. Returns the file's size.
static off_t read_edge(const char *path, bool from_end, char *data, size_t size) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return 0;
  off_t whole = lseek(fd, 0, SEEK_END);
  ssize_t got = pread(fd, data, size, from_end ? whole - (off_t)size : 0);
  close(fd);
  return got == (ssize_t)size ? whole : 0;
}

bool cache_module_build(const char *module_path, uint64_t *build, AmlaError *error) {
  enum { MARK_SIZE = sizeof BUILD_MARK - 1 };
  char end[MARK_SIZE + sizeof *build];
  if (read_edge(module_path, true, end, sizeof end) && memcmp(end, BUILD_MARK, MARK_SIZE) == 0) {
    memcpy(build, end + MARK_SIZE, sizeof *build);
    return true;
  }
  Text whole = {0};
  bool found = cache_read_file(module_path, &whole, error);
  *build = bytes_hash(text_view(&whole), 0);
  text_free(&whole);
  return found;
}

static uint64_t processor_features(void) {
#if defined(__x86_64__)
  unsigned words[8] = {0};
  __cpuid(1, words[0], words[1], words[2], words[3]);
  __cpuid_count(7, 0, words[4], words[5], words[6], words[7]);
  words[1] = 0; // which core this is
  return bytes_hash((AmlaBytes){(char *)words, sizeof words}, 0);
#elif defined(__linux__)
  return getauxval(AT_HWCAP);
#else
  return 0;
#endif
}

void cache_choose_path(const AmlaSetup *setup, uint64_t build, Text *path) {
  // The library has no call for its version, but its headers differ in every build.
  char headers[4096] = {0};
  off_t size = read_edge(setup->wasmtime_path, false, headers, sizeof headers);
  uint64_t engine = bytes_hash((AmlaBytes){headers, sizeof headers}, (uint64_t)size);
  text_printf(path, "%s/guest-%016llx-%08x-%08x" SUFFIX, setup->cache_folder,
              (unsigned long long)build, (unsigned)engine, (unsigned)processor_features());
}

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
         is_private(&status) && status.st_mtim.tv_nsec == seal_of(status.st_size);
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
    if (!strstr(entry->d_name, SUFFIX) || fstatat(dirfd(listing), entry->d_name, &status, 0))
      continue;
    if (count++ && status.st_ctime >= oldest_time) continue;
    oldest_time = status.st_ctime;
    oldest.size = 0;
    text_put(&oldest, entry->d_name);
  }
  if (count > FILES_KEPT) unlinkat(dirfd(listing), text_string(&oldest), 0);
  text_free(&oldest);
  closedir(listing);
}

static bool write_sealed(int fd, AmlaBytes code) {
  struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {time(NULL) - 1, seal_of((off_t)code.size)}};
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
