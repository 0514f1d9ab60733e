// A request's way from the guest, through the gate and approval, to its tool and back.
#include "agent/describe.h"
#include "gate/audit/audit.h"
#include "gate/schema/schema.h"
#include "sandbox/decisions.h"
#include "sandbox/request_table.h"
#include "state/recording.h"

enum { CALLS_LISTED = 20, LISTED_SIZE = 120, MESSAGE_AUDITED = 2000 };
// Larger arguments are audited whole only if they reach a tool, and their checks count as the
// script's time.
enum { SMALL_ARGUMENTS = 16 << 10 };

#define NOT_AUDITED "it could not be written to the audit log"

static void resume(AmlaSandbox *sandbox, uint32_t guest_id, AmlaOutcome outcome, AmlaBytes value) {
  uint32_t head[] = {guest_id, outcome};
  AmlaBytes parts[] = {{(char *)head, sizeof head}, value};
  machine_send(sandbox->machine, AMLA_MSG_RESUME, parts, COUNT_OF(parts), &(Reply){0});
  sandbox->run.can_step = true;
  run_spend(sandbox, (int64_t)machine_ticks(sandbox->machine) * ENGINE_TICK_MICROSECONDS);
}

static Text *begin_entry(AmlaSandbox *sandbox, const Request *request) {
  Text *data = &sandbox->scratch;
  text_bytes(data, BYTES("\"call\":"));
  text_decimal(data, request->id);
  text_bytes(data, BYTES(",\"method\":"));
  text_quoted(data, bytes_from(call_method(&request->call)));
  text_bytes(data, BYTES(",\"key\":\""));
  text_hex(data, request->key, sizeof request->key);
  text_char(data, '"');
  return data;
}

static void add_params(AmlaSandbox *sandbox, const Request *request, size_t size_most) {
  if (!labels_are_empty(sandbox->gate.history.labels)) {
    text_char(&sandbox->scratch, ',');
    sandbox_write_labels(sandbox);
  }
  audit_write_arguments(sandbox->audit, &sandbox->scratch, request->call.arguments,
                        text_view(&request->params), size_most);
}

static void refuse(AmlaSandbox *sandbox, Request *request, Refusal *refusal) {
  Text *data = begin_entry(sandbox, request);
  text_put(data, ",\"allowed\":false,\"rule\":");
  text_quoted(data, text_view(&refusal->rule));
  add_params(sandbox, request, SMALL_ARGUMENTS);
  sandbox_audit(sandbox, "tool_call");
  sandbox->run.had_denial |= refusal->outcome == AMLA_OUTCOME_DENIED;
  resume(sandbox, request->guest_id, refusal->outcome, text_view(&refusal->message));
  request_remove(&sandbox->run, request);
  refusal_free(refusal);
}

// For a call that could not be read, whose size is not known.
static void refuse_at_a_cost(AmlaSandbox *sandbox, Request *request, Refusal *refusal) {
  int64_t began = os_steady_clock();
  refuse(sandbox, request, refusal);
  run_spend(sandbox, os_steady_clock() - began);
}

static void write_params(Request *request) {
  request->params.size = 0;
  json_write(&request->params, request->call.arguments);
}

static AmlaEvent describe(const AmlaSandbox *sandbox, const Request *request, AmlaEventKind kind) {
  const Tool *tool = request->call.tool;
  return (AmlaEvent){.kind = kind,
                     .id = request->id,
                     .tool = tool ? (int)(tool - sandbox->gate.tools->items) : -1,
                     .method = call_method(&request->call),
                     .params = text_view(&request->params),
                     .key = request->key,
                     .reasons = {request->call.reasons.size ? request->call.reasons.data : NULL,
                                 request->call.reasons.size}};
}

static AmlaEvent hand_out(AmlaSandbox *sandbox, Request *request, AmlaEventKind kind,
                          RequestState state) {
  request_set_state(&sandbox->run, request, state);
  return describe(sandbox, request, kind);
}

