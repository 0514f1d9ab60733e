#include "probe.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>

static const char *contents(const char *path) { return drain(open(path, O_RDONLY)); }

static struct stat status_of(const char *path) {
  struct stat status;
  CHECK(lstat(path, &status) == 0);
  return status;
}

ACTION(opening) {
  FAILS(open("missing", O_RDONLY), ENOENT);
  FAILS(open("", O_RDONLY), ENOENT);
  FAILS(open(".", O_WRONLY), EISDIR);
  umask(027);
  int fd = open("f", O_WRONLY | O_CREAT | O_EXCL, 0666);
  CHECK(fd == 3 && status_of("f").st_mode == (S_IFREG | 0640) && umask(022) == 027);
  FAILS(open("f", O_WRONLY | O_CREAT | O_EXCL, 0666), EEXIST);
  FAILS(open("f", O_RDONLY | O_DIRECTORY), ENOTDIR);
  FAILS(open("f/g", O_RDONLY), ENOTDIR);
  FAILS(read(fd, &fd, 1), EBADF);
  CHECK(write(fd, "one", 3) == 3 && close(fd) == 0);
  FAILS(close(fd), EBADF);
  fd = open("f", O_WRONLY | O_CREAT | O_APPEND, 0600);
  CHECK(lseek(fd, 0, SEEK_SET) == 0 && write(fd, "two", 3) == 3);
  CHECK(status_of("f").st_mode == (S_IFREG | 0640));
  SAME(contents("f"), "onetwo");
  CHECK(symlink("f", "link") == 0);
  FAILS(open("link", O_RDONLY | O_NOFOLLOW), ELOOP);
  FAILS(write(open("link", O_RDONLY), "x", 1), EBADF);
  CHECK(open("f", O_RDWR | O_TRUNC) > 0 && status_of("f").st_size == 0);
  char name[PATH_MAX + 300] = {0};
  FAILS(open(memset(name, 'a', sizeof name - 1), O_RDONLY), ENAMETOOLONG);
  char temporary[] = "tXXXXXX";
  CHECK(mkstemp(temporary) > 0 && status_of(temporary).st_mode == (S_IFREG | 0600));
}

ACTION(seeking) {
  char text[16] = "";
  int fd = open("f", O_RDWR | O_CREAT, 0644);
  CHECK(writev(fd, (struct iovec[]){{"abc", 3}, {"", 0}, {"def", 3}}, 3) == 6);
  CHECK(pwrite(fd, "X", 1, 1) == 1 && pread(fd, text, 15, 0) == 6 && pread(fd, text, 1, 99) == 0);
  SAME(text, "aXcdef");
  CHECK(lseek(fd, 0, SEEK_CUR) == 6 && lseek(fd, -4, SEEK_END) == 2);
  CHECK(readv(fd, (struct iovec[]){{text + 3, 1}, {text, 3}}, 2) == 4);
  SAME(text, "defcef");
  FAILS(lseek(fd, -7, SEEK_CUR), EINVAL);
  FAILS(pread(fd, text, 1, -1), EINVAL);
  CHECK(lseek(fd, INT64_C(5) << 32, SEEK_SET) == INT64_C(5) << 32 && read(fd, text, 1) == 0);
  CHECK(lseek(fd, 8, SEEK_SET) == 8 && write(fd, "z", 1) == 1 && pread(fd, text, 9, 0) == 9);
  CHECK(memcmp(text, "aXcdef\0\0z", 9) == 0);
  CHECK(ftruncate(fd, 4) == 0 && truncate("f", 3) == 0 && fsync(fd) == 0 && fdatasync(fd) == 0);
  FAILS(ftruncate(fd, -1), EINVAL);
  char *mapped = mmap(NULL, 3, PROT_READ, MAP_PRIVATE, fd, 0);
  SAME(mapped, "aXc");
  CHECK((uintptr_t)mapped % 4096 == 0 && munmap(mapped, 3) == 0);
  CHECK(unlink("f") == 0 && lseek(fd, 0, SEEK_SET) == 0);
  SAME(drain(fd), "aXc");
  static char block[100000];
  CHECK(read(open("/dev/zero", O_RDONLY), block, sizeof block) == sizeof block);
  FAILS(write(open("/dev/full", O_WRONLY), "x", 1), ENOSPC);
}

