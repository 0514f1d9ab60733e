// Making a sandbox, and what can be asked of it outside a run's flow.
#include "sandbox/sandbox.h"

#include "abi/packages.h"

#include "agent/declarations.h"
#include "agent/describe.h"
#include "gate/audit/audit.h"
#include "state/recording.h"

enum { MEMORY_LEAST = 16 << 20 };
#define MEMORY_MOST (UINT64_C(1) << 31)

static bool check_limits(const AmlaLimits *limits, AmlaError *error) {
  if (!(limits->timeout > 0) || !(limits->tool_timeout > 0))
    return fail(error, AMLA_ERROR_INVALID, "timeout and tool_timeout must be above 0");
  if (limits->memory < MEMORY_LEAST || limits->memory > MEMORY_MOST)
    return fail(error, AMLA_ERROR_INVALID, "memory must be from 16 MiB to 2 GiB");
  return true;
}

// Without registered tools to go by, JavaScript's namespaces come from the patterns.
static void add_patterns(Text *out, const Gate *gate) {
  if (gate->tools && !gate->has_handler) return;
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    for (size_t i = 0; i < grant->count; i++)
      if (!grant->inherits && !tools_find(gate->tools, grant->capabilities[i].pattern))
        text_printf(out, "P%s\n", grant->capabilities[i].pattern.data);
}

static void add_tools(Text *out, const Gate *gate) {
  if (gate->tools) text_bytes(out, text_view(&gate->tools->for_guest));
  add_patterns(out, gate);
}

static void write_configuration(AmlaSandbox *sandbox, AmlaBytes env) {
  Text *out = &sandbox->configuration;
  const AmlaLimits *limits = &sandbox->options.limits;
  text_u64(out, limits->disk);
  text_u32(out, (uint32_t)MIN(limits->files, UINT32_MAX));
  text_u32(out, engine_js_stack(sandbox->options.engine));
  text_field(out, env);
  add_tools(out, &sandbox->gate);
}

Configuration configuration_read(AmlaBytes message) {
  enum { LIMITS_SIZE = 8 + 4 + 4 };
  Fields fields = fields_of(message);
  Configuration configuration = {fields_rest(fields_take(&fields, LIMITS_SIZE))};
  configuration.env = fields_next(&fields);
  configuration.tools = fields_rest(fields);
  return configuration;
}

void configuration_write(Text *out, Configuration configuration) {
  text_bytes(out, configuration.limits);
  text_field(out, configuration.env);
  text_bytes(out, configuration.tools);
}

static int32_t read_imported(const AmlaSandbox *sandbox, uint64_t offset, char *answer,
                             uint32_t room) {
  if (offset >= sandbox->imported.size) return 0;
  size_t size = MIN(room, sandbox->imported.size - (size_t)offset);
  memcpy(answer, sandbox->imported.data + offset, size);
  return (int32_t)size;
}

typedef struct {
  const AmlaMounts *mounts;
  AmlaBytes question;
  char *answer;
  uint32_t room;
  int32_t result;
} MountCall;

static void call_mounts(void *argument) {
  MountCall *call = argument;
  call->result = call->mounts->ask(call->mounts->context, call->question, call->answer, call->room);
}

static int32_t ask_mounts(void *context, AmlaBytes question, char *answer, uint32_t room) {
  AmlaSandbox *sandbox = context;
  Fields fields = fields_of(question);
  if (fields_u32(&fields) == AMLA_MOUNT_SAVED)
    return read_imported(sandbox, fields_u64(&fields), answer, room);
  const AmlaMounts *mounts = sandbox->options.mounts;
  if (declarations_own(question)) return declarations_ask(&sandbox->gate, question, answer, room);
  MountCall call = {mounts, question, answer, room, -LINUX_EIO};
  if (mounts && mounts->needs_own_stack)
    machine_call_outside(sandbox->machine, call_mounts, &call);
  else if (mounts)
    call_mounts(&call);
  return call.result;
}

Machine *sandbox_spare_machine(const AmlaSandbox *sandbox, uint64_t memory_limit,
                               AmlaError *error) {
  return machine_new(&(MachineOptions){sandbox->options.engine, memory_limit}, error);
}

