// The host's side of a run, as bytes: what a fork or a saved sandbox needs besides the guest.
#include "sandbox/request_table.h"

// docs/formats.md has these numbers.
typedef enum { STAGE_NEW, STAGE_PAUSED, STAGE_RUNNING, STAGE_PAID, STAGE_ASKED } Stage;
enum { FLAG_BEGUN = 1, FLAG_DENIED = 2, FLAG_ROLLED_BACK = 4 };

// How far apart the ids of the calls that wait at one time may be.
enum { ID_SPAN_MAX = 1 << 24 };

void result_write(Text *out, const AmlaSandbox *sandbox) {
  const Run *run = &sandbox->run;
  text_u32(out, sandbox->last_request_id);
  text_u32(out, (run->begun ? FLAG_BEGUN : 0) | (run->denied ? FLAG_DENIED : 0) |
                    (run->rolled_back ? FLAG_ROLLED_BACK : 0));
  text_u32(out, (uint32_t)run->exit_code);
  text_u32(out, run->limit);
  text_field(out, text_view(&run->out));
  text_field(out, text_view(&run->err));
  text_bytes(out, text_view(&run->attached));
}

bool result_read(AmlaSandbox *sandbox, AmlaBytes data) {
  Run *run = &sandbox->run;
  Fields fields = fields_of(data);
  sandbox->last_request_id = fields_u32(&fields);
  uint32_t flags = fields_u32(&fields);
  run->begun = flags & FLAG_BEGUN;
  run->denied = flags & FLAG_DENIED;
  run->rolled_back = flags & FLAG_ROLLED_BACK;
  run->exit_code = (int)(fields_u32(&fields) & 0xFF);
  run->limit = fields_u32(&fields);
  text_bytes(&run->out, fields_next(&fields));
  text_bytes(&run->err, fields_next(&fields));
  run_attach(run, fields_rest(fields));
  return !fields.broken && (!run->limit || amla_limit_name(run->limit));
}

static void write_request(Text *out, Request *request) {
  Stage stage = request->is_paid ? STAGE_PAID : STAGE_NEW;
  if (request->state == REQUEST_RUNNING) stage = STAGE_RUNNING;
  if (request_is_paused(request)) {
    stage = request->question == AMLA_ASK ? STAGE_ASKED : STAGE_PAUSED;
    request->is_copied = true;
  }
  text_u32(out, request->id);
  text_u32(out, request->guest_id);
  text_u32(out, stage);
  text_add(out, request->key, sizeof request->key);
  text_field(out, bytes_from(call_method(&request->call)));
  text_field(out, text_view(&request->params));
  text_field(out, text_view(&request->given));
}

void waiting_write(Text *out, AmlaSandbox *sandbox) {
  Run *run = &sandbox->run;
  int64_t slept = run->asleep_since ? os_steady_clock() - run->asleep_since : 0;
  text_u64(out, (uint64_t)(run_time_allowed(sandbox) - run->time_left + slept));
  text_u64(out, (uint64_t)run->alarm);
  text_u32(out, run->can_step);
  text_u32(out, run->had_denial);
  text_u32(out, sandbox->cancelled ? AMLA_LIMIT_CANCELLED : run->stop);
  text_u64(out, run->calls);
  text_u64(out, run->made_count);
  text_field(out, text_view(&run->made));
  text_field(out, bytes_drop(text_view(&run->unread), run->unread_at));
  for (size_t i = run->oldest; i < run->request_count; i++)
    if (run->requests[i]) write_request(out, run->requests[i]);
}

static bool is_json_object(AmlaBytes text) {
  Document *document = document_new();
  bool is_object = yyjson_mut_is_obj(json_parse(document, text, &(AmlaError){0}));
  yyjson_mut_doc_free(document);
  return is_object;
}

// The tools may be others than before, so the call is read as if it were new. What a tool's
// converter made of it is kept, since that is what was approved or handed out.
static void read_call(AmlaSandbox *sandbox, Request *request, AmlaBytes method, AmlaBytes params,
                      AmlaBytes given) {
  Gate *gate = &sandbox->gate;
  Call *call = &request->call;
  AmlaBytes no_words = {0};
  bool fits = gate_read(gate, call, method, given.size ? given : params, no_words, &request->unfit);
  if (given.size && call->tool && call->tool->converts) {
    fits = fits && gate_reread(call, params, &request->unfit);
  } else if (given.size) {
    call_free(call);
    refusal_free(&request->unfit);
    fits = gate_read(gate, call, method, params, no_words, &request->unfit);
  }
  text_bytes(&request->given, given);
  if (fits)
    json_write(&request->params, call->arguments);
  else
    text_bytes(&request->params, params);
  if (fits && params.size > sandbox->options.limits.arguments && !request->is_paid)
    refusal_set(&request->unfit, AMLA_OUTCOME_BAD_ARGUMENTS, call_method(call),
                "arguments limit reached");
}