bool amla_waiting(AmlaSandbox *sandbox, size_t *cursor, AmlaEvent *event, AmlaBytes *given) {
  while (*cursor < sandbox->run.request_count) {
    const Request *request = sandbox->run.requests[(*cursor)++];
    if (!request || (!request->is_paid && request->state != REQUEST_UNDECIDED)) continue;
    *event = describe(sandbox, request, request->is_paid ? AMLA_CALL : request->question);
    *given = text_view(&request->given);
    return true;
  }
  return false;
}

static void note_made(Run *run, const Request *request) {
  if (++run->made_count == CALLS_LISTED + 1) text_put(&run->made, "\n  ...");
  if (run->made_count > CALLS_LISTED) return;
  text_put(&run->made, "\n  ");
  text_put(&run->made, call_method(&request->call));
  text_char(&run->made, ' ');
  text_bytes(&run->made, bytes_clip(text_view(&request->params), LISTED_SIZE));
  if (request->params.size > LISTED_SIZE) text_put(&run->made, "...");
}

static bool refuse_as_decided(Refusal *refusal, const Request *request, Decision earlier) {
  static const char *const rules[] = {
      [DECISION_NONE] = "it was not approved",
      [DECISION_APPROVED] = "this approved call was already made, by another copy of the sandbox",
      [DECISION_REFUSED] = "it was not approved: another copy of the sandbox has refused it"};
  return refusal_set(refusal, AMLA_OUTCOME_DENIED, call_method(&request->call), rules[earlier]);
}

// A call that had no copy when it was approved may have got one since, which waits to be decided.
static bool approval_stands(AmlaSandbox *sandbox, Request *request, Refusal *refusal) {
  Decision earlier;
  AmlaError error;
  if (!decision_take(sandbox, request, DECISION_APPROVED, &earlier, &error))
    return refusal_set(refusal, AMLA_OUTCOME_DENIED, call_method(&request->call), error.message);
  return !earlier || refuse_as_decided(refusal, request, earlier);
}

static bool check(AmlaSandbox *sandbox, Request *request, GateMode mode, Refusal *refusal) {
  if (request->unfit.message.size) {
    *refusal = request->unfit;
    request->unfit = (Refusal){0};
    return false;
  }
  if (request->state == REQUEST_APPROVED && !approval_stands(sandbox, request, refusal))
    return false;
  return gate_check(&sandbox->gate, &request->call, request->is_paid ? GATE_CHARGED : mode,
                    refusal);
}

static void audit_outcome(AmlaSandbox *sandbox, const Request *request, const char *outcome,
                          AmlaBytes value) {
  Text *data = begin_entry(sandbox, request);
  text_bytes(data, BYTES(",\"outcome\":\""));
  text_put(data, outcome);
  text_bytes(data, BYTES("\",\"size\":"));
  text_decimal(data, value.size);
  if (strcmp(outcome, "error") == 0 && !audit_redacts(sandbox->audit)) {
    text_put(data, ",\"error\":");
    text_quoted(data, bytes_clip(value, MESSAGE_AUDITED));
  }
  sandbox_audit(sandbox, "tool_result");
}

static AmlaEvent ask(AmlaSandbox *sandbox, Request *request, AmlaEventKind question) {
  request->question = question;
  request->is_copied = request->is_recorded = false;
  request->forks_before = os_fork_count();
  Text *data = begin_entry(sandbox, request);
  if (request->call.asking_rules.size) text_put(data, ",\"rules\":");
  text_bytes(data, text_view(&request->call.asking_rules));
  if (request->is_paid) text_put(data, ",\"repeated\":true");
  add_params(sandbox, request, SMALL_ARGUMENTS);
  sandbox_audit(sandbox, "approval_request");
  return hand_out(sandbox, request, question, REQUEST_UNDECIDED);
}

