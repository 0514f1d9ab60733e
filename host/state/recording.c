#include "state/recording.h"

#include "state/container.h"

enum { PARAMS_KEPT = 2000 };

bool recording_undo_overflow(AmlaSandbox *sandbox) {
  if (!sandbox->options.record || !machine_has_overflowed(sandbox->machine)) return false;
  machine_fail(sandbox->machine, FAULT_CRASH);
  return true;
}

bool recording_fail_full(const AmlaSandbox *sandbox, AmlaError *error) {
  return fail(error, AMLA_ERROR_STATE,
              "recording limit of %llu bytes reached: raise it, or save the sandbox and load it "
              "to begin a new recording",
              (unsigned long long)sandbox->options.limits.recording);
}

void recording_note_call(AmlaSandbox *sandbox, const Request *request, AmlaBytes params,
                         AmlaBytes words) {
  Text fields = {0};
  text_field(&fields, bytes_from(call_method(&request->call)));
  text_bytes(&fields, bytes_clip(params, PARAMS_KEPT));
  words = bytes_clip(words, PARAMS_KEPT);
  // Each word ends with a NUL.
  if (params.size && words.size) text_char(&fields, ' ');
  for (size_t at = 0; at < words.size; at++)
    if (words.data[at] || at + 1 < words.size)
      text_char(&fields, words.data[at] ? words.data[at] : ' ');
  machine_note(sandbox->machine, &(Event){EVENT_CALL, request->guest_id, 0, text_view(&fields)});
  text_free(&fields);
}

void recording_forget_run(AmlaSandbox *sandbox) {
  Machine *machine = sandbox->machine;
  Fields events = fields_of(machine_journal_since_mark(machine));
  // There is none if the script itself did not fit.
  Event start;
  Fields fields = fields_of(journal_read(&events, &start) ? start.bytes : (AmlaBytes){0});
  uint32_t language = fields_u32(&fields) & AMLA_START_LANGUAGE;
  // They are gathered first, since appending writes over the run's events.
  Text kept = {0};
  journal_add_event(&kept, &(Event){EVENT_SCRIPT, 0, language, fields_next(&fields)});
  Event event;
  while (journal_read(&events, &event))
    if (event.tag == EVENT_CALL) journal_add_event(&kept, &event);
  for (events = fields_of(text_view(&kept)); journal_read(&events, &event);)
    machine_append_at_mark(machine, &event);
  text_free(&kept);
}

uint64_t ending_hash(AmlaBytes out, AmlaBytes err) { return bytes_hash(err, bytes_hash(out, 0)); }

void recording_end_run(AmlaSandbox *sandbox, size_t err_written) {
  const Run *run = &sandbox->run;
  Machine *machine = sandbox->machine;
  AmlaBytes out = text_view(&run->out), err = text_view(&run->err);
  size_t out_size = run->rolled_back ? 0 : out.size, err_size = run->rolled_back ? 0 : err_written;
  Text fields = {0};
  text_u32(&fields, (uint32_t)run->exit_code);
  text_u32(&fields, run->limit);
  text_u32(&fields, run->denied);
  text_u32(&fields, run->rolled_back);
  text_u64(&fields, out_size);
  text_u64(&fields, err_size);
  text_u64(&fields, ending_hash((AmlaBytes){out.data, out_size}, (AmlaBytes){err.data, err_size}));
  text_field(&fields, bytes_drop(out, out_size));
  text_field(&fields, bytes_drop(err, err_size));
  // This may pass the limit, and then no further run starts.
  Event result = {EVENT_RESULT, .bytes = text_view(&fields)};
  Text event = {0};
  journal_add_event(&event, &result);
  if (run->rolled_back)
    machine_append_at_mark(machine, &result);
  else
    machine_append(machine, text_view(&event), 0);
  text_free(&event);
  text_free(&fields);
}

bool ending_read(AmlaBytes data, Ending *ending) {
  Fields fields = fields_of(data);
  ending->exit_code = fields_u32(&fields) & 0xFF;
  ending->limit = fields_u32(&fields);
  ending->denied = fields_u32(&fields);
  ending->rolled_back = fields_u32(&fields);
  ending->out_size = fields_u64(&fields);
  ending->err_size = fields_u64(&fields);
  ending->hash = fields_u64(&fields);
  ending->out_rest = fields_next(&fields);
  ending->err_rest = fields_next(&fields);
  return !fields.broken && (!ending->limit || amla_limit_name(ending->limit));
}

bool amla_recording(AmlaSandbox *sandbox, AmlaBytes *recording, AmlaError *error) {
  if (!sandbox->options.record)
    return fail(error, AMLA_ERROR_STATE, "this sandbox was not made with `record`");
  if (!sandbox_settle(sandbox, error)) return false;
  Text out = {0};
  container_begin(&out, CONTAINER_RECORDING);
  uint64_t build = machine_build(sandbox->machine);
  section_add(&out, "BILD", (AmlaBytes){(char *)&build, sizeof build});
  size_t begun = section_begin(&out, "PROG");
  machine_write_programs(sandbox->machine, &out);
  section_end(&out, begun);
  section_add(&out, "JRNL", machine_journal(sandbox->machine));
  *recording = container_end(&out);
  return true;
}