AmlaSandbox *sandbox_new(const AmlaOptions *options, const Identity *inherited, AmlaError *error) {
  const AmlaLimits *limits = &options->limits;
  AmlaEngine *engine = options->engine ? options->engine : engine_default();
  if (!engine) fail(error, AMLA_ERROR_STATE, "amla_init has not been called");
  if (!engine || !check_limits(limits, error)) return NULL;
  AmlaSandbox *sandbox = NEW(AmlaSandbox);
  sandbox->machine = machine_new(&(MachineOptions){engine,
                                                   limits->memory,
                                                   limits->recording,
                                                   options->record,
                                                   {sandbox, .ask = ask_mounts},
                                                   run_watcher(sandbox)},
                                 error);
  if (!sandbox->machine) {
    free(sandbox);
    return NULL;
  }
  sandbox->options = *options;
  sandbox->options.engine = engine;
  sandbox->options.env = (AmlaBytes){0};
  sandbox->ledger = options->ledger ? *options->ledger : *amla_process_ledger();
  sandbox->gate =
      (Gate){tools_retain(options->tools),      options->has_handler,
             grant_retain(options->grant),      &sandbox->ledger,
             .patience = {&sandbox->cancelled}, .history = {labels_retain(options->labels)}};
  if (options->decisions) sandbox->decisions = *options->decisions;
  if (!identity_read(&sandbox->gate.identity, &options->identity, inherited, error)) {
    amla_sandbox_free(sandbox);
    return NULL;
  }
  sandbox->audit = options->audit ? audit_retain(options->audit)
                                  : amla_audit_new((AmlaBytes){0}, NULL, NULL, error);
  audit_write_origin(&sandbox->label, &sandbox->gate);
  write_configuration(sandbox, options->env);
  return sandbox;
}

AmlaSandbox *amla_sandbox_new(const AmlaOptions *options, AmlaError *error) {
  return sandbox_new(options, NULL, error);
}

void amla_sandbox_free(AmlaSandbox *sandbox) {
  if (!sandbox) return;
  requests_abandon(sandbox);
  player_free(sandbox->player);
  machine_free(sandbox->machine);
  amla_tools_release(sandbox->gate.tools);
  amla_grant_release(sandbox->gate.grant);
  history_free(&sandbox->gate.history);
  identity_free(&sandbox->gate.identity);
  amla_audit_release(sandbox->audit);
  Run *run = &sandbox->run;
  Text *texts[] = {
      &sandbox->label, &sandbox->configuration, &sandbox->scratch, &run->unread,       &run->made,
      &run->out,       &run->attached,          &run->err,         &sandbox->inherited};
  for (size_t i = 0; i < COUNT_OF(texts); i++) text_free(texts[i]);
  free(sandbox);
}

static bool add_entry(AmlaSandbox *sandbox, const char *type, bool needs_sink) {
  bool taken = audit_add(sandbox->audit, &sandbox->gate.patience, type, text_view(&sandbox->label),
                         text_view(&sandbox->scratch), needs_sink);
  text_clear(&sandbox->scratch);
  return taken;
}

void sandbox_audit(AmlaSandbox *sandbox, const char *type) { add_entry(sandbox, type, false); }

bool sandbox_audit_allowed_call(AmlaSandbox *sandbox) {
  return add_entry(sandbox, "tool_call", true);
}

static Fault send_about_path(Machine *machine, AmlaMessage message, AmlaBytes path, AmlaBytes data,
                             Reply *reply) {
  uint32_t path_size = (uint32_t)path.size;
  AmlaBytes parts[] = {{(char *)&path_size, sizeof path_size}, path, data};
  return machine_send(machine, message, parts, COUNT_OF(parts), reply);
}

bool mount_is_users(const AmlaMounts *mounts, AmlaBytes path) {
  return !(mounts->python_packages.size && bytes_are(path, AMLA_PYTHON_PACKAGES)) &&
         !(mounts->node_packages.size && bytes_are(path, AMLA_NODE_PACKAGES));
}

// None is made read-only until all are there, since one may lie in another.
static bool send_mounts(Machine *machine, const AmlaMounts *mounts, AmlaError *error) {
  Reply reply;
  for (AmlaBytes rest = mounts->paths, path; bytes_split(&rest, '\0', &path);)
    if (send_about_path(machine, AMLA_MSG_MOUNT, path, (AmlaBytes){0}, &reply) || reply.code)
      return fail(error, AMLA_ERROR_INVALID, "cannot make the folder %.*s to mount on",
                  BYTES_ARG(path));
  size_t index = 0;
  for (AmlaBytes rest = mounts->paths, path; bytes_split(&rest, '\0', &path); index++) {
    uint32_t read_only = mounts->read_only && mounts->read_only[index];
    send_about_path(machine, AMLA_MSG_MOUNT, path, (AmlaBytes){(char *)&read_only, 4}, &reply);
  }
  return true;
}

bool sandbox_configure(AmlaSandbox *sandbox, AmlaError *error) {
  Machine *machine = sandbox->machine;
  Reply reply;
  AmlaBytes message = text_view(&sandbox->configuration);
  if (machine_send(machine, AMLA_MSG_CONFIGURE, &message, 1, &reply))
    return fail(error, AMLA_ERROR_ENGINE,
                "the environment and the tools' names do not fit in the sandbox");
  return !sandbox->options.mounts || send_mounts(machine, sandbox->options.mounts, error);
}

