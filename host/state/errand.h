// Work that a machine does outside any run: exporting, importing or replaying. What it is given
// cannot be trusted, so it is held to the sandbox's limits, and the sandbox's `poll` can end it.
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
} Errand;

// How long an errand may take for one run, whose replay can be slower than it was, and for moving
// this many bytes.
int64_t errand_time_allowed(const AmlaSandbox *sandbox, size_t bytes);
// The errand watches the machine until errand_end, which returns the microseconds that it took.
void errand_begin(Errand *errand, AmlaSandbox *sandbox, Machine *machine, int64_t time_allowed);
int64_t errand_end(Errand *errand);

// Sends a u32 and some bytes. False after a fault or a stop.
bool errand_send(Errand *errand, AmlaMessage message, uint32_t number, AmlaBytes data,
                 Reply *reply);
// As machine_replay. False also if the guest did something else than it had done before.
bool errand_replay(Errand *errand, const Event *first, Fields *events);
// The limit that ended it, or AMLA_LIMIT_NONE.
AmlaLimit errand_limit(const Errand *errand);
// Says that `doing` failed at a limit, or else because of `otherwise`. Returns false.
bool errand_fail(const Errand *errand, const char *doing, const char *otherwise, AmlaError *error);
