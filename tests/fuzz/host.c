// What the host reads: a guest's messages, policies, tokens, saved sandboxes and recordings.
// Whatever the input, each call that is handed out must be one that the policy allows.
#include "base/json.h"
#include "engine.h"
#include "fuzz.h"
#include "mounts.h"
#include "sandbox/sandbox.h"
#include "state/budgets.h"
#include "state/container.h"
#include "texts.h"

enum { EVENTS_MOST = 200, BUDGET = 3, ENVELOPE_HEAD = 20, ENVELOPE_TAIL = 8 };

static const char tools_json[] =
    "[{\"name\":\"pay\",\"parameters\":{\"type\":\"object\",\"required\":[\"amount\"],"
    "\"properties\":{\"amount\":{\"type\":\"number\"},\"dry\":{\"type\":\"boolean\","
    "\"default\":false},\"tags\":{\"type\":\"array\",\"items\":{\"anyOf\":[{\"$ref\":\"#\"},"
    "{\"type\":\"string\",\"maxLength\":3},{\"enum\":[1,null]}]}}}}},"
    "{\"name\":\"notes.add\",\"description\":\"Add a note\",\"converts\":true},"
    "{\"name\":\"secret\"}]";
static const char policy_json[] =
    "{\"version\":2,\"rules\":[{\"label\":\"notes/*\",\"as\":\"noted\"},{\"budget\":\"**\","
    "\"calls\":50,\"per\":1000},{\"ask\":\"pay\",\"after\":\"noted\",\"unless\":{\"param\":"
    "\"amount\",\"op\":\"came_from\",\"value\":[\"**\",\"\"]}}],\"capabilities\":"
    "[{\"method\":\"pay\",\"max_calls\":3,\"constraints\":[{\"param\":\"amount\",\"op\":\"lte\","
    "\"value\":100}]},{\"method\":\"notes/*\"}]}";
static const uint8_t root_secret[AMLA_KEY_SIZE] = {1};

static AmlaError error;
static AmlaTools *tools;
static Text honest_deeds;
static int payments;

static AmlaSandbox *new_sandbox(AmlaTools *known, AmlaGrant *grant, bool record) {
  AmlaOptions options = {.limits = amla_default_limits(),
                         .tools = known,
                         .has_handler = true,
                         .grant = grant,
                         .audit = amla_audit_new(BYTES("[\"tags/amount\"]"), NULL, NULL, &error),
                         .needs_approval = true,
                         .record = record};
  options.limits.output = 1000;
  options.limits.arguments = 2000;
  options.limits.recording = 100000;
  AmlaSandbox *sandbox = amla_sandbox_new(&options, &error);
  REQUIRE(sandbox);
  amla_audit_release(options.audit);
  amla_grant_release(grant);
  return sandbox;
}

static AmlaSandbox *guarded_sandbox(bool record) {
  payments = 0;
  return new_sandbox(tools, amla_grant_new(NULL, bytes_from(policy_json), NULL, NULL, &error),
                     record);
}

static void check_call(const AmlaEvent *event) {
  yyjson_doc *params =
      yyjson_read(event->params.data, event->params.size, YYJSON_READ_BIGNUM_AS_RAW);
  REQUIRE(params && yyjson_is_obj(params->root));
  if (strcmp(event->method, "pay") == 0) {
    yyjson_val *amount = yyjson_obj_get(params->root, "amount");
    REQUIRE(yyjson_is_raw(amount) ? yyjson_get_raw(amount)[0] == '-'
                                  : yyjson_is_num(amount) && yyjson_get_num(amount) <= 100);
    payments++;
  } else {
    REQUIRE(strncmp(event->method, "notes", 5) == 0);
  }
  yyjson_doc_free(params);
}