ACTION(names) {
  char text[PATH_MAX] = "", start[PATH_MAX];
  CHECK(getcwd(start, sizeof start) && !getcwd(text, 2) && errno == ERANGE);
  CHECK(mkdir("d", 0750) == 0 && status_of("d").st_mode == (S_IFDIR | 0750));
  FAILS(mkdir("d", 0777), EEXIST);
  int folder = open("d", O_RDONLY | O_DIRECTORY);
  write_file("f", "text");
  CHECK(renameat(AT_FDCWD, "f", folder, "g") == 0 && link("d/g", "h") == 0);
  CHECK(status_of("h").st_nlink == 2 && status_of("h").st_ino == status_of("d/g").st_ino);
  FAILS(rmdir("d"), ENOTEMPTY);
  FAILS(unlink("d"), EISDIR);
  FAILS(rename("h", "d"), EISDIR);
  CHECK(symlinkat("g", folder, "link") == 0 && readlink("d/link", text, 9) == 1 && text[0] == 'g');
  FAILS(readlink("h", text, 9), EINVAL);
  CHECK(S_ISLNK(status_of("d/link").st_mode) && realpath("d/../d/link", text));
  SAME(text + strlen(start), "/d/g");
  CHECK(chmod("d/link", 0444) == 0 && status_of("h").st_mode == (S_IFREG | 0444));
  FAILS(access("h", X_OK), EACCES);
  CHECK(fchmod(open("h", O_RDONLY), 0700) == 0 && faccessat(folder, "g", X_OK, AT_EACCESS) == 0);
  CHECK(chown("h", getuid(), (gid_t)-1) == 0);
  CHECK(utimensat(folder, "g", (struct timespec[]){{5, 0}, {1000000000, 7000}}, 0) == 0);
  CHECK(futimens(open("h", O_RDONLY), (struct timespec[]){{6, 0}, {0, UTIME_OMIT}}) == 0);
  struct stat status = status_of("h");
  CHECK(status.st_atime == 6 && status.st_mtime == 1000000000 && status.st_mtim.tv_nsec == 7000);
  CHECK(fchdir(folder) == 0 && getcwd(text, sizeof text));
  SAME(text + strlen(start), "/d");
  FAILS(chdir("g"), ENOTDIR);
  CHECK(chdir("..") == 0 && unlinkat(folder, "g", 0) == 0 && unlinkat(folder, "link", 0) == 0);
  CHECK(unlinkat(AT_FDCWD, "d", AT_REMOVEDIR) == 0);
  struct statvfs disk;
  CHECK(statvfs(".", &disk) == 0 && disk.f_frsize && disk.f_bavail &&
        disk.f_bavail <= disk.f_blocks);
  FAILS(statvfs("missing", &disk), ENOENT);
  FAILS(openat(99, "x", O_RDONLY), EBADF);
}

ACTION(listing) {
  char name[300];
  CHECK(mkdir("d", 0777) == 0 && mkdir("d/folder", 0777) == 0 && chdir("d") == 0);
  for (int i = 0; i < 250; i++) {
    (void)snprintf(name, sizeof name, "%0*d", i + 1, i % 10);
    write_file(name, "");
  }
  CHECK(chmod("folder", 0600) == 0 && readdir(opendir("folder")));
  DIR *folder = opendir(".");
  int files = 0, folders = 0;
  for (struct dirent *entry; (entry = readdir(folder));) {
    CHECK(entry->d_name[0] == '.' || entry->d_ino == status_of(entry->d_name).st_ino);
    folders += entry->d_type == DT_DIR;
    files += entry->d_type == DT_REG && unlink(entry->d_name) == 0;
  }
  CHECK(files == 250 && folders == 3);
  rewinddir(folder);
  while (readdir(folder)) folders--;
  CHECK(folders == 0 && closedir(folder) == 0 && !opendir("/dev/null") && errno == ENOTDIR);
}

ACTION(descriptors) {
  int fd = open("f", O_RDWR | O_CREAT | O_CLOEXEC, 0644), copy = dup(fd);
  CHECK(fcntl(fd, F_GETFD) == FD_CLOEXEC && fcntl(copy, F_GETFD) == 0);
  CHECK(write(fd, "ab", 2) == 2 && lseek(copy, 0, SEEK_CUR) == 2);
  CHECK(fcntl(fd, F_DUPFD_CLOEXEC, 500) == 500 && dup2(fd, 500) == 500 && dup2(fd, fd) == fd);
  CHECK(fcntl(500, F_GETFD) == 0 && ioctl(500, FIOCLEX) == 0 && fcntl(500, F_GETFD) == FD_CLOEXEC);
  CHECK(fcntl(fd, F_SETFL, O_APPEND) == 0);
  CHECK((fcntl(copy, F_GETFL) & (O_ACCMODE | O_APPEND)) == (O_RDWR | O_APPEND));
  FAILS(dup(77), EBADF);
  FAILS(dup2(fd, -1), EBADF);
  FAILS(dup3(fd, fd, 0), EINVAL);
  CHECK(!isatty(fd) && errno == ENOTTY);
}

