#include "gate/patience.h"

// A cancelled run still has entries to write, and the usual holder of a lock is done in far less.
enum { GRACE_MICROSECONDS = 200 * 1000 };

static _Thread_local Patience *current;

Patience *patience_use(Patience *patience) {
  Patience *before = current;
  if (patience && !*patience->cancelled) patience->noticed_at = 0;
  current = patience;
  return before;
}

bool amla_should_stop_waiting(void) {
  if (!current || !*current->cancelled) return false;
  int64_t now = os_steady_clock();
  if (!current->noticed_at) current->noticed_at = now;
  return now - current->noticed_at >= GRACE_MICROSECONDS;
}