// Gives the reason if the call cannot be written down, and so may not be made.
static const char *audit_allowed_call(AmlaSandbox *sandbox, const Request *request) {
  Run *run = &sandbox->run;
  if (sandbox->cancelled) return "the run was cancelled";
  if (request->params.size > SMALL_ARGUMENTS && audit_has_sink(sandbox->audit)) {
    if (run->audited + request->params.size > sandbox->options.limits.recording)
      return "this run's arguments would fill more of the audit log than the recording limit";
    run->audited += request->params.size;
  }
  Text *data = begin_entry(sandbox, request);
  text_bytes(data, BYTES(",\"allowed\":true"));
  if (request->is_paid) text_put(data, ",\"repeated\":true");
  add_params(sandbox, request, SIZE_MAX);
  return sandbox_audit_allowed_call(sandbox) ? NULL : NOT_AUDITED;
}

// This comes before the tool runs, since a tool can also write to the sandbox's files.
static void apply_labels(AmlaSandbox *sandbox, const Request *request) {
  if (!gate_apply_labels(&sandbox->gate, &request->call)) return;
  text_char(begin_entry(sandbox, request), ',');
  sandbox_write_labels(sandbox);
  sandbox_audit(sandbox, "label");
}

static AmlaEvent make_call(AmlaSandbox *sandbox, Request *request) {
  const char *obstacle = audit_allowed_call(sandbox, request);
  bool is_cancelled = sandbox->cancelled;
  if (obstacle || is_cancelled) gate_refund(&sandbox->gate, &request->call);
  if (obstacle) {
    Refusal refusal = {0};
    refusal_set(&refusal, AMLA_OUTCOME_DENIED, call_method(&request->call), obstacle);
    refuse(sandbox, request, &refusal);
  } else if (is_cancelled) {
    // That came while the entry was being written. The run ends before the guest has another step.
    audit_outcome(sandbox, request, "cancelled", (AmlaBytes){0});
    request_remove(&sandbox->run, request);
  } else {
    if (!request->is_paid) note_made(&sandbox->run, request);
    request->is_paid = true;
    apply_labels(sandbox, request);
    request->handed_out_at = os_steady_clock();
    return hand_out(sandbox, request, AMLA_CALL, REQUEST_RUNNING);
  }
  return (AmlaEvent){AMLA_WAIT};
}

static AmlaEvent pass_gate(AmlaSandbox *sandbox, Request *request) {
  size_t size = request->params.size + sandbox->gate.history.statements.size;
  int64_t began = size > SMALL_ARGUMENTS ? os_steady_clock() : 0;
  bool needs_approval = sandbox->options.needs_approval && !request->question;
  Refusal refusal = {0};
  AmlaEvent event = {AMLA_WAIT};
  if (!check(sandbox, request, needs_approval ? GATE_ASK : GATE_CHARGE, &refusal))
    refuse(sandbox, request, &refusal);
  else if (needs_approval || request->call.reasons.size)
    event = ask(sandbox, request, needs_approval ? AMLA_APPROVE : AMLA_ASK);
  else
    event = make_call(sandbox, request);
  if (began) run_spend(sandbox, os_steady_clock() - began);
  return event;
}

static AmlaEvent convert_or_pass(AmlaSandbox *sandbox, Request *request) {
  const Tool *tool = request->call.tool;
  // What may never be called is not converted either.
  if (tool && tool->converts && grant_mentions(sandbox->gate.grant, tool)) {
    request->handed_out_at = os_steady_clock();
    AmlaEvent event = hand_out(sandbox, request, AMLA_CONVERT, REQUEST_CONVERTING);
    event.wait = (double)sandbox->run.time_left / 1e6;
    return event;
  }
  return pass_gate(sandbox, request);
}

