// amla.h, in the shapes that JavaScript can call.
#include "web/web.h"

WEB_IMPORT(poll) bool js_poll(void);
WEB_IMPORT(output) void js_output(int stream, const char *data, size_t size);
WEB_IMPORT(audit) void js_audit(const char *entry, size_t size);

AmlaSandbox *web_sandbox;
static AmlaError error;

AMLA_EXPORT(allocate) void *web_allocate(size_t size) { return malloc(MAX(size, 1)); }

AMLA_EXPORT(release) void web_release(void *data) { free(data); }

static bool poll(void *context) {
  (void)context;
  return js_poll();
}

static bool output(void *context, int stream, AmlaBytes data) {
  (void)context;
  js_output(stream, data.data, data.size);
  return true;
}

static bool audit(void *context, AmlaBytes entry) {
  (void)context;
  js_audit(entry.data, entry.size);
  return true;
}

// A negative number leaves the default.
static void set_limit(uint64_t *limit, double value) {
  if (value >= 0) *limit = (uint64_t)MIN(value, (double)(UINT64_C(1) << 62));
}

static AmlaOptions options;

AMLA_EXPORT(setLimits)
void web_set_limits(double timeout, double tool_timeout, double memory, double disk, double files,
                    double output_size, double tool_calls, double arguments, double recording) {
  AmlaLimits *limits = &options.limits;
  *limits = amla_default_limits();
  if (timeout >= 0) limits->timeout = timeout;
  if (tool_timeout >= 0) limits->tool_timeout = tool_timeout;
  set_limit(&limits->memory, memory);
  limits->disk = limits->memory / 2;
  set_limit(&limits->disk, disk);
  set_limit(&limits->files, files);
  set_limit(&limits->output, output_size);
  set_limit(&limits->tool_calls, tool_calls);
  set_limit(&limits->arguments, arguments);
  set_limit(&limits->recording, recording);
  give_number(limits->timeout);
}

static bool read_authority(AmlaBytes tools, AmlaBytes policy, const uint8_t *id) {
  if (tools.data) options.tools = amla_tools_new(tools, &error);
  if (tools.data && !options.tools) return false;
  const AmlaTools *known = options.has_handler ? NULL : options.tools;
  if (policy.data) options.grant = amla_grant_new(NULL, policy, id, known, &error);
  return !policy.data || options.grant;
}

AMLA_EXPORT(create)
void web_create(const char *tools, size_t tools_size, const char *policy, size_t policy_size,
                const uint8_t *id, size_t id_size, const char *env, size_t env_size,
                const char *redact, size_t redact_size, bool has_handler, bool needs_approval,
                bool record) {
  static AmlaLedger ledger;
  if (id_size != AMLA_ID_SIZE) abort();
  ledger = mirrored_ledger();
  options.ledger = &ledger;
  options.has_handler = has_handler;
  options.needs_approval = needs_approval;
  options.record = record;
  options.env = (AmlaBytes){env, env_size};
  options.poll = poll;
  options.output = output;
  options.audit = amla_audit_new((AmlaBytes){redact, redact_size}, audit, NULL, &error);
  if (options.audit &&
      read_authority((AmlaBytes){tools, tools_size}, (AmlaBytes){policy, policy_size}, id))
    web_sandbox = amla_sandbox_new(&options, &error);
  if (!web_sandbox) give_error(&error);
}

AMLA_EXPORT(start)
void web_start(AmlaLanguage language, const char *script, size_t size, const char *input,
               size_t input_size) {
  if (!amla_start(web_sandbox, language, (AmlaBytes){script, size}, (AmlaBytes){input, input_size},
                  &error))
    give_error(&error);
}

AMLA_EXPORT(next) void web_next(void) {
  AmlaEvent event = amla_next(web_sandbox);
  give_number(event.kind);
  give_number(event.wait);
  give_number(event.id);
  give_number(event.tool);
  give_string(event.method);
  give_bytes(event.params);
}

AMLA_EXPORT(answer)
void web_answer(uint32_t id, AmlaOutcome outcome, const char *value, size_t size) {
  amla_answer(web_sandbox, id, outcome, (AmlaBytes){value, size});
}

AMLA_EXPORT(decide) void web_decide(uint32_t id, bool allow) {
  amla_decide(web_sandbox, id, allow);
}

AMLA_EXPORT(cancel) void web_cancel(void) { amla_cancel(web_sandbox); }

AMLA_EXPORT(result) void web_result(void) {
  AmlaResult result = amla_result(web_sandbox);
  give_bytes(result.out);
  give_bytes(result.err);
  give_number(result.exit_code);
  give_string(amla_limit_name(result.limit));
  give_number(result.denied);
  give_number(result.rolled_back);
}

AMLA_EXPORT(file)
void web_file(AmlaMessage message, const char *path, size_t path_size, const char *data,
              size_t size) {
  AmlaBytes reply;
  if (amla_file(web_sandbox, message, (AmlaBytes){path, path_size}, (AmlaBytes){data, size}, &reply,
                &error)) {
    give_bytes(reply);
    return;
  }
  give_error(&error);
}

AMLA_EXPORT(canCall)
void web_can_call(const char *method, size_t method_size, const char *params, size_t size) {
  bool allowed = amla_can_call(web_sandbox, (AmlaBytes){method, method_size},
                               (AmlaBytes){params, size}, &error);
  give_number(allowed);
  give_string(allowed ? "" : error.message);
}

AMLA_EXPORT(describe) void web_describe(void) {
  AmlaBytes text = amla_describe(web_sandbox, AMLA_DESCRIBE_FULL, BYTES(""));
  give_bytes(text);
  amla_free(text);
}

AMLA_EXPORT(recording) void web_recording(void) {
  AmlaBytes recording;
  if (!amla_recording(web_sandbox, &recording, &error)) {
    give_error(&error);
    return;
  }
  give_bytes(recording);
  amla_free(recording);
}

AMLA_EXPORT(replayOpen) void web_replay_open(const char *recording, size_t size) {
  size_t count;
  if (amla_replay_open(web_sandbox, (AmlaBytes){recording, size}, &count, &error))
    give_number(count);
  else
    give_error(&error);
}

AMLA_EXPORT(replayEvent) void web_replay_event(size_t index) {
  AmlaMoment moment = amla_replay_event(web_sandbox, index);
  give_number(moment.kind);
  give_number(moment.run);
  give_number(moment.id);
  give_number(moment.code);
  give_number((double)moment.time);
  give_bytes(moment.name);
  give_bytes(moment.data);
}

AMLA_EXPORT(replaySeek) void web_replay_seek(size_t count) {
  if (!amla_replay_seek(web_sandbox, count, &error)) give_error(&error);
}