// The table reaches from the first id that waits to the last that was given out.
static bool make_table(AmlaSandbox *sandbox, uint32_t first_id) {
  Run *run = &sandbox->run;
  uint32_t last_index = sandbox->last_request_id - first_id;
  // Each id was one of the run's calls, whose count is within the limit.
  if (last_index >= MIN(run->calls, ID_SPAN_MAX)) return false;
  run->first_id = first_id;
  run->request_count = run->request_cap = (size_t)last_index + 1;
  run->requests = NEW_ARRAY(Request *, run->request_cap);
  return true;
}

static bool read_request(AmlaSandbox *sandbox, Fields *fields, bool is_trusted) {
  Run *run = &sandbox->run;
  uint32_t id = fields_u32(fields);
  uint32_t guest_id = fields_u32(fields);
  uint32_t stage = fields_u32(fields);
  Fields key = fields_take(fields, AMLA_ID_SIZE);
  AmlaBytes method = fields_next(fields);
  AmlaBytes params = fields_next(fields);
  AmlaBytes given = fields_next(fields);
  if (fields->broken || stage > STAGE_ASKED || !is_json_object(params) ||
      (given.size && !is_json_object(given)) || (!run->requests && !make_table(sandbox, id)) ||
      id - run->first_id >= run->request_count || run->requests[id - run->first_id])
    return false;
  Request *request = NEW(Request);
  *request = (Request){.id = id,
                       .guest_id = guest_id,
                       .is_paid = stage == STAGE_RUNNING || stage == STAGE_PAID,
                       .is_inherited = true,
                       .is_copied = stage == STAGE_PAUSED || stage == STAGE_ASKED};
  if (request->is_copied) request->question = stage == STAGE_ASKED ? AMLA_ASK : AMLA_APPROVE;
  // Each copy gates a new call for itself. Early saves gave a key only to a paused call.
  static const uint8_t no_key[AMLA_ID_SIZE];
  if (stage == STAGE_NEW || memcmp(key.data, no_key, sizeof no_key) == 0)
    request_choose_key(sandbox, request);
  else
    memcpy(request->key, key.data, sizeof request->key);
  if (stage == STAGE_NEW && given.size) {
    params = given;
    given.size = 0;
  }
  read_call(sandbox, request, method, params, given);
  if (request->is_copied && !request->unfit.message.size)
    gate_find_reasons(&sandbox->gate, &request->call);
  RequestState state = request->is_copied ? REQUEST_UNDECIDED : REQUEST_UNCHECKED;
  if (stage == STAGE_RUNNING && is_trusted) state = REQUEST_RUNNING;
  if (stage == STAGE_NEW && !request->unfit.message.size) state = REQUEST_COPIED;
  request_adopt(run, request, state);
  return true;
}

bool waiting_read(AmlaSandbox *sandbox, AmlaBytes data, bool is_trusted) {
  Run *run = &sandbox->run;
  const AmlaLimits *limits = &sandbox->options.limits;
  Fields fields = fields_of(data);
  uint64_t used = fields_u64(&fields), allowed = (uint64_t)run_time_allowed(sandbox);
  run->begun = run->active = true;
  run->time_left = (int64_t)(allowed - MIN(used, allowed));
  run->alarm = (int64_t)(fields_u64(&fields) & INT64_MAX);
  run->can_step = fields_u32(&fields);
  run->had_denial = fields_u32(&fields);
  run->stop = fields_u32(&fields);
  run->calls = fields_u64(&fields) & INT64_MAX;
  run->made_count = fields_u64(&fields);
  text_bytes(&run->made, fields_next(&fields));
  text_bytes(&run->unread, fields_next(&fields));
  if (run->stop && !amla_limit_name(run->stop)) return false;
  run->output_is_full = run->out.size + run->err.size > limits->output;
  if (run->output_is_full) run_stop(sandbox, AMLA_LIMIT_OUTPUT);
  if (run->calls > limits->tool_calls) run_stop(sandbox, AMLA_LIMIT_TOOL_CALLS);
  for (uint64_t count = 1; fields.size && !run->stop; count++)
    if (count > run->calls || !read_request(sandbox, &fields, is_trusted)) return false;
  return !fields.broken;
}