// A script could send one large value again and again, to tools that have not yet answered. False
// if there would be no room for this one even alone.
static bool weigh(AmlaSandbox *sandbox, Request *request, uint64_t weight) {
  Run *run = &sandbox->run;
  uint64_t others = run->weight - request->weight, room = machine_spare_memory(sandbox->machine);
  if (weight > room) return false;
  if (others > sandbox->options.limits.memory || others + weight > room ||
      !weight_is_available(weight))
    run_stop(sandbox, AMLA_LIMIT_MEMORY);
  request->weight = weight;
  run->weight = others + weight;
  return true;
}

static bool refuse_size(AmlaSandbox *sandbox, Request *request, bool is_past_limit,
                        Refusal *refusal) {
  Text rule = {0};
  if (is_past_limit)
    text_printf(&rule, "arguments limit of %llu bytes reached",
                (unsigned long long)sandbox->options.limits.arguments);
  else
    text_put(&rule,
             "its arguments are too many values for the memory limit; send them in several calls");
  refusal_set(refusal, AMLA_OUTCOME_BAD_ARGUMENTS, call_method(&request->call), text_string(&rule));
  text_free(&rule);
  return false;
}

static bool read_call(AmlaSandbox *sandbox, Request *request, AmlaBytes name, AmlaBytes json,
                      AmlaBytes words, Refusal *refusal) {
  uint64_t size = json.size + schema_words_size(words);
  bool is_past_limit = size > sandbox->options.limits.arguments;
  bool fits = !is_past_limit && weigh(sandbox, request, weight_of_arguments(json, words, size));
  if (!fits || sandbox->run.stop) json = words = (AmlaBytes){0};
  bool is_read = gate_read(&sandbox->gate, &request->call, name, json, words, refusal);
  if (is_read && fits && request->call.tool && request->call.tool->converts)
    fits = weigh(sandbox, request, weight_when_converted(request->weight));
  return fits ? is_read : refuse_size(sandbox, request, is_past_limit, refusal);
}

static AmlaEvent begin_call(AmlaSandbox *sandbox, uint32_t guest_id, AmlaBytes name, AmlaBytes json,
                            AmlaBytes words) {
  int64_t began = os_steady_clock();
  Request *request = request_add(sandbox, guest_id);
  Refusal refusal = {0};
  bool is_read = read_call(sandbox, request, name, json, words, &refusal);
  if (sandbox->run.stop) {
    refusal_free(&refusal);
    return (AmlaEvent){AMLA_WAIT};
  }
  if (is_read) write_params(request);
  run_spend(sandbox, os_steady_clock() - began);
  if (is_read && sandbox->run.stop) return (AmlaEvent){AMLA_WAIT};
  if (sandbox->options.record)
    recording_note_call(sandbox, request, is_read ? text_view(&request->params) : json,
                        is_read ? BYTES("") : words);
  if (is_read) return convert_or_pass(sandbox, request);
  refuse_at_a_cost(sandbox, request, &refusal);
  return (AmlaEvent){AMLA_WAIT};
}

static void answer_question(AmlaSandbox *sandbox, uint32_t guest_id, uint32_t kind,
                            AmlaBytes query) {
  int64_t began = os_steady_clock();
  Text text = {0};
  Dialect dialect = kind >= AMLA_REQUEST_DESCRIBE_PYTHON ? DIALECT_PYTHON : DIALECT_TYPESCRIPT;
  AmlaDescription wanted = kind == AMLA_REQUEST_SEARCH || kind == AMLA_REQUEST_SEARCH_PYTHON
                               ? AMLA_DESCRIBE_SEARCH
                           : query.size ? AMLA_DESCRIBE_FULL
                                        : AMLA_DESCRIBE_LIST;
  AmlaOutcome outcome = kind == AMLA_REQUEST_SCHEMA ? AMLA_OUTCOME_JSON : AMLA_OUTCOME_BYTES;
  if (kind == AMLA_REQUEST_SCHEMA)
    describe_schema(&text, &sandbox->gate, bytes_clip(query, 1000));
  else if (!describe_tools(&text, &sandbox->gate, dialect, wanted, bytes_clip(query, 1000)))
    outcome = AMLA_OUTCOME_UNKNOWN_TOOL;
  resume(sandbox, guest_id, outcome, text_view(&text));
  text_free(&text);
  run_spend(sandbox, os_steady_clock() - began + 1);
}

