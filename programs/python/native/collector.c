// Scripts that work on data make many containers and few cycles, so the collector mostly finds
// nothing. Each time that it does, it waits twice as long for its next turn, unless memory is
// growing.
#include "native.h"

#include "pycore_ceval.h"
#include "pycore_interp.h"

enum { USUAL_THRESHOLD = 2000, SKIPPED_MAX = 31 };

static struct {
  Py_ssize_t collections, collected;
  size_t pages;
  int skips_allowed, skipped;
} latest;

void collector_skip_if_fruitless(PyThreadState *thread) {
  if (!_Py_eval_breaker_bit_is_set(thread, _PY_GC_SCHEDULED_BIT)) return;
  struct _gc_runtime_state *gc = &thread->interp->gc;
  Py_ssize_t collections = 0, collected = 0;
  for (int i = 0; i < NUM_GENERATIONS; i++) {
    collections += gc->generation_stats[i].collections;
    collected += gc->generation_stats[i].collected;
  }
  size_t pages = __builtin_wasm_memory_size(0);
  if (collections != latest.collections) {
    bool was_fruitless = collections == latest.collections + 1 && collected == latest.collected;
    int allowed = was_fruitless ? Py_MIN(2 * latest.skips_allowed + 1, SKIPPED_MAX) : 0;
    latest = (typeof(latest)){collections, collected, pages, allowed};
  }
  bool has_grown = pages > latest.pages + latest.pages / 8;
  // A script that sets a threshold gets it.
  if (has_grown || latest.skipped == latest.skips_allowed ||
      gc->generations[0].threshold != USUAL_THRESHOLD)
    return;
  latest.skipped++;
  gc->generations[0].count = 0;
  _Py_unset_eval_breaker_bit(thread, _PY_GC_SCHEDULED_BIT);
}
