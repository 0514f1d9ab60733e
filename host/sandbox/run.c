// The life of a run: starting, stepping, keeping the limits, and ending.
#include "gate/audit/audit.h"
#include "sandbox/request_table.h"
#include "state/recording.h"

// Ticks that a guest gets to heed a stop.
enum { GRACE_TICKS = 6 };
enum {
  STATUS_TIMEOUT = 124,
  STATUS_CANCELLED = 130,
  STATUS_STOPPED = 137,
  SCRIPT_AUDITED = 16 << 10
};

static int64_t microseconds(double seconds) { return (int64_t)(MIN(seconds, 1e9) * 1e6); }

int64_t run_time_allowed(const AmlaSandbox *sandbox) {
  return microseconds(sandbox->options.limits.timeout);
}

void run_stop(AmlaSandbox *sandbox, AmlaLimit limit) {
  if (!sandbox->run.stop) sandbox->run.stop = limit;
}

void run_spend(AmlaSandbox *sandbox, int64_t spent) {
  sandbox->run.time_left -= spent;
  if (sandbox->run.time_left <= 0) run_stop(sandbox, AMLA_LIMIT_TIMEOUT);
}

void amla_set_tool_time(AmlaSandbox *sandbox, double seconds) {
  sandbox->run.tools_began = os_steady_clock() - microseconds(seconds);
}

void amla_cancel(AmlaSandbox *sandbox) { sandbox->cancelled = true; }

static void check_for_stop(AmlaSandbox *sandbox) {
  if (sandbox->cancelled) run_stop(sandbox, AMLA_LIMIT_CANCELLED);
  if (machine_has_overflowed(sandbox->machine) && sandbox->options.record)
    run_stop(sandbox, AMLA_LIMIT_JOURNAL);
}

static bool should_stop(void *context) {
  AmlaSandbox *sandbox = context;
  if (!sandbox->run.deadline) return false;
  check_for_stop(sandbox);
  if (os_steady_clock() >= sandbox->run.deadline) run_stop(sandbox, AMLA_LIMIT_TIMEOUT);
  return sandbox->run.stop;
}

typedef struct {
  AmlaSandbox *sandbox;
  int stream; // 0 for a poll
  AmlaBytes data;
} Callback;

static void call_back(void *argument) {
  const Callback *callback = argument;
  const AmlaOptions *options = &callback->sandbox->options;
  bool go_on = callback->stream
                   ? options->output(options->context, callback->stream, callback->data)
                   : options->poll(options->context);
  if (!go_on) run_stop(callback->sandbox, AMLA_LIMIT_CANCELLED);
}

// The guest keeps to the limits, so what is past them here is from one that has been corrupted.
void run_attach(Run *run, AmlaBytes data) {
  enum { HEAD_SIZE_MAX = 4 + 255 + 4 };
  Text *attached = &run->attached;
  size_t size = attached->size, count = 0;
  if (size + data.size > AMLA_ATTACHED_SIZE_MAX + AMLA_ATTACHMENTS_MAX * HEAD_SIZE_MAX) return;
  text_bytes(attached, data);
  for (Fields fields = fields_of(text_view(attached)); fields.size; fields_bytes(&fields))
    if (++count > 2 * (size_t)AMLA_ATTACHMENTS_MAX) {
      attached->size = size;
      break;
    }
}

static bool take_output(void *context, uint32_t stream, AmlaBytes data) {
  AmlaSandbox *sandbox = context;
  Run *run = &sandbox->run;
  if (!run->active || run->output_is_full) return true;
  if (stream == AMLA_STREAM_ATTACHED) {
    run_attach(run, data);
    return run->stop;
  }
  uint64_t room = sandbox->options.limits.output - run->out.size - run->err.size;
  if (data.size > room) {
    data = bytes_clip(data, (size_t)room);
    run->output_is_full = true;
    run_stop(sandbox, AMLA_LIMIT_OUTPUT);
  }
  Text *kept = stream == 1 ? &run->out : &run->err;
  if (!text_try_reserve(kept, data.size)) {
    run_stop(sandbox, AMLA_LIMIT_MEMORY);
    return run->output_is_full = true;
  }
  text_bytes(kept, data);
  if (sandbox->options.output && data.size)
    machine_call_outside(sandbox->machine, call_back, &(Callback){sandbox, (int)stream, data});
  return run->stop;
}

static bool is_overdue(void *context) {
  AmlaSandbox *sandbox = context;
  Run *run = &sandbox->run;
  if (!run->deadline) return machine_ticks(sandbox->machine) > MESSAGE_TICKS;
  if (sandbox->options.poll && !run->stop)
    machine_call_outside(sandbox->machine, call_back, &(Callback){sandbox});
  return should_stop(sandbox) && ++run->overdue_ticks > GRACE_TICKS;
}

static void excuse(void *context, int64_t time) {
  AmlaSandbox *sandbox = context;
  if (sandbox->run.deadline) sandbox->run.deadline += time;
}

