// Carrying a sandbox over to another thread, after the one that it ran on had to be ended.
#include "sandbox/sandbox.h"

bool amla_checkpoint(AmlaSandbox *sandbox, AmlaBytes *part, bool *is_whole, AmlaError *error) {
  if (sandbox->run.active) return fail(error, AMLA_ERROR_STATE, "a run is in progress");
  if (!sandbox_prepare(sandbox, error)) return false;
  Text out = {0};
  *is_whole = false;
  if (machine_has_changed(sandbox->machine) ||
      sandbox->checkpointed_id != sandbox->last_request_id) {
    text_u32(&out, sandbox->checkpointed_id = sandbox->last_request_id);
    *is_whole = machine_checkpoint(sandbox->machine, &out);
  }
  *part = (AmlaBytes){out.data, out.size};
  return true;
}

bool amla_restore(AmlaSandbox *sandbox, AmlaBytes parts, AmlaError *error) {
  if (!sandbox_is_unused(sandbox, error)) return false;
  for (Fields fields = fields_of(parts); fields.size;) {
    sandbox->last_request_id = sandbox->checkpointed_id = fields_u32(&fields);
    if (!machine_restore(sandbox->machine, &fields))
      return fail(error, AMLA_ERROR_INVALID, "these are not a sandbox's checkpoints");
    sandbox->is_configured = true;
  }
  return machine_roll_back(sandbox->machine, error);
}

AmlaBytes amla_progress(AmlaSandbox *sandbox, double *seconds_left) {
  const Run *run = &sandbox->run;
  Text out = {0};
  *seconds_left = (double)run->time_left / 1e6;
  text_u64(&out, run->made_count);
  text_bytes(&out, text_view(&run->made));
  return (AmlaBytes){out.data, out.size};
}

bool amla_abandon(AmlaSandbox *sandbox, AmlaLanguage language, AmlaBytes script, AmlaBytes progress,
                  uint32_t last_id, const AmlaResult *lost, AmlaError *error) {
  Run *run = &sandbox->run;
  // The audit trail has the run's start already.
  if (!run_begin(sandbox, language, script, BYTES(""), error)) return false;
  Fields fields = fields_of(progress);
  sandbox->last_request_id = MAX(sandbox->last_request_id, last_id);
  run->made_count = fields_u64(&fields);
  text_bytes(&run->made, fields_rest(fields));
  text_bytes(&run->out, lost->out);
  text_bytes(&run->err, lost->err);
  run_stop(sandbox, lost->limit);
  machine_fail(sandbox->machine, FAULT_OVERDUE);
  amla_next(sandbox);
  return true;
}
