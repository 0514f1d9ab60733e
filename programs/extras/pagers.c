// With no terminal, less and more copy their files, and their options change nothing.
#include "extras.h"

#include <fcntl.h>
#include <sys/stat.h>

#define RULE "::::::::::::::\n"

static void copy(int fd) {
  static char piece[64 << 10];
  for (ssize_t size; (size = read(fd, piece, sizeof piece)) > 0;)
    if (!write_whole(NULL, NULL, (Bytes){piece, (size_t)size})) return;
}

static bool is_folder(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static int less(int argc, char **argv) {
  static const struct option names[] = {
      {"RAW-CONTROL-CHARS", 0, 0, 'R'},  {"raw-control-chars", 0, 0, 'r'},
      {"LINE-NUMBERS", 0, 0, 'N'},       {"chop-long-lines", 0, 0, 'S'},
      {"quit-if-one-screen", 0, 0, 'F'}, {"no-init", 0, 0, 'X'},
      {"ignore-case", 0, 0, 'i'},        {0}};
  while (next_option(argc, argv, "+aBcCdeEfFgGiIJKLmMnNqQrRsSuUwWX~j:p:P:x:z:", names) >= 0) {
  }
  while (optind < argc && argv[optind][0] == '+') optind++;
  if (optind == argc) copy(STDIN_FILENO);
  for (char **path = argv + optind; *path; path++) {
    int fd = strcmp(*path, "-") == 0 ? dup(STDIN_FILENO) : open(*path, O_RDONLY);
    if (fd < 0)
      printf("%s: %s\n", *path, strerror(errno));
    else if (is_folder(*path))
      printf("%s is a directory\n", *path);
    else
      copy(fd);
    if (fd >= 0) close(fd);
  }
  return 0;
}

static int more(int argc, char **argv) {
  while (next_option(argc, argv, "dlfpcsuen:0123456789", NULL) >= 0) {
  }
  if (optind < argc && argv[optind][0] == '+')
    usage_error("%s is not supported here: use `tail -n +N` or sed", argv[optind]);
  copy(STDIN_FILENO);
  for (char **path = argv + optind; *path; path++) {
    int fd = open(*path, O_RDONLY);
    if (fd < 0) {
      complain(0, "cannot open %s: %s", *path, strerror(errno));
      continue;
    }
    printf(is_folder(*path) ? "\n*** %s: directory ***\n\n" : RULE "%s\n" RULE, *path);
    copy(fd);
    close(fd);
  }
  return 0;
}

const Tool tool_less = {"less", less, 1,
                        "[FILE]...\nPrint files: there is no terminal to page on.\n"};
const Tool tool_more = {
    "more", more, 1,
    "[FILE]...\nPrint files under their names: there is no terminal to page on.\n"};