// Takes the run through at most that many events.
static void drive(AmlaSandbox *sandbox, int events) {
  for (; events > 0 && amla_is_running(sandbox); events--) {
    AmlaEvent event = amla_next(sandbox);
    if (event.kind == AMLA_CALL) {
      check_call(&event);
      amla_answer(sandbox, event.id, event.id % 2 ? AMLA_OUTCOME_JSON : AMLA_OUTCOME_FAILED,
                  BYTES("1"));
    } else if (event.kind == AMLA_CONVERT) {
      amla_convert(sandbox, event.id, BYTES("{\"text\":\"converted\"}"));
    } else if (event.kind == AMLA_APPROVE || event.kind == AMLA_ASK) {
      if (event.id != 2) amla_decide(sandbox, event.id, event.id % 5 != 0);
    } else if (event.kind == AMLA_PAUSED) {
      AmlaBytes given;
      for (size_t cursor = 0; amla_waiting(sandbox, &cursor, &event, &given);)
        amla_decide(sandbox, event.id, true);
    } else if (event.kind == AMLA_WAIT) {
      amla_cancel(sandbox);
    }
  }
}

static void start(AmlaSandbox *sandbox) {
  amla_start(sandbox, AMLA_LANGUAGE_SHELL, BYTES("script"), BYTES("input"), &error);
}

static void use_files(AmlaSandbox *sandbox) {
  AmlaBytes reply;
  if (amla_file(sandbox, AMLA_MSG_FS_READ, BYTES("f"), BYTES(""), &reply, &error))
    bytes_hash(reply, 0);
}

static void load(AmlaBytes saved) {
  AmlaGrant *grant = amla_grant_new(NULL, bytes_from(policy_json), NULL, NULL, &error);
  amla_grant_adopt(grant, saved, &error);
  AmlaSandbox *sandbox = new_sandbox(tools, grant, true);
  AmlaLoaded loaded;
  if (amla_load(sandbox, saved, &loaded, &error)) {
    amla_free(loaded.lost);
    amla_sandbox_free(amla_fork(sandbox, NULL, &error));
    drive(sandbox, EVENTS_MOST);
    start(sandbox);
    drive(sandbox, EVENTS_MOST);
  }
  amla_sandbox_free(sandbox);
}

static void play(AmlaBytes recording) {
  AmlaSandbox *sandbox = guarded_sandbox(false);
  size_t count;
  if (amla_replay_open(sandbox, recording, &count, &error)) {
    for (size_t i = 0; i < count; i++) {
      AmlaMoment moment = amla_replay_event(sandbox, i);
      bytes_hash(moment.name, bytes_hash(moment.data, 0));
    }
    amla_replay_seek(sandbox, count, &error);
    use_files(sandbox);
    amla_replay_seek(sandbox, count / 2, &error);
    use_files(sandbox);
    REQUIRE(amla_next(sandbox).kind == AMLA_DONE);
  }
  amla_sandbox_free(sandbox);
}

static void fuzz_messages(AmlaBytes input) {
  engine_follow(input);
  AmlaSandbox *sandbox = guarded_sandbox(input.size % 2);
  AmlaBytes saved = {0}, recording = {0};
  start(sandbox);
  drive(sandbox, (int)(input.size % 7));
  amla_save(sandbox, BYTES("note"), &saved, &error);
  AmlaSandbox *fork = amla_fork(sandbox, NULL, &error);
  drive(sandbox, EVENTS_MOST);
  use_files(sandbox);
  start(sandbox);
  drive(sandbox, EVENTS_MOST);
  amla_recording(sandbox, &recording, &error);
  amla_sandbox_free(sandbox);
  // A fork must need nothing of its original.
  if (fork) drive(fork, EVENTS_MOST);
  amla_sandbox_free(fork);
  REQUIRE(payments <= BUDGET);
  if (saved.data) load(saved);
  if (recording.data) play(recording);
  amla_free(saved);
  amla_free(recording);
}