Watcher run_watcher(AmlaSandbox *sandbox) {
  return (Watcher){sandbox, take_output, should_stop, is_overdue, excuse};
}

static void audit_start(AmlaSandbox *sandbox, AmlaLanguage language, AmlaBytes script) {
  const char *name = amla_language_name(language & AMLA_START_LANGUAGE);
  Text *data = &sandbox->scratch;
  text_put(data, "\"language\":");
  if (name)
    text_quoted(data, bytes_from(name));
  else
    text_put(data, "null");
  text_put(data, ",\"size\":");
  text_decimal(data, script.size);
  if (!audit_redacts(sandbox->audit)) {
    text_put(data, ",\"script\":");
    text_quoted(data, bytes_clip(script, SCRIPT_AUDITED));
  }
  sandbox_audit(sandbox, "run_start");
}

bool run_begin(AmlaSandbox *sandbox, AmlaLanguage language, AmlaBytes script, AmlaBytes input,
               AmlaError *error) {
  Run *run = &sandbox->run;
  if (run->active) return fail(error, AMLA_ERROR_STATE, "a run is in progress");
  AmlaLanguage named = language & ~(uint32_t)(AMLA_START_SHOW_VALUE | AMLA_START_INTERACTIVE);
  if (named && !amla_language_name(named))
    return fail(error, AMLA_ERROR_INVALID, "unknown language");
  if (!sandbox_prepare(sandbox, error)) return false;
  if (sandbox->options.record &&
      machine_journal(sandbox->machine).size >= sandbox->options.limits.recording)
    return recording_fail_full(sandbox, error);
  Text *texts[] = {&run->unread, &run->made, &run->out, &run->err};
  for (size_t i = 0; i < COUNT_OF(texts); i++) text_clear(texts[i]);
  if (run->attached.data) text_free(&run->attached);
  *run = (Run){.begun = true,
               .active = true,
               .can_step = true,
               .unread = run->unread,
               .made = run->made,
               .out = run->out,
               .err = run->err,
               .time_left = run_time_allowed(sandbox)};
  sandbox->cancelled = false;
  uint32_t head[] = {language | AMLA_START_SHARE_FOLDER, (uint32_t)script.size};
  AmlaBytes parts[] = {{(char *)head, sizeof head}, script, input};
  // A fault here ends the run at its first step.
  machine_send(sandbox->machine, AMLA_MSG_START, parts, COUNT_OF(parts), &(Reply){0});
  return true;
}

bool amla_start(AmlaSandbox *sandbox, AmlaLanguage language, AmlaBytes script, AmlaBytes input,
                AmlaError *error) {
  if (!run_begin(sandbox, language, script, input, error)) return false;
  audit_start(sandbox, language, script);
  return true;
}

static void explain_ending(AmlaSandbox *sandbox, bool restored) {
  Run *run = &sandbox->run;
  Text *err = &run->err;
  if (err->size && err->data[err->size - 1] != '\n') text_char(err, '\n');
  size_t start = err->size;
  text_put(err, "amla: ");
  limit_explain(err, run->limit, &sandbox->options.limits);
  if (run->rolled_back)
    text_put(err, restored ? ". Files and variables are back as they were before this run"
                           : ". The sandbox could not be rebuilt");
  if (run->rolled_back && run->made_count)
    text_printf(err, ", but its tool calls (%llu) did happen:%s",
                (unsigned long long)run->made_count, text_string(&run->made));
  text_char(err, '\n');
  if (sandbox->options.output)
    call_back(&(Callback){sandbox, 2, bytes_drop(text_view(err), start)});
}

static void audit_end(AmlaSandbox *sandbox) {
  const Run *run = &sandbox->run;
  Text *data = &sandbox->scratch;
  text_put(data, "\"exit_code\":");
  text_decimal(data, (uint64_t)run->exit_code);
  if (run->limit)
    text_printf(data, ",\"limit\":\"%s\"", amla_limit_name(run->limit));
  else
    text_put(data, ",\"limit\":null");
  text_put(data, run->rolled_back ? ",\"rolled_back\":true" : ",\"rolled_back\":false");
  sandbox_audit(sandbox, "run_end");
}

static void end_run(AmlaSandbox *sandbox) {
  static const AmlaLimit fault_limits[] = {[FAULT_MEMORY] = AMLA_LIMIT_MEMORY,
                                           [FAULT_STACK] = AMLA_LIMIT_RECURSION,
                                           [FAULT_OVERDUE] = AMLA_LIMIT_TIMEOUT,
                                           [FAULT_CRASH] = AMLA_LIMIT_CRASH};
  Run *run = &sandbox->run;
  if (recording_undo_overflow(sandbox)) run_stop(sandbox, AMLA_LIMIT_JOURNAL);
  Fault fault = machine_fault(sandbox->machine);
  size_t err_written = run->err.size;
  if (fault && sandbox->options.record) recording_forget_run(sandbox);
  run->active = false;
  requests_abandon(sandbox);
  machine_share_memory(sandbox->machine, 0);
  if (fault) run_stop(sandbox, fault_limits[fault]);
  run->rolled_back = fault != FAULT_NONE;
  if (fault) run->attached.size = 0;
  if (run->stop) {
    run->limit = run->stop;
    run->denied = false;
    run->exit_code = run->stop == AMLA_LIMIT_TIMEOUT     ? STATUS_TIMEOUT
                     : run->stop == AMLA_LIMIT_CANCELLED ? STATUS_CANCELLED
                                                         : STATUS_STOPPED;
    explain_ending(sandbox, fault && machine_roll_back(sandbox->machine, &(AmlaError){0}));
  }
  if (sandbox->options.record) recording_end_run(sandbox, err_written);
  audit_end(sandbox);
}

