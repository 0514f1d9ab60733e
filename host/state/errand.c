#include "state/errand.h"

enum {
  POLL_MICROSECONDS = 50 * 1000,
  SPARE_MICROSECONDS = 2 * 1000 * 1000,
  BYTES_PER_MICROSECOND = 4
};

int64_t errand_time_allowed(const AmlaSandbox *sandbox, size_t bytes) {
  return 2 * run_time_allowed(sandbox) + SPARE_MICROSECONDS +
         (int64_t)(bytes / BYTES_PER_MICROSECOND);
}

static void poll_caller(void *context) {
  Errand *errand = context;
  const AmlaOptions *options = &errand->sandbox->options;
  if (!options->poll(options->context)) errand->stop = AMLA_LIMIT_CANCELLED;
}

static bool must_end(Errand *errand, bool in_guest) {
  if (errand->stop) return true;
  int64_t now = os_steady_clock();
  if (now >= errand->deadline) errand->stop = AMLA_LIMIT_TIMEOUT;
  if (now < errand->next_poll || !errand->sandbox->options.poll) return errand->stop;
  errand->next_poll = now + POLL_MICROSECONDS;
  if (in_guest)
    instance_call_outside(errand->machine->instance, poll_caller, errand);
  else
    poll_caller(errand);
  return errand->stop;
}

static bool should_stop(void *context) { return must_end(context, true); }

static bool take_output(void *context, uint32_t stream, AmlaBytes data) {
  Errand *errand = context;
  Text *text = stream == 1 ? errand->out : errand->err;
  if (!text) return false;
  size_t size = (size_t)MIN(data.size, errand->room);
  text_add(text, data.data, size);
  errand->room -= size;
  errand->dropped |= size < data.size;
  return false;
}

void errand_begin(Errand *errand, AmlaSandbox *sandbox, Machine *machine, int64_t time_allowed) {
  int64_t now = os_steady_clock();
  *errand = (Errand){.sandbox = sandbox,
                     .machine = machine,
                     .before = machine->watcher,
                     .began = now,
                     .deadline = now + time_allowed,
                     .next_poll = now + POLL_MICROSECONDS};
  machine->watcher = (Watcher){errand, take_output, should_stop, should_stop};
}

int64_t errand_end(Errand *errand) {
  errand->machine->watcher = errand->before;
  return os_steady_clock() - errand->began;
}

bool errand_send(Errand *errand, AmlaMessage message, uint32_t number, AmlaBytes data,
                 Reply *reply) {
  AmlaBytes parts[] = {{(char *)&number, sizeof number}, data};
  return !must_end(errand, false) &&
         !machine_send(errand->machine, message, parts, COUNT_OF(parts), reply) && !errand->stop;
}

bool errand_replay(Errand *errand, const Event *first, Fields *events) {
  bool same = false;
  if (!must_end(errand, false)) machine_replay(errand->machine, first, events, &(Reply){0}, &same);
  return same;
}

AmlaLimit errand_limit(const Errand *errand) {
  if (errand->stop) return errand->stop;
  return errand->machine->fault == FAULT_MEMORY ? AMLA_LIMIT_MEMORY : AMLA_LIMIT_NONE;
}

bool errand_fail(const Errand *errand, const char *doing, const char *otherwise, AmlaError *error) {
  Text why = {0};
  AmlaLimit limit = errand_limit(errand);
  if (limit) limit_explain(&why, limit, &errand->sandbox->options.limits);
  fail(error, AMLA_ERROR_INVALID, "%s: %s", doing, limit ? text_string(&why) : otherwise);
  text_free(&why);
  return false;
}