// Takes over the grant.
static void ask_gate(AmlaTools *known, AmlaGrant *grant, AmlaBytes method, AmlaBytes params) {
  AmlaSandbox *sandbox = new_sandbox(known, grant, false);
  amla_can_call(sandbox, method, params, &error);
  for (AmlaDescription kind = AMLA_DESCRIBE_LIST; kind <= AMLA_DESCRIBE_SEARCH; kind++)
    amla_free(amla_describe(sandbox, kind, kind == AMLA_DESCRIBE_SEARCH ? method : BYTES("")));
  amla_sandbox_free(sandbox);
}

// The lines are a policy, a method, its arguments or an audit entry, and the tools.
static void fuzz_policies(AmlaBytes input) {
  AmlaBytes lines[3] = {BYTES(""), BYTES(""), BYTES("")};
  for (size_t i = 0; i < COUNT_OF(lines); i++) bytes_split(&input, '\n', &lines[i]);
  AmlaTools *known = amla_tools_new(input, &error);
  ask_gate(known, amla_grant_new(NULL, lines[0], NULL, known, &error), lines[1], lines[2]);
  amla_free(amla_policy_check(lines[0], known, &error));
  amla_free(amla_policy_test(lines[0], known, lines[2], &error));
  amla_free(amla_shorthand(known, lines[0], &error));
  amla_tools_release(known);
}

// What a sandbox has spent and knows must come back whole from its own bytes.
static void copy_gate(Gate *gate) {
  Text budgets = {0}, history = {0};
  History copy = {0};
  history_write(&history, &gate->history);
  REQUIRE(history_read(&copy, text_view(&history)));
  REQUIRE(copy.origins.count == gate->history.origins.count);
  REQUIRE(budgets_save(&budgets, gate, &error) && budgets_load(text_view(&budgets), gate, &error));
  history_free(&copy);
  text_free(&history);
  text_free(&budgets);
}

// The lines are a delegate's policy, a payment's arguments, its result, and a trusted text. No rule
// of the delegate's may loosen its parent's budget.
static void fuzz_rules(AmlaBytes input) {
  AmlaBytes lines[3] = {BYTES(""), BYTES(""), BYTES("")};
  for (size_t i = 0; i < COUNT_OF(lines); i++) bytes_split(&input, '\n', &lines[i]);
  AmlaBytes limit = BYTES("{\"version\":2,\"capabilities\":[{\"method\":\"**\"}],\"rules\":"
                          "[{\"budget\":\"**\",\"total\":{\"n\":100}}]}");
  AmlaGrant *parent = amla_grant_new(NULL, limit, NULL, NULL, &error);
  AmlaGrant *grant = amla_grant_new(parent, lines[0], NULL, NULL, &error);
  amla_grant_release(parent);
  if (!grant) return;
  AmlaSandbox *sandbox = new_sandbox(NULL, grant, false);
  Gate *gate = &sandbox->gate;
  amla_trust(sandbox, input, &error);
  double spent = 0;
  for (int round = 0; round < 4; round++) {
    Call call = {0};
    Refusal refusal = {0};
    bool is_read = gate_read(gate, &call, BYTES("pay"), lines[1], BYTES(""), &refusal);
    call.is_answered = round > 1;
    if (is_read && gate_check(gate, &call, GATE_CHARGE, &refusal) && !call.reasons.size) {
      double amount = yyjson_mut_get_num(json_get(call.arguments, "n"));
      REQUIRE(json_is_number(json_get(call.arguments, "n")) && amount >= 0);
      if (round == 1) gate_refund(gate, &call);
      REQUIRE((spent += round == 1 ? 0 : amount) < 100.000001);
    }
    gate_apply_labels(gate, &call);
    gate_note_result(gate, &call, AMLA_OUTCOME_JSON, lines[2]);
    copy_gate(gate);
    call_free(&call);
    refusal_free(&refusal);
  }
  amla_free(amla_system_prompt(sandbox));
  amla_sandbox_free(sandbox);
}

static bool verify_log(AmlaBytes log, AmlaLogReader *reader) {
  while (log.size) {
    const char *newline = memchr(log.data, '\n', log.size);
    AmlaBytes line = {log.data, newline ? (size_t)(newline + 1 - log.data) : log.size};
    if (!amla_log_verify(reader, line, &error)) return false;
    log = bytes_drop(log, line.size);
  }
  return true;
}

