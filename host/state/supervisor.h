// A supervisor watches a machine that works outside any run: exporting, importing or replaying.
// What the guest is given cannot be trusted, so it is held to the sandbox's limits, and the
// sandbox's `poll` can end it.
#pragma once

#include "sandbox/sandbox.h"

typedef struct {
  AmlaSandbox *sandbox;
  Machine *machine;
  Watcher before;
  int64_t began, deadline, next_poll;
  AmlaLimit stop; // why it was ended
  // Where output goes, or NULL. What is past the room is dropped.
  Text *out, *err;
  uint64_t room;
  bool dropped;
} Supervisor;

// How long the work may take for one run, whose replay can be slower than it was, and for moving
// this many bytes.
int64_t supervisor_time_allowed(const AmlaSandbox *sandbox, size_t bytes);
// It watches the machine until supervisor_end, which returns the microseconds that it took.
void supervisor_begin(Supervisor *supervisor, AmlaSandbox *sandbox, Machine *machine,
                      int64_t time_allowed);
int64_t supervisor_end(Supervisor *supervisor);

// Sends a u32 and some bytes. False after a fault or a stop.
bool supervisor_send(Supervisor *supervisor, AmlaMessage message, uint32_t number, AmlaBytes data,
                     Reply *reply);
// As machine_replay.
bool supervisor_replay(Supervisor *supervisor, const Event *first, Fields *events);
// The limit that ended it, or AMLA_LIMIT_NONE.
AmlaLimit supervisor_limit(const Supervisor *supervisor);
// Says that `doing` failed at a limit, or else because of `otherwise`. Returns false.
bool supervisor_fail(const Supervisor *supervisor, const char *doing, const char *otherwise,
                     AmlaError *error);
