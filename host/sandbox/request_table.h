// The requests of a run: by id, and in a queue of those that amla_next has to take further.
#pragma once

#include "sandbox/sandbox.h"

// NULL if it is over, or never was.
Request *request_find(const Run *run, uint32_t id);
Request *request_add(AmlaSandbox *sandbox, uint32_t guest_id);
void request_choose_key(AmlaSandbox *sandbox, Request *request);
// Takes over a request whose id is within the table. Unless it waits for the caller, it is due.
void request_adopt(Run *run, Request *request, RequestState state);
// Frees it.
void request_remove(Run *run, Request *request);

// Whether a copy of it would wait for approval.
static inline bool request_is_paused(const Request *request) {
  return !request->is_paid &&
         (request->state == REQUEST_UNDECIDED || request->state == REQUEST_APPROVED);
}
void request_set_state(Run *run, Request *request, RequestState state);
void request_make_due(Run *run, Request *request, RequestState state);
// Only a copied call can be answered while it is due.
void request_make_not_due(Run *run, const Request *request);

// When the tool that has been running longest was handed its call, or 0.
int64_t requests_oldest_start(Run *run);
// Once every request has been removed.
void requests_free_table(Run *run);