ACTION(pipes) {
  static char block[4096];
  int ends[2], unread;
  struct stat status;
  CHECK(pipe2(ends, O_NONBLOCK) == 0 && fstat(ends[0], &status) == 0 && S_ISFIFO(status.st_mode));
  FAILS(read(ends[0], block, 1), EAGAIN);
  FAILS(lseek(ends[0], 0, SEEK_SET), ESPIPE);
  struct pollfd polled[] = {{ends[0], POLLIN}, {ends[1], POLLOUT}, {-1, POLLIN}, {99, POLLIN}};
  CHECK(poll(polled, 1, 2) == 0 && poll(polled, 4, -1) == 2 && polled[0].revents == 0);
  CHECK(polled[1].revents == POLLOUT && polled[2].revents == 0 && polled[3].revents == POLLNVAL);
  int total = 0;
  for (ssize_t written; (written = write(ends[1], block, sizeof block)) > 0;) total += (int)written;
  CHECK(errno == EAGAIN && total < 100000 && ioctl(ends[0], FIONREAD, &unread) == 0 &&
        unread == total);
  fd_set reading, writing;
  FD_ZERO(&reading);
  FD_SET(ends[0], &reading);
  writing = reading;
  FD_CLR(ends[0], &writing);
  FD_SET(ends[1], &writing);
  CHECK(select(ends[1] + 1, &reading, &writing, NULL, NULL) == 1);
  CHECK(FD_ISSET(ends[0], &reading) && !FD_ISSET(ends[1], &writing));
  CHECK(close(ends[1]) == 0 && poll(polled, 1, 0) == 1 && polled[0].revents == (POLLIN | POLLHUP));
  for (ssize_t got; (got = read(ends[0], block, sizeof block));) total -= (int)got;
  CHECK(total == 0 && pipe(ends) == 0 && close(ends[0]) == 0 &&
        signal(SIGPIPE, SIG_IGN) == SIG_DFL);
  FAILS(write(ends[1], "x", 1), EPIPE);
}

ACTION(clocks) {
  struct timespec before, after;
  CHECK(clock_gettime(CLOCK_MONOTONIC, &before) == 0 && usleep(20000) == 0);
  CHECK(clock_gettime(CLOCK_MONOTONIC, &after) == 0);
  CHECK((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec >= 20000000);
  FAILS(nanosleep(&(struct timespec){0, -1}, NULL), EINVAL);
  clock_t used = clock();
  CHECK(time(NULL) > 1700000000 && used > 0);
  CHECK(usleep(200000) == 0 && clock() - used < CLOCKS_PER_SEC / 10);

  char text[64];
  CHECK(setenv("TZ", "Europe/Oslo", 1) == 0);
  tzset();
  CHECK(timezone == -3600 && daylight && !strcmp(tzname[0], "CET") && !strcmp(tzname[1], "CEST"));
  struct tm local = *localtime(&(time_t){1720000000});
  CHECK(strftime(text, sizeof text, "%F %T %z %Z", &local) > 0);
  SAME(text, "2024-07-03 11:46:40 +0200 CEST");
  CHECK(strftime(text, sizeof text, "%-d|%k|%l|%P|%^a|%e|%s|%c", &local) > 0);
  SAME(text, "3|11|11|am|WED| 3|1720000000|Wed Jul  3 11:46:40 2024");
  CHECK(strftime(text, 10, "%F", &local) == 0);
  CHECK(mktime(&local) == 1720000000);
  local.tm_isdst = 0;
  CHECK(mktime(&local) == 1720003600);
  struct tm skipped = {.tm_year = 124, .tm_mon = 2, .tm_mday = 31, .tm_hour = 2, .tm_isdst = -1};
  CHECK(mktime(&skipped) == 1711846800 && skipped.tm_hour == 3);
}

ACTION(library) {
  uint64_t first = 0, second = 0;
  CHECK(getrandom(&first, 8, 0) == 8 && getentropy(&second, 8) == 0 && first != second);
  struct utsname system;
  CHECK(uname(&system) == 0 && sysconf(_SC_NPROCESSORS_ONLN) >= 1);
  SAME(system.sysname, "Linux");
  CHECK(getpwuid(getuid()) && getpwuid(getuid())->pw_dir[0] == '/' && !getpwnam("no such user"));
  SAME(strerror(ELOOP), "Too many levels of symbolic links");
  volatile double two = 2;
  char text[100];
  (void)snprintf(text, sizeof text, "%.15g %.15g %.15g %.15g %g", sqrt(two), pow(two, 0.3),
                 sin(two), lgamma(two + 0.5), strtod("1e-320", NULL));
  SAME(text, "1.4142135623731 1.23114441334492 0.909297426825682 0.284682870472919 9.99989e-321");
  void *blocks[40];
  for (size_t i = 0; i < 40; i++) {
    size_t align = (size_t)16 << i % 10;
    CHECK(posix_memalign(&blocks[i], align, 100 * i + 1) == 0 && (uintptr_t)blocks[i] % align == 0);
    memset(blocks[i], (int)i, 100 * i + 1);
  }
  for (size_t i = 0; i < 40; i++) {
    CHECK(((char *)blocks[i])[0] == (char)i && ((char *)blocks[i])[100 * i] == (char)i);
    free(blocks[i]);
  }
}

ACTION(copy) {
  static char block[5000];
  for (size_t size; (size = fread(block, 1, sizeof block, stdin));)
    CHECK(fwrite(block, 1, size, stdout) == size);
}

ACTION(peek) {
  char text[8] = "";
  CHECK(pread(open(words[0], O_RDONLY), text, 7, strtoll(words[1], NULL, 10)) >= 0);
  puts(text);
}

const Action file_actions[] = {{"opening", opening},
                               {"seeking", seeking},
                               {"names", names},
                               {"listing", listing},
                               {"descriptors", descriptors},
                               {"pipes", pipes},
                               {"clocks", clocks},
                               {"library", library},
                               {"copy", copy},
                               {"peek", peek},
                               {0}};
