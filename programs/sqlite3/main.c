// SQLite's own shell, with its queries counted as work. `node:sqlite` runs the same program.
#include "node_server.h"
#include "program.h"

#include <string.h>

int shell_main(int argc, char **argv);

enum { STEPS_PER_REPORT = 1000 };

// What `.progress` asked for. Its handler is called from ours, since a connection has only one.
static struct {
  int (*handler)(void *);
  void *context;
  int steps, done;
} shell_progress;

static int count_work(void *unused) {
  (void)unused;
  program_work(STEPS_PER_REPORT);
  return 0;
}

static int shell_interval(void) {
  return shell_progress.steps < STEPS_PER_REPORT ? shell_progress.steps : STEPS_PER_REPORT;
}

static int count_work_for_shell(void *unused) {
  (void)unused;
  program_work(shell_interval());
  if (shell_progress.steps - shell_progress.done > shell_interval()) {
    shell_progress.done += shell_interval();
    return 0;
  }
  shell_progress.done = 0;
  return shell_progress.handler(shell_progress.context);
}

static int watch_queries(sqlite3 *database, char **message, const void *routines) {
  (void)message;
  (void)routines;
  sqlite3_progress_handler(database, STEPS_PER_REPORT, count_work, NULL);
  return SQLITE_OK;
}

// The shell calls this for sqlite3_progress_handler.
void set_shell_progress(sqlite3 *database, int steps, int (*handler)(void *), void *context) {
  shell_progress = (typeof(shell_progress)){handler, context, steps, 0};
  if (steps > 0)
    sqlite3_progress_handler(database, shell_interval(), count_work_for_shell, NULL);
  else
    watch_queries(database, NULL, NULL);
}

// The shell calls this once it has configured the library.
void start_sqlite(void) { sqlite3_auto_extension((void (*)(void))watch_queries); }

int main(int argc, char **argv) {
  if (argc != 2 || strcmp(argv[1], "--serve-node") != 0) return shell_main(argc, argv);
  start_sqlite();
  node_serve();
  return 0;
}
