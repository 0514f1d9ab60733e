#include "probe.h"

#include <fcntl.h>

void check_failed(const char *file, int line, const char *text) {
  (void)fprintf(stderr, "%s:%d: not so: %s (%s)\n", file, line, text, strerror(errno));
  exit(1);
}

void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

const char *drain(int fd) {
  static char text[1024];
  size_t size = 0;
  for (ssize_t got; (got = read(fd, text + size, sizeof text - 1 - size)); size += (size_t)got)
    CHECK(got > 0);
  text[size] = '\0';
  CHECK(close(fd) == 0);
  return text;
}

void perform(char **words) {
  const Action *lists[] = {file_actions, process_actions, thread_actions, shape_actions,
#ifdef __amla__
                           sandbox_actions
#endif
  };
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    for (const Action *action = lists[i]; action->name; action++) {
      if (strcmp(action->name, words[0]) != 0) continue;
      action->run(words + 1);
      return;
    }
  CHECK(!"there is such an action");
}

int main(int argc, char **argv) {
#ifdef __amla__
  serve_jobs();
#endif
  CHECK(argc > 1);
  perform(argv + 1);
  return 0;
}
