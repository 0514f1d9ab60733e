#include "sandbox/request_table.h"

Request *request_find(const Run *run, uint32_t id) {
  uint32_t index = id - run->first_id;
  return index < run->request_count ? run->requests[index] : NULL;
}

// Randomness for each call would cost a system call. Both sides of a fork() need a new seed.
void request_choose_key(AmlaSandbox *sandbox, Request *request) {
  request->forks_before = os_fork_count();
  if (sandbox->key_seed_age != request->forks_before + 1) {
    sandbox->key_seed_age = request->forks_before + 1;
    os_random(sandbox->key_seed, sizeof sandbox->key_seed);
  }
  memcpy(request->key, sandbox->key_seed, sizeof sandbox->key_seed);
  memcpy(request->key + sizeof sandbox->key_seed, &request->id, sizeof request->id);
}

Request *request_add(AmlaSandbox *sandbox, uint32_t guest_id) {
  Run *run = &sandbox->run;
  if (run->oldest == run->request_count) {
    run->oldest = run->request_count = 0;
    run->first_id = sandbox->last_request_id + 1;
  }
  if (run->request_count == run->request_cap) {
    run->request_cap = MAX(2 * run->request_cap, 8);
    run->requests = must(realloc(run->requests, run->request_cap * sizeof(Request *)));
  }
  Request *request = run->requests[run->request_count++] = NEW(Request);
  request->id = ++sandbox->last_request_id;
  request->guest_id = guest_id;
  request->state = REQUEST_UNCHECKED;
  request_choose_key(sandbox, request);
  return request;
}

void request_set_state(Run *run, Request *request, RequestState state) {
  run->running += (size_t)(state == REQUEST_RUNNING) - (request->state == REQUEST_RUNNING);
  run->undecided += (size_t)(state == REQUEST_UNDECIDED) - (request->state == REQUEST_UNDECIDED);
  request->state = state;
}

void request_remove(Run *run, Request *request) {
  request_set_state(run, request, REQUEST_UNCHECKED);
  run->requests[request->id - run->first_id] = NULL;
  while (run->oldest < run->request_count && !run->requests[run->oldest]) run->oldest++;
  run->weight -= request->weight;
  call_free(&request->call);
  text_free(&request->params);
  text_free(&request->given);
  refusal_free(&request->unfit);
  free(request);
}

void request_make_due(Run *run, Request *request, RequestState state) {
  request_set_state(run, request, state);
  request->next_due = NULL;
  *(run->first_due ? &run->last_due->next_due : &run->first_due) = request;
  run->last_due = request;
}

void request_make_not_due(Run *run, const Request *request) {
  Request *before = NULL;
  for (Request **link = &run->first_due; *link; before = *link, link = &before->next_due) {
    if (*link != request) continue;
    *link = request->next_due;
    if (run->last_due == request) run->last_due = before;
    return;
  }
}

void request_adopt(Run *run, Request *request, RequestState state) {
  run->requests[request->id - run->first_id] = request;
  request->handed_out_at = os_steady_clock();
  if (state == REQUEST_RUNNING || state == REQUEST_UNDECIDED)
    request_set_state(run, request, state);
  else
    request_make_due(run, request, state);
}

int64_t requests_oldest_start(Run *run) {
  for (size_t i = run->oldest; i < run->request_count; i++)
    if (run->requests[i] && run->requests[i]->state == REQUEST_RUNNING)
      return run->requests[i]->handed_out_at;
  return 0;
}

void requests_free_table(Run *run) {
  free(run->requests);
  run->requests = NULL;
  run->first_due = NULL;
  run->oldest = run->request_count = run->request_cap = 0;
}