bool sandbox_prepare(AmlaSandbox *sandbox, AmlaError *error) {
  Machine *machine = sandbox->machine;
  if (sandbox->player) return fail(error, AMLA_ERROR_STATE, "this sandbox replays a recording");
  if (machine_fault(machine) && !machine_roll_back(machine, error)) return false;
  if (!sandbox->is_configured && !sandbox_configure(sandbox, error)) return false;
  if (recording_undo_overflow(sandbox)) return recording_fail_full(sandbox, error);
  sandbox->is_configured = true;
  return machine_mark(machine) ||
         fail(error, AMLA_ERROR_ENGINE, "the system has no memory for the sandbox to go on");
}

bool amla_set_tools(AmlaSandbox *sandbox, AmlaTools *tools, AmlaError *error) {
  if (sandbox->run.active) return fail(error, AMLA_ERROR_STATE, "a run is in progress");
  Text before = {0};
  add_tools(&before, &sandbox->gate);
  sandbox->configuration.size -= before.size;
  text_free(&before);
  tools_retain(tools);
  amla_tools_release(sandbox->gate.tools);
  sandbox->gate.tools = sandbox->options.tools = tools;
  add_tools(&sandbox->configuration, &sandbox->gate);
  sandbox->is_configured = false;
  return true;
}

bool sandbox_settle(AmlaSandbox *sandbox, AmlaError *error) {
  // Such a run ends at its next step, and makes no more calls.
  if (sandbox->run.active && (recording_undo_overflow(sandbox) || machine_fault(sandbox->machine)))
    amla_next(sandbox);
  return sandbox->run.active || sandbox_prepare(sandbox, error);
}

bool sandbox_is_unused(const AmlaSandbox *sandbox, AmlaError *error) {
  return (machine_is_unused(sandbox->machine) && !sandbox->player) ||
         fail(error, AMLA_ERROR_STATE, "this needs a sandbox that has not been used");
}

bool amla_file(AmlaSandbox *sandbox, AmlaMessage message, AmlaBytes path, AmlaBytes data,
               AmlaBytes *reply, AmlaError *error) {
  if ((message < AMLA_MSG_FS_WRITE || message > AMLA_MSG_FS_CHANGES) &&
      message != AMLA_MSG_FS_FOLDER)
    return fail(error, AMLA_ERROR_INVALID, "not a message about files");
  Machine *machine = sandbox->machine;
  if (sandbox->player && !message_changes_files(message))
    machine = player_view(sandbox, error);
  else if (!sandbox->run.active && !sandbox_prepare(sandbox, error))
    return false;
  if (!machine) return false;
  Reply answer = {0};
  Fault fault = send_about_path(machine, message, path, data, &answer);
  if (recording_undo_overflow(sandbox) && message_changes_files(message))
    return recording_fail_full(sandbox, error);
  *reply = (AmlaBytes){answer.fields.data, answer.fields.size};
  if (!fault && !answer.code) return true;
  fail(error, AMLA_ERROR_FILE, "%.*s", BYTES_ARG(bytes_clip(path, 500)));
  error->number = fault == FAULT_MEMORY ? LINUX_ENOMEM : fault ? LINUX_EIO : (int)answer.code;
  return false;
}

static bool fail_for_reasons(const Call *call, AmlaError *error) {
  Document *document = document_new();
  Json *first = yyjson_mut_arr_get_first(json_parse(document, text_view(&call->reasons), error));
  fail(error, AMLA_ERROR_STATE, "%s would wait: by rule, %s", call_method(call),
       json_string(first).data);
  yyjson_mut_doc_free(document);
  return false;
}

bool amla_can_call(AmlaSandbox *sandbox, AmlaBytes method, AmlaBytes params, AmlaError *error) {
  Call call = {0};
  Refusal refusal = {0};
  bool allowed = gate_read(&sandbox->gate, &call, method, params, (AmlaBytes){0}, &refusal) &&
                 gate_check(&sandbox->gate, &call, GATE_ASK, &refusal);
  if (!allowed) fail(error, AMLA_ERROR_INVALID, "%s", text_string(&refusal.message));
  if (allowed && call.reasons.size) allowed = fail_for_reasons(&call, error);
  call_free(&call);
  refusal_free(&refusal);
  return allowed;
}

AmlaBytes amla_describe(AmlaSandbox *sandbox, AmlaDescription kind, AmlaBytes query) {
  Text text = {0};
  describe_tools(&text, &sandbox->gate, DIALECT_TYPESCRIPT, kind, query);
  return (AmlaBytes){text_string(&text), text.size};
}