static void answer_raw(AmlaSandbox *sandbox, uint32_t guest_id) {
  int64_t began = os_steady_clock();
  resume(sandbox, guest_id, AMLA_OUTCOME_RAW, BYTES(""));
  run_spend(sandbox, os_steady_clock() - began + 1);
}

static AmlaEvent read_request(AmlaSandbox *sandbox) {
  Run *run = &sandbox->run;
  Fields fields = {run->unread.data + run->unread_at, run->unread.size - run->unread_at, false};
  uint32_t guest_id = fields_u32(&fields);
  uint32_t kind = fields_u32(&fields);
  AmlaBytes name = fields_next(&fields);
  AmlaBytes json = fields_next(&fields);
  AmlaBytes words = fields_next(&fields);
  run->unread_at = run->unread.size - fields.size;
  if (fields.broken || kind > AMLA_REQUEST_SEARCH_PYTHON)
    machine_fail(sandbox->machine, FAULT_CRASH);
  else if (kind != AMLA_REQUEST_CALL)
    answer_question(sandbox, guest_id, kind, name);
  else if (words.size && gate_leaves_raw(&sandbox->gate, name, words))
    answer_raw(sandbox, guest_id);
  else if (++run->calls > sandbox->options.limits.tool_calls)
    run_stop(sandbox, AMLA_LIMIT_TOOL_CALLS);
  else
    return begin_call(sandbox, guest_id, name, json, words);
  return (AmlaEvent){AMLA_WAIT};
}

bool requests_advance(AmlaSandbox *sandbox, AmlaEvent *event) {
  Run *run = &sandbox->run;
  Request *due = run->first_due;
  if (!due && run->unread_at == run->unread.size) return false;
  if (due) run->first_due = due->next_due;
  *event = !due                           ? read_request(sandbox)
           : due->state == REQUEST_COPIED ? convert_or_pass(sandbox, due)
                                          : pass_gate(sandbox, due);
  return true;
}

void requests_abandon(AmlaSandbox *sandbox) {
  Run *run = &sandbox->run;
  while (run->oldest < run->request_count) {
    Request *request = run->requests[run->oldest];
    if (request->state == REQUEST_RUNNING)
      audit_outcome(sandbox, request, "abandoned", (AmlaBytes){0});
    request_remove(run, request);
  }
  requests_free_table(run);
}

// The script chose the arguments, and no budget stands before their conversion.
static void charge_conversion(AmlaSandbox *sandbox, const Request *request) {
  run_spend(sandbox, os_steady_clock() - request->handed_out_at);
}

bool amla_answer(AmlaSandbox *sandbox, uint32_t id, AmlaOutcome outcome, AmlaBytes value) {
  Request *request = request_find(&sandbox->run, id);
  bool failed = outcome > AMLA_OUTCOME_BYTES && outcome != AMLA_OUTCOME_TEXT;
  if (request && request->state == REQUEST_CONVERTING && failed) {
    charge_conversion(sandbox, request);
    Refusal refusal = {0};
    Text why = {0};
    text_bytes(&why, value);
    if (gate_check(&sandbox->gate, &request->call, GATE_CHARGED, &refusal))
      refusal_set(&refusal, AMLA_OUTCOME_BAD_ARGUMENTS, call_method(&request->call),
                  text_string(&why));
    text_free(&why);
    refuse_at_a_cost(sandbox, request, &refusal);
    return true;
  }
  if (!request || !request->is_paid) return false;
  if (request->state != REQUEST_RUNNING) request_make_not_due(&sandbox->run, request);
  // It may have been handed out before a load, under other rules.
  if (request->is_inherited) apply_labels(sandbox, request);
  gate_note_result(&sandbox->gate, &request->call, outcome, value);
  Text quoted = {0};
  // A recording's timeline shows every result as JSON or bytes.
  if (outcome == AMLA_OUTCOME_TEXT && sandbox->options.record) {
    text_quoted(&quoted, value);
    value = text_view(&quoted);
    outcome = AMLA_OUTCOME_JSON;
  }
  audit_outcome(sandbox, request, failed ? "error" : "ok", value);
  sandbox->run.had_denial |= outcome == AMLA_OUTCOME_DENIED;
  resume(sandbox, request->guest_id, outcome, value);
  request_remove(&sandbox->run, request);
  text_free(&quoted);
  return true;
}

