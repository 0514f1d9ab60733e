// What every binding must do alike when it makes a script's calls.
#include "sandbox/request_table.h"

bool amla_fail(AmlaSandbox *sandbox, uint32_t id, AmlaFailure failure, AmlaBytes detail) {
  static const char *const wordings[] = {
      [AMLA_FAILURE_RAISED] = " raised ",
      [AMLA_FAILURE_NO_FUNCTION] = " is allowed, but the host has no function or handler for it",
      [AMLA_FAILURE_NOT_JSON] = " ran, but its result cannot be written as JSON",
      [AMLA_FAILURE_TOO_LARGE] = " ran, but its result is past the memory limit",
      [AMLA_FAILURE_CHANGED] = " was not called: it no longer takes the arguments as approved"};
  const Request *request = request_find(&sandbox->run, id);
  if (!request || (size_t)failure >= COUNT_OF(wordings)) return false;
  Text message = {0};
  text_put(&message, call_method(&request->call));
  text_put(&message, wordings[failure]);
  text_bytes(&message, detail);
  AmlaOutcome outcome =
      failure == AMLA_FAILURE_CHANGED ? AMLA_OUTCOME_BAD_ARGUMENTS : AMLA_OUTCOME_FAILED;
  bool taken = amla_answer(sandbox, id, outcome, text_view(&message));
  text_free(&message);
  return taken;
}

bool amla_may_drive(AmlaSandbox *sandbox, AmlaBytes note) {
  const Gate *gate = &sandbox->gate;
  bool can_call = gate->has_handler || (gate->tools && gate->tools->count);
  if (!can_call || !bytes_are(note, AMLA_NOTE_DRIVEN)) return false;
  AmlaEvent event = {AMLA_DONE};
  AmlaBytes given;
  for (size_t cursor = 0; amla_waiting(sandbox, &cursor, &event, &given);)
    if (event.kind == AMLA_CALL) return false;
  return event.kind != AMLA_DONE;
}