// A log that verifies can be appended to, and then verifies with one line more.
static void fuzz_logs(AmlaBytes input) {
  AmlaLogReader before = {0}, after = {0};
  size_t torn;
  amla_free(amla_log_append(input, false, BYTES(""), &torn, &error));
  AmlaBytes line = amla_log_append(input, true, BYTES("{\"a\":1}"), &torn, &error);
  if (verify_log(input, &before)) {
    REQUIRE(line.data && before.is_torn == (torn > 0));
    REQUIRE(verify_log((AmlaBytes){input.data, input.size - torn}, &after));
    REQUIRE(verify_log(line, &after) && after.lines == before.lines + 1);
  }
  amla_free(line);
}

// Anyone who holds a token can sign any policy into it, so that is tried too.
static void fuzz_tokens(AmlaBytes input) {
  uint8_t root[AMLA_KEY_SIZE];
  amla_public_key(root_secret, root);
  AmlaBytes trusted = {(char *)root, sizeof root};
  amla_free(amla_token_describe(input, &error));
  amla_free(amla_token_attenuate(input, BYTES("[]"), 0, &error));
  REQUIRE(!amla_token_verify(input, trusted, &error));
  AmlaBytes parent = amla_token_issue(root_secret, bytes_from(policy_json), 0, &error);
  AmlaBytes child = amla_token_attenuate(parent, input, 0, &error);
  AmlaGrant *grant = child.data ? amla_token_verify(child, trusted, &error) : NULL;
  if (grant) {
    AmlaSandbox *sandbox = new_sandbox(tools, grant, false);
    REQUIRE(!amla_can_call(sandbox, BYTES("secret"), BYTES("{}"), &error));
    amla_sandbox_free(sandbox);
  }
  amla_free(parent);
  amla_free(child);
}

// The input is tried as it is, and as the sections of a container whose checksum is right.
static void fuzz_container(AmlaBytes input, ContainerKind kind, void (*use)(AmlaBytes)) {
  engine_follow(text_view(&honest_deeds));
  use(input);
  Text whole = {0};
  container_begin(&whole, kind);
  text_bytes(&whole, input);
  container_end(&whole);
  // Cut to size, so that a read past its end is seen.
  whole.data = must(realloc(whole.data, whole.size));
  use(text_view(&whole));
  text_free(&whole);
}

static void fuzz_saves(AmlaBytes input) { fuzz_container(input, CONTAINER_SAVE, load); }

static void fuzz_recordings(AmlaBytes input) { fuzz_container(input, CONTAINER_RECORDING, play); }

static void add_request(Text *out, uint32_t id, const char *name, AmlaBytes json, AmlaBytes words) {
  text_u32(out, id);
  text_u32(out, json.size + words.size ? AMLA_REQUEST_CALL : AMLA_REQUEST_SEARCH);
  text_field(out, bytes_from(name));
  text_field(out, json);
  text_field(out, words);
}

static void write_honest_deeds(Text *out) {
  // The imports for processes would crash the run with these arguments.
  for (Import import = 0; import < IMPORT_PROCESS_NEW; import++) {
    if (import == IMPORT_ABORT) continue;
    text_char(out, DEED_IMPORT);
    text_add(out, (uint32_t[]){import, 1, AMLA_STACK_SIZE + 4096, 8, 8}, 20);
    if (import == IMPORT_RANDOM || import == IMPORT_MOUNT)
      memcpy(out->data + out->size - 12, &(uint32_t){8}, 4);
  }
  Text fields = {0};
  text_u64(&fields, 0);
  add_request(&fields, 1, "pay", BYTES("{\"amount\":5,\"tags\":[{\"amount\":1}]}"), BYTES(""));
  add_request(&fields, 2, "pay", BYTES(""), BYTES("--amount\0007\0--dry\0--tags=a\0"));
  add_request(&fields, 3, "mcp:notes.add", BYTES("{}"), BYTES(""));
  add_request(&fields, 4, "pay", BYTES("{\"amount\":500}"), BYTES(""));
  add_request(&fields, 5, "note", BYTES(""), BYTES(""));
  for (int step = 0; step < 2; step++) {
    text_char(out, DEED_REPLY);
    text_u32(out, AMLA_STEP_WAITING);
    text_field(out, text_view(&fields));
  }
  text_free(&fields);
}

