// Saves, and what the owner's thread keeps so that another worker can take a sandbox over.
#include "sandbox/sandbox.h"
#include "web/web.h"

AMLA_EXPORT(save) void web_save(AmlaSandbox *sandbox) {
  AmlaError error;
  AmlaBytes saved = {0};
  amla_save(sandbox, amla_is_running(sandbox) ? BYTES(AMLA_NOTE_DRIVEN) : BYTES(""), &saved,
            &error);
  give_or_fail(saved, &error);
}

// Gives what was lost, whether a run is in progress, and whether its calls may be made.
AMLA_EXPORT(load) void web_load(AmlaSandbox *sandbox, const char *saved, size_t size) {
  AmlaError error;
  AmlaLoaded loaded;
  if (!amla_load(sandbox, (AmlaBytes){saved, size}, &loaded, &error)) {
    give_error(&error);
    return;
  }
  give_and_free(loaded.lost);
  give_number(amla_is_running(sandbox));
  give_number(amla_may_drive(sandbox, loaded.note));
}

// Gives the next cursor, the arguments before they were converted, and the event; or nothing.
AMLA_EXPORT(waiting) void web_waiting(AmlaSandbox *sandbox, size_t cursor) {
  AmlaEvent event;
  AmlaBytes given;
  if (!amla_waiting(sandbox, &cursor, &event, &given)) return;
  give_number(cursor);
  give_bytes(given);
  give_event(&event);
}

AMLA_EXPORT(noteFork) void web_note_fork(AmlaSandbox *sandbox, uint32_t parent) {
  text_printf(&sandbox->scratch, "\"parent\":%u", parent);
  sandbox_audit(sandbox, "fork");
}

// It changes whenever a tool's result adds to the history.
AMLA_EXPORT(originCount) void web_origin_count(AmlaSandbox *sandbox) {
  give_number(sandbox->gate.history.origins.count);
}

AMLA_EXPORT(history) void web_history(AmlaSandbox *sandbox) {
  Text history = {0};
  history_write(&history, &sandbox->gate.history);
  give_and_free(text_view(&history));
}

AMLA_EXPORT(restoreHistory)
void web_restore_history(AmlaSandbox *sandbox, const char *history, size_t size) {
  if (!history_read(&sandbox->gate.history, (AmlaBytes){history, size})) abort();
}

// For a label that has been checked and audited elsewhere.
AMLA_EXPORT(restoreLabel)
void web_restore_label(AmlaSandbox *sandbox, const char *name, size_t size) {
  labels_add(history_labels(&sandbox->gate.history), (AmlaBytes){name, size});
}

AMLA_EXPORT(checkpoint) void web_checkpoint(AmlaSandbox *sandbox) {
  AmlaBytes part;
  bool is_whole;
  // A sandbox that cannot give one has not changed since the last.
  if (!amla_checkpoint(sandbox, &part, &is_whole, &(AmlaError){0}) || !part.size) return;
  give_and_free(part);
  give_number(is_whole);
}

AMLA_EXPORT(restore) void web_restore(AmlaSandbox *sandbox, const char *parts, size_t size) {
  AmlaError error;
  if (!amla_restore(sandbox, (AmlaBytes){parts, size}, &error)) give_error(&error);
}

AMLA_EXPORT(secondsLeft) void web_seconds_left(AmlaSandbox *sandbox) {
  give_number((double)sandbox->run.time_left / 1e6);
}

// Gives the count of calls that it starts with, and then their list unless that has the known size.
// The list only grows, and soon stops.
AMLA_EXPORT(progress) void web_progress(AmlaSandbox *sandbox, size_t known_size) {
  AmlaBytes progress = amla_progress(sandbox, &(double){0});
  AmlaBytes list = bytes_drop(progress, sizeof(uint64_t));
  give_bytes((AmlaBytes){progress.data, sizeof(uint64_t)});
  if (!known_size || list.size != known_size) give_bytes(list);
  amla_free(progress);
}

// Goes back to before the run that was loaded.
AMLA_EXPORT(undoRun) void web_undo_run(AmlaSandbox *sandbox) {
  machine_fail(sandbox->machine, FAULT_OVERDUE);
  amla_next(sandbox);
}

AMLA_EXPORT(abandon)
void web_abandon(AmlaSandbox *sandbox, AmlaLanguage language, const char *script,
                 size_t script_size, const char *progress, size_t progress_size, uint32_t last_id,
                 AmlaLimit limit, const char *out, size_t out_size, const char *err,
                 size_t err_size) {
  AmlaError error;
  AmlaResult lost = {{out, out_size}, {err, err_size}, .limit = limit};
  if (!amla_abandon(sandbox, language, (AmlaBytes){script, script_size},
                    (AmlaBytes){progress, progress_size}, last_id, &lost, &error))
    give_error(&error);
}