// False if the reply makes no sense.
static bool read_reply(Run *run, Reply *reply) {
  Fields *fields = &reply->fields;
  if (reply->code == AMLA_STEP_DONE) {
    run->exit_code = (int)(fields_u32(fields) & 0xFF);
    uint32_t limit = fields_u32(fields);
    run->limit = limit < AMLA_LIMIT_TIMEOUT ? limit : AMLA_LIMIT_NONE;
    run->denied = fields_u32(fields) && run->had_denial && run->exit_code;
    return !fields->broken;
  }
  run->can_step = reply->code == AMLA_STEP_BUSY;
  run->alarm = (int64_t)(fields_u64(fields) & INT64_MAX);
  text_clear(&run->unread);
  run->unread_at = 0;
  if (text_try_reserve(&run->unread, fields->size))
    text_add(&run->unread, fields->data, fields->size);
  else if (!run->stop)
    run->stop = AMLA_LIMIT_MEMORY;
  return !fields->broken && reply->code <= AMLA_STEP_BUSY;
}

static void step(AmlaSandbox *sandbox, int64_t now) {
  Run *run = &sandbox->run;
  Machine *machine = sandbox->machine;
  Reply reply = {0};
  bool told_to_stop = run->stop;
  run->deadline = now + MAX(run->time_left, 1);
  machine_share_memory(machine, run->weight);
  if (told_to_stop) machine_send(machine, AMLA_MSG_STOP, NULL, 0, &reply);
  if (!machine_send(machine, AMLA_MSG_STEP, NULL, 0, &reply) &&
      (!read_reply(run, &reply) || (told_to_stop && reply.code != AMLA_STEP_DONE)))
    machine_fail(machine, FAULT_CRASH);
  run->time_left = run->deadline - machine_finished_at(machine);
  run->deadline = 0;
  if (machine_fault(machine) || reply.code == AMLA_STEP_DONE) end_run(sandbox);
}

// Microseconds until the guest's timer or a limit is due. Sleeping counts toward the timeout unless
// a tool or an approval is awaited too.
static int64_t time_to_wait(AmlaSandbox *sandbox, int64_t now) {
  Run *run = &sandbox->run;
  int64_t wait = run->time_left;
  if (run->running) {
    int64_t began = MAX(requests_oldest_start(run), run->tools_began);
    wait = began + microseconds(sandbox->options.limits.tool_timeout) - now;
    if (wait <= 0) run_stop(sandbox, AMLA_LIMIT_TOOL_TIMEOUT);
  }
  if (run->alarm) {
    int64_t until_alarm = run->alarm - machine_clock(sandbox->machine, now);
    run->can_step |= until_alarm <= 0;
    wait = MIN(wait, until_alarm);
  }
  return wait;
}

AmlaEvent amla_next(AmlaSandbox *sandbox) {
  Run *run = &sandbox->run;
  while (run->active) {
    AmlaEvent event;
    check_for_stop(sandbox);
    if (!run->stop && !machine_fault(sandbox->machine) && requests_advance(sandbox, &event)) {
      if (event.kind != AMLA_WAIT) return event;
      continue;
    }
    int64_t now = os_steady_clock();
    if (run->asleep_since) run->time_left -= now - run->asleep_since;
    run->asleep_since = 0;
    if (run->time_left <= 0) run_stop(sandbox, AMLA_LIMIT_TIMEOUT);
    bool must_end = run->stop || machine_fault(sandbox->machine);
    if (run->undecided && !run->running && !run->can_step && !must_end)
      return (AmlaEvent){AMLA_PAUSED};
    int64_t wait = time_to_wait(sandbox, now);
    if (run->can_step || must_end || run->stop) {
      step(sandbox, now);
      continue;
    }
    if (!run->running) run->asleep_since = now;
    return (AmlaEvent){AMLA_WAIT, (double)wait / 1e6};
  }
  return (AmlaEvent){AMLA_DONE};
}

bool amla_is_running(const AmlaSandbox *sandbox) { return sandbox->run.active; }

size_t amla_memory_used(const AmlaSandbox *sandbox) { return machine_size(sandbox->machine); }

AmlaResult amla_result(const AmlaSandbox *sandbox) {
  const Run *run = &sandbox->run;
  return (AmlaResult){
      text_view(&run->out), text_view(&run->err), run->exit_code,           run->limit,
      run->denied,          run->rolled_back,     text_view(&run->attached)};
}