static void add_question(Text *out, AmlaMountQuestion kind, AmlaBytes path) {
  enum { QUESTION = AMLA_STACK_SIZE + 4096, ANSWER = QUESTION + 100, ROOM = 1000 };
  uint32_t size = (uint32_t)(sizeof(uint32_t) + sizeof(uint64_t) + path.size);
  text_char(out, DEED_WRITE);
  text_add(out, (uint32_t[]){QUESTION, size, kind, 0, 0}, 20);
  text_bytes(out, path);
  text_char(out, DEED_IMPORT);
  text_add(out, (uint32_t[]){IMPORT_MOUNT, QUESTION, size, ANSWER, ROOM}, 20);
}

static void print_sample(AmlaBytes sample) {
  REQUIRE(fwrite(&(uint32_t){(uint32_t)sample.size}, sizeof(uint32_t), 1, stdout));
  REQUIRE(fwrite(sample.data, sample.size, 1, stdout));
}

// Takes over the container.
static void print_sections(AmlaBytes container) {
  print_sample(
      (AmlaBytes){container.data + ENVELOPE_HEAD, container.size - ENVELOPE_HEAD - ENVELOPE_TAIL});
  amla_free(container);
}

// Sound inputs, each after its size, for seeds.py.
static void print_samples(void (*target)(AmlaBytes)) {
  if (target == fuzz_messages) {
    add_question(&honest_deeds, AMLA_MOUNT_LIST, BYTES(AMLA_TOOLS_FOLDER));
    add_question(&honest_deeds, AMLA_MOUNT_READ, BYTES(AMLA_TOOLS_FOLDER "/pay.d.ts"));
    print_sample(text_view(&honest_deeds));
    return;
  }
  engine_follow(text_view(&honest_deeds));
  AmlaSandbox *sandbox = guarded_sandbox(true);
  AmlaBytes sample;
  for (start(sandbox); target == fuzz_saves && amla_is_running(sandbox);) {
    drive(sandbox, 3);
    REQUIRE(amla_save(sandbox, BYTES("note"), &sample, &error));
    print_sections(sample);
  }
  drive(sandbox, EVENTS_MOST);
  REQUIRE(payments > 0 && amla_recording(sandbox, &sample, &error));
  (target == fuzz_recordings ? print_sections : amla_free)(sample);
  amla_sandbox_free(sandbox);
}

static void (*chosen)(AmlaBytes);

void fuzz_begin(const char *target) {
  static const struct {
    const char *name;
    void (*run)(AmlaBytes);
  } targets[] = {{"messages", fuzz_messages},
                 {"policies", fuzz_policies},
                 {"rules", fuzz_rules},
                 {"logs", fuzz_logs},
                 {"tokens", fuzz_tokens},
                 {"saves", fuzz_saves},
                 {"recordings", fuzz_recordings},
                 {"mounts", fuzz_mounts},
                 {"texts", fuzz_texts}};
  for (size_t i = 0; i < COUNT_OF(targets); i++)
    if (strcmp(targets[i].name, target) == 0) chosen = targets[i].run;
  tools = amla_tools_new(bytes_from(tools_json), &error);
  REQUIRE(chosen && tools);
  write_honest_deeds(&honest_deeds);
  if (!getenv("FUZZ_SAMPLES")) return;
  print_samples(chosen);
  exit(0);
}

void fuzz_one(const char *data, size_t size) { chosen((AmlaBytes){size ? data : "", size}); }
