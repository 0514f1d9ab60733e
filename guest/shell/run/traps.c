// Traps. A trap's text stays in `traps` for `trap -p` even where it is not active.
#include "shell/run/run.h"

enum { ENDING_SIGNALS = 1 << SIGNAL_HUP | 1 << SIGNAL_INT | 1 << SIGNAL_PIPE | 1 << SIGNAL_TERM };

void sh_set_trap(Shell *sh, int trap, Text action) {
  for (int other = 0; sh->traps_inherited && other < TRAP_COUNT; other++) {
    Text inherited = sh_array_get(sh->traps, other);
    if (inherited && inherited[0] && !trap_active(sh, other)) sh_array_remove(&sh->traps, other);
  }
  sh->traps_inherited = false;
  if (action) {
    text_replace(sh_array_slot(&sh->traps, trap), text_retain(action));
  } else {
    sh_array_remove(&sh->traps, trap);
  }
  uint64_t bit = UINT64_C(1) << trap;
  Task *task = sh->task;
  sh->active_traps &= ~bit;
  task->ignored &= ~(uint32_t)bit;
  if (action && action[0]) sh->active_traps |= bit;
  if (action && !action[0]) task->ignored |= (uint32_t)bit;
  task->caught = (uint32_t)sh->active_traps | (trap_active(sh, TRAP_EXIT) ? ENDING_SIGNALS : 0);
}

bool sh_start_trap(Shell *sh, int trap) {
  Text action = trap_active(sh, trap) ? sh_array_get(sh->traps, trap) : NULL;
  if (!action || sh->running_traps >> trap & 1) return false;
  sh_start_source(sh, SOURCE_TRAP, text_retain(action));
  Source *source = top_frame(sh)->call.source;
  source->trap = trap;
  sh_copy_pipe_status(sh->heap, &source->pipe_status, &sh->pipe_status);
  if (trap < SIGNAL_COUNT) source->line = 1;
  sh->running_traps |= UINT64_C(1) << trap;
  return true;
}

bool sh_take_signal(Shell *sh) {
  uint32_t ready = sh->task->pending & ~(uint32_t)sh->running_traps;
  if (!ready) return false;
  uint32_t untrapped = ready & ~(uint32_t)sh->active_traps;
  int signal = __builtin_ctz(untrapped ? untrapped : ready);
  sh->task->pending &= ~(1u << signal);
  if (!sh_start_trap(sh, signal)) sh_fatal(sh, 128 + signal);
  return true;
}
