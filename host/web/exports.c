// amla.h, in the shapes that JavaScript can call.
#include "web/web.h"

WEB_IMPORT(poll) bool js_poll(void);
WEB_IMPORT(output) void js_output(int stream, const char *data, size_t size);
WEB_IMPORT(audit) void js_audit(const char *entry, size_t size);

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

// Gives the limits, which JavaScript must release, and their timeout.
AMLA_EXPORT(limitsNew)
void web_limits_new(double timeout, double tool_timeout, double memory, double disk, double files,
                    double output_size, double tool_calls, double arguments, double recording) {
  AmlaLimits *limits = NEW(AmlaLimits);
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
  give_address(limits);
  give_number(limits->timeout);
}

AMLA_EXPORT(create)
void web_create(AmlaEngine *engine, const AmlaLimits *limits, AmlaTools *tools, AmlaGrant *grant,
                const AmlaMounts *mounts, const char *env, size_t env_size, const char *redact,
                size_t redact_size, const char *account, size_t account_size, const char *context,
                size_t context_size, bool has_handler, bool needs_approval, bool record,
                bool repeats_are_harmless) {
  AmlaError error;
  AmlaOptions options = {.limits = *limits,
                         .tools = tools,
                         .has_handler = has_handler,
                         .grant = grant,
                         .ledger = web_ledger(),
                         .mounts = mounts,
                         .needs_approval = needs_approval,
                         .record = record,
                         .env = {env, env_size},
                         .poll = poll,
                         .output = output,
                         .identity = {{account, account_size}, {context, context_size}},
                         .repeats_are_harmless = repeats_are_harmless,
                         .engine = engine};
  options.audit = amla_audit_new((AmlaBytes){redact, redact_size}, audit, NULL, &error);
  AmlaSandbox *sandbox = options.audit ? amla_sandbox_new(&options, &error) : NULL;
  if (sandbox)
    give_address(sandbox);
  else
    give_error(&error);
  amla_audit_release(options.audit);
}

AMLA_EXPORT(free) void web_free(AmlaSandbox *sandbox) { amla_sandbox_free(sandbox); }

AMLA_EXPORT(start)
void web_start(AmlaSandbox *sandbox, AmlaLanguage language, const char *script, size_t size,
               const char *input, size_t input_size, bool is_lenient) {
  AmlaError error;
  if (!(is_lenient ? amla_start_lenient : amla_start)(sandbox, language, (AmlaBytes){script, size},
                                                      (AmlaBytes){input, input_size}, &error))
    give_error(&error);
}

void give_event(const AmlaEvent *event) {
  give_number(event->kind);
  give_number(event->wait);
  if (!event->method) return;
  give_number(event->id);
  give_number(event->tool);
  give_string(event->method);
  give_bytes(event->params);
  give_bytes((AmlaBytes){(const char *)event->key, AMLA_ID_SIZE});
  if (event->reasons.size) give_bytes(event->reasons);
}

AMLA_EXPORT(next) void web_next(AmlaSandbox *sandbox) {
  AmlaEvent event = amla_next(sandbox);
  give_event(&event);
}

AMLA_EXPORT(answer)
void web_answer(AmlaSandbox *sandbox, uint32_t id, AmlaOutcome outcome, const char *value,
                size_t size) {
  amla_answer(sandbox, id, outcome, (AmlaBytes){value, size});
}

AMLA_EXPORT(fail)
void web_fail(AmlaSandbox *sandbox, uint32_t id, AmlaFailure failure, const char *detail,
              size_t size) {
  amla_fail(sandbox, id, failure, (AmlaBytes){detail, size});
}

AMLA_EXPORT(convert)
void web_convert(AmlaSandbox *sandbox, uint32_t id, const char *params, size_t size) {
  amla_convert(sandbox, id, (AmlaBytes){params, size});
}

AMLA_EXPORT(withdraw) void web_withdraw(AmlaSandbox *sandbox, uint32_t id) {
  amla_withdraw(sandbox, id);
}

AMLA_EXPORT(decide)
void web_decide(AmlaSandbox *sandbox, uint32_t id, bool allow, const char *by, size_t by_size,
                const char *reason, size_t reason_size, bool answers_rules) {
  AmlaError error;
  AmlaVerdict verdict = {allow, {by, by_size}, {reason, reason_size}, answers_rules};
  if (!amla_decide_as(sandbox, id, &verdict, &error)) give_error(&error);
}

AMLA_EXPORT(trust) void web_trust(AmlaSandbox *sandbox, const char *text, size_t size) {
  AmlaError error;
  if (!amla_trust(sandbox, (AmlaBytes){text, size}, &error)) give_error(&error);
}

