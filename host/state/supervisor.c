#include "state/supervisor.h"

enum {
  POLL_MICROSECONDS = 50 * 1000,
  SPARE_MICROSECONDS = 2 * 1000 * 1000,
  BYTES_PER_MICROSECOND = 4
};

int64_t supervisor_time_allowed(const AmlaSandbox *sandbox, size_t bytes) {
  return 2 * run_time_allowed(sandbox) + SPARE_MICROSECONDS +
         (int64_t)(bytes / BYTES_PER_MICROSECOND);
}

static void poll_caller(void *context) {
  Supervisor *supervisor = context;
  const AmlaOptions *options = &supervisor->sandbox->options;
  if (!options->poll(options->context)) supervisor->stop = AMLA_LIMIT_CANCELLED;
}

static bool must_end(Supervisor *supervisor, bool in_guest) {
  if (supervisor->stop) return true;
  int64_t now = os_steady_clock();
  if (now >= supervisor->deadline) supervisor->stop = AMLA_LIMIT_TIMEOUT;
  if (now < supervisor->next_poll || !supervisor->sandbox->options.poll) return supervisor->stop;
  supervisor->next_poll = now + POLL_MICROSECONDS;
  if (in_guest)
    machine_call_outside(supervisor->machine, poll_caller, supervisor);
  else
    poll_caller(supervisor);
  return supervisor->stop;
}

static bool should_stop(void *context) { return must_end(context, true); }

typedef struct {
  const AmlaOptions *options;
  int stream;
  AmlaBytes data;
} Piece;

static void pass_output(void *context) {
  const Piece *piece = context;
  piece->options->output(piece->options->context, piece->stream, piece->data);
}

static bool take_output(void *context, uint32_t stream, AmlaBytes data) {
  Supervisor *supervisor = context;
  if (stream == AMLA_STREAM_ATTACHED) {
    if (supervisor->sandbox->player) run_attach(&supervisor->sandbox->run, data);
    return false;
  }
  Text *text = stream == 1 ? supervisor->out : supervisor->err;
  if (!text) return false;
  size_t size = (size_t)MIN(data.size, supervisor->room);
  if (!text_try_reserve(text, size)) size = 0;
  text_add(text, data.data, size);
  supervisor->room -= size;
  supervisor->dropped |= size < data.size;
  // Only so can a replay's viewer tell in what order the two streams were written.
  const AmlaSandbox *sandbox = supervisor->sandbox;
  if (sandbox->player && sandbox->options.output && size)
    machine_call_outside(supervisor->machine, pass_output,
                         &(Piece){&sandbox->options, (int)stream, {data.data, size}});
  return false;
}

static void excuse(void *context, int64_t time) {
  Supervisor *supervisor = context;
  supervisor->began += time;
  supervisor->deadline += time;
}

void supervisor_begin(Supervisor *supervisor, AmlaSandbox *sandbox, Machine *machine,
                      int64_t time_allowed) {
  int64_t now = os_steady_clock();
  *supervisor = (Supervisor){.sandbox = sandbox,
                             .machine = machine,
                             .began = now,
                             .deadline = now + time_allowed,
                             .next_poll = now + POLL_MICROSECONDS};
  supervisor->before =
      machine_watch(machine, (Watcher){supervisor, take_output, should_stop, should_stop, excuse});
}

int64_t supervisor_end(Supervisor *supervisor) {
  machine_watch(supervisor->machine, supervisor->before);
  return os_steady_clock() - supervisor->began;
}

bool supervisor_send(Supervisor *supervisor, AmlaMessage message, uint32_t number, AmlaBytes data,
                     Reply *reply) {
  AmlaBytes parts[] = {{(char *)&number, sizeof number}, data};
  return !must_end(supervisor, false) &&
         !machine_send(supervisor->machine, message, parts, COUNT_OF(parts), reply) &&
         !supervisor->stop;
}

bool supervisor_replay(Supervisor *supervisor, const Event *first, Fields *events) {
  return !must_end(supervisor, false) && machine_replay(supervisor->machine, first, events);
}

AmlaLimit supervisor_limit(const Supervisor *supervisor) {
  if (supervisor->stop) return supervisor->stop;
  return machine_fault(supervisor->machine) == FAULT_MEMORY ? AMLA_LIMIT_MEMORY : AMLA_LIMIT_NONE;
}

bool supervisor_fail(const Supervisor *supervisor, const char *doing, const char *otherwise,
                     AmlaError *error) {
  Text why = {0};
  AmlaLimit limit = supervisor_limit(supervisor);
  if (limit) limit_explain(&why, limit, &supervisor->sandbox->options.limits);
  fail(error, AMLA_ERROR_INVALID, "%s: %s", doing, limit ? text_string(&why) : otherwise);
  text_free(&why);
  return false;
}
