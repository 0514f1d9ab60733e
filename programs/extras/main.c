#include "extras.h"

#include <fcntl.h>
#include <stdarg.h>

enum { FIRST_ROOM = 64 << 10 };

static const Tool *const tools[] = {
    &tool_cal,   &tool_clear, &tool_dos2unix, &tool_factor, &tool_getopt, &tool_less,    &tool_more,
    &tool_pgrep, &tool_pkill, &tool_ps,       &tool_sponge, &tool_tput,   &tool_unix2dos};
static const Tool *tool;

__attribute__((format(printf, 1, 0))) static void report(const char *format, va_list args) {
  fflush(stdout);
  fprintf(stderr, "%s: ", tool->name);
  vfprintf(stderr, format, args);
  fputc('\n', stderr);
}

int complain(int status, const char *format, ...) {
  va_list args;
  va_start(args, format);
  report(format, args);
  va_end(args);
  return status;
}

void usage_error(const char *format, ...) {
  va_list args;
  va_start(args, format);
  report(format, args);
  va_end(args);
  fprintf(stderr, "Try '%s --help' for more information.\n", tool->name);
  exit(tool->usage_status);
}

int next_option(int argc, char **argv, const char *letters, const struct option *names) {
  static const struct option none[] = {{0}};
  int letter = getopt_long(argc, argv, letters, names ? names : none, NULL);
  if (letter == '?') usage_error("that option is wrong, or not supported here");
  return letter;
}

int number_between(const char *text, int least, int most) {
  char *end;
  long long number = strtoll(text, &end, 10);
  if (end == text || *end || number < least || number > most)
    usage_error("'%s' is not a number from %d to %d", text, least, most);
  return (int)number;
}

bool read_whole(const char *path, Bytes *contents) {
  int fd = path ? open(path, O_RDONLY) : STDIN_FILENO;
  *contents = (Bytes){0};
  ssize_t got = fd < 0 ? -1 : 1;
  for (size_t room = 0; got > 0; contents->size += got > 0 ? (size_t)got : 0) {
    if (contents->size == room) {
      room = room ? room + room / 2 : FIRST_ROOM;
      char *larger = realloc(contents->data, room);
      if (!larger) exit(complain(1, "the input does not fit in the sandbox's memory"));
      contents->data = larger;
    }
    got = read(fd, contents->data + contents->size, room - contents->size);
  }
  if (path && fd >= 0) close(fd);
  return got == 0;
}

bool write_whole(const char *path, const char *mode, Bytes contents) {
  FILE *file = path ? fopen(path, mode) : stdout;
  if (!file) return false;
  bool is_written = fwrite(contents.data, 1, contents.size, file) == contents.size;
  return (path ? fclose(file) : fflush(file)) == 0 && is_written;
}

int main(int argc, char **argv) {
  for (size_t i = 0; i < COUNT_OF(tools); i++)
    if (strcmp(tools[i]->name, argv[0]) == 0) tool = tools[i];
  if (!tool)
    return fprintf(stderr, "%s: this command works only under its own name\n", argv[0]) != 0;
  if (argc == 2 && strcmp(argv[1], "--help") == 0)
    return printf("Usage: %s %s", tool->name, tool->help) < 0;
  if (argc == 2 && strcmp(argv[1], "--version") == 0)
    return printf("%s (amla-sandbox)\n", tool->name) < 0;
  static char buffer[FIRST_ROOM];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  int status = tool->main(argc, argv);
  return fflush(stdout) || ferror(stdout) ? complain(1, "write error: %s", strerror(errno))
                                          : status;
}