AMLA_EXPORT(addLabel) void web_add_label(AmlaSandbox *sandbox, const char *label, size_t size) {
  AmlaError error;
  if (!amla_add_label(sandbox, (AmlaBytes){label, size}, &error)) give_error(&error);
}

AMLA_EXPORT(assumeLabels) void web_assume_labels(AmlaSandbox *sandbox) {
  amla_assume_labels(sandbox);
}

AMLA_EXPORT(labels) void web_labels(AmlaSandbox *sandbox) {
  give_and_free(amla_label_names(sandbox));
}

AMLA_EXPORT(cancel) void web_cancel(AmlaSandbox *sandbox) { amla_cancel(sandbox); }

AMLA_EXPORT(result) void web_result(AmlaSandbox *sandbox) {
  AmlaResult result = amla_result(sandbox);
  give_bytes(result.out);
  give_bytes(result.err);
  give_number(result.exit_code);
  give_string(amla_limit_name(result.limit));
  give_number(result.denied);
  give_number(result.rolled_back);
  for (AmlaAttachment file; amla_next_attachment(&result.attached, &file);) {
    give_bytes(file.name);
    give_string(file.media_type);
    give_bytes(file.data);
    give_string(file.obstacle);
  }
}

AMLA_EXPORT(file)
void web_file(AmlaSandbox *sandbox, AmlaMessage message, const char *path, size_t path_size,
              const char *data, size_t size) {
  AmlaError error;
  AmlaBytes reply;
  if (amla_file(sandbox, message, (AmlaBytes){path, path_size}, (AmlaBytes){data, size}, &reply,
                &error)) {
    give_bytes(reply);
    return;
  }
  give_error(&error);
}

AMLA_EXPORT(canCall)
void web_can_call(AmlaSandbox *sandbox, const char *method, size_t method_size, const char *params,
                  size_t size) {
  AmlaError error;
  bool allowed =
      amla_can_call(sandbox, (AmlaBytes){method, method_size}, (AmlaBytes){params, size}, &error);
  give_number(allowed);
  give_string(allowed ? "" : error.message);
  give_number(!allowed && error.kind == AMLA_ERROR_STATE);
}

AMLA_EXPORT(describe) void web_describe(AmlaSandbox *sandbox) {
  give_and_free(amla_describe(sandbox, AMLA_DESCRIBE_FULL, BYTES("")));
}

AMLA_EXPORT(systemPrompt) void web_system_prompt(AmlaSandbox *sandbox) {
  give_and_free(amla_system_prompt(sandbox));
}

AMLA_EXPORT(toolDescription) void web_tool_description(AmlaSandbox *sandbox) {
  give_and_free(amla_tool_description(sandbox));
}

// `calls` is "method\0params\0"... of the `count` that wait for approval.
AMLA_EXPORT(render)
void web_render(AmlaSandbox *sandbox, const char *out, size_t out_size, const char *err,
                size_t err_size, int exit_code, const char *attached, size_t attached_size,
                const char *calls, size_t calls_size, size_t count, size_t budget) {
  AmlaResult result = {
      {out, out_size}, {err, err_size}, exit_code, .attached = {attached, attached_size}};
  AmlaEvent *pending = NEW_ARRAY(AmlaEvent, count + 1);
  AmlaBytes rest = {calls, calls_size}, method;
  for (size_t i = 0; i < count && bytes_split(&rest, '\0', &method); i++) {
    pending[i].method = method.data;
    bytes_split(&rest, '\0', &pending[i].params);
  }
  AmlaBytes text = amla_render(&result, pending, count);
  give_and_free(amla_shorten(sandbox, text, budget));
  amla_free(text);
  free(pending);
}

AMLA_EXPORT(recording) void web_recording(AmlaSandbox *sandbox) {
  AmlaError error;
  AmlaBytes recording;
  if (!amla_recording(sandbox, &recording, &error)) {
    give_error(&error);
    return;
  }
  give_and_free(recording);
}

AMLA_EXPORT(replayOpen)
void web_replay_open(AmlaSandbox *sandbox, const char *recording, size_t size) {
  AmlaError error;
  size_t count;
  if (amla_replay_open(sandbox, (AmlaBytes){recording, size}, &count, &error))
    give_number(count);
  else
    give_error(&error);
}

AMLA_EXPORT(replayEvent) void web_replay_event(AmlaSandbox *sandbox, size_t index) {
  AmlaMoment moment = amla_replay_event(sandbox, index);
  give_number(moment.kind);
  give_number(moment.run);
  give_number(moment.id);
  give_number(moment.code);
  give_number((double)moment.time);
  give_bytes(moment.name);
  give_bytes(moment.data);
}

AMLA_EXPORT(replaySeek) void web_replay_seek(AmlaSandbox *sandbox, size_t count) {
  AmlaError error;
  if (!amla_replay_seek(sandbox, count, &error)) give_error(&error);
}