bool amla_withdraw(AmlaSandbox *sandbox, uint32_t id) {
  Request *request = request_find(&sandbox->run, id);
  if (!request || request->state != REQUEST_RUNNING) return false;
  gate_refund(&sandbox->gate, &request->call);
  Refusal refusal = {0};
  refusal_set(&refusal, AMLA_OUTCOME_DENIED, call_method(&request->call), NOT_AUDITED);
  refuse(sandbox, request, &refusal);
  return true;
}

bool amla_convert(AmlaSandbox *sandbox, uint32_t id, AmlaBytes params) {
  Request *request = request_find(&sandbox->run, id);
  if (!request || request->state != REQUEST_CONVERTING) return false;
  Refusal refusal = {0};
  bool is_read = gate_reread(&request->call, params, &refusal);
  if (is_read) {
    request->given = request->params;
    request->params = (Text){0};
    write_params(request);
    request_make_due(&sandbox->run, request, REQUEST_UNCHECKED);
  }
  charge_conversion(sandbox, request);
  if (!is_read) refuse_at_a_cost(sandbox, request, &refusal);
  return true;
}

static void add_text(Text *data, const char *name, AmlaBytes text) {
  if (!text.size) return;
  text_printf(data, ",\"%s\":", name);
  text_quoted(data, bytes_clip(text, MESSAGE_AUDITED));
}

static void refuse_decided(AmlaSandbox *sandbox, Request *request, Decision earlier,
                           AmlaBytes reason) {
  Refusal refusal = {0};
  refuse_as_decided(&refusal, request, earlier);
  if (reason.size && !earlier) {
    text_put(&refusal.message, ": ");
    text_bytes(&refusal.message, reason);
  }
  refuse_at_a_cost(sandbox, request, &refusal);
}

bool amla_decide_as(AmlaSandbox *sandbox, uint32_t id, const AmlaVerdict *verdict,
                    AmlaError *error) {
  Request *request = request_find(&sandbox->run, id);
  if (!request || request->state != REQUEST_UNDECIDED)
    return fail(error, AMLA_ERROR_INVALID, "no call %u waits for approval", id);
  Decision earlier, decision = verdict->allow ? DECISION_APPROVED : DECISION_REFUSED;
  if (sandbox->cancelled || !decision_take(sandbox, request, decision, &earlier, error))
    return sandbox->cancelled;
  Text *data = begin_entry(sandbox, request);
  text_put(data, verdict->allow ? ",\"approved\":true" : ",\"approved\":false");
  if (earlier) text_put(data, ",\"too_late\":true");
  add_text(data, "by", verdict->by);
  add_text(data, "reason", verdict->reason);
  sandbox_audit(sandbox, "approval");
  if (request->question == AMLA_ASK || (verdict->answers_rules && request->call.reasons.size))
    request->call.is_answered = true;
  if (verdict->allow && !earlier)
    request_make_due(&sandbox->run, request, REQUEST_APPROVED);
  else
    refuse_decided(sandbox, request, earlier, verdict->reason);
  return true;
}

bool amla_decide(AmlaSandbox *sandbox, uint32_t id, bool allow) {
  return amla_decide_as(sandbox, id, &(AmlaVerdict){allow}, &(AmlaError){0});
}
