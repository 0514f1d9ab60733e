// Saving a sandbox. docs/formats.md describes the sections.
#include "sandbox/decisions.h"
#include "state/budgets.h"
#include "state/container.h"
#include "state/supervisor.h"

static const char doing[] = "cannot save the sandbox";

// A copy of the state between runs, and whoever watches it. That is the present state, or the one
// that the run in progress began with. Exporting changes the guest, and may even run a script's
// getters, so it is never done to the sandbox itself.
static bool begin_copy(Supervisor *supervisor, AmlaSandbox *sandbox, AmlaScrub scrub,
                       AmlaError *error) {
  uint64_t memory = MAX(sandbox->options.limits.memory, machine_memory_limit(sandbox->machine));
  Machine *copy = sandbox_spare_machine(sandbox, MIN(2 * memory, UINT32_MAX), error);
  if (!copy) return false;
  supervisor_begin(supervisor, sandbox, copy, supervisor_time_allowed(sandbox, (size_t)memory));
  if (machine_copy_state(copy, sandbox->machine, sandbox->run.active) &&
      supervisor_send(supervisor, AMLA_MSG_SCRUB, scrub, (AmlaBytes){0}, &(Reply){0}))
    return true;
  supervisor_fail(supervisor, doing, "it could not be copied", error);
  machine_free(copy);
  return false;
}

// A part's data comes as output, or in the reply. The section is left out if this fails.
static bool export_part(Supervisor *supervisor, AmlaPart part, const char *name,
                        const char *language, Text *out, Text *lost) {
  size_t before = out->size, begun = section_begin(out, name);
  // What is shared in the guest is written each time, so a part can be larger than the memory.
  const AmlaLimits *limits = &supervisor->sandbox->options.limits;
  supervisor->room = 2 * limits->memory + MIN(limits->disk, UINT32_MAX);
  supervisor->out = out;
  supervisor->dropped = false;
  Reply reply;
  if (!supervisor_send(supervisor, AMLA_MSG_EXPORT, part, (AmlaBytes){0}, &reply) ||
      supervisor->dropped) {
    out->size = before;
    return false;
  }
  text_bytes(out, fields_next(&reply.fields));
  section_end(out, begun);
  AmlaBytes lines = fields_rest(reply.fields);
  for (AmlaBytes line; bytes_split(&lines, '\n', &line);)
    text_printf(lost, "%s: %.*s\n", language, BYTES_ARG(line));
  return true;
}

static bool export_all(Supervisor *supervisor, Text *out, Text *lost, AmlaError *error) {
  if (!export_part(supervisor, AMLA_PART_FILES, "FILE", "files", out, lost) ||
      !export_part(supervisor, AMLA_PART_SHELL, "SHEL", "shell", out, lost))
    return supervisor_fail(supervisor, doing, "its files or its shell could not be read", error);
  if (!export_part(supervisor, AMLA_PART_JAVASCRIPT, "JSVA", "JavaScript", out, lost))
    text_put(lost, "JavaScript: every variable: reading them failed\n");
  if (!export_part(supervisor, AMLA_PART_PYTHON, "PYVA", "Python", out, lost))
    text_put(lost, "Python: every variable: reading them failed\n");
  return supervisor->stop != AMLA_LIMIT_CANCELLED || supervisor_fail(supervisor, doing, "", error);
}

static bool add_image(Text *out, AmlaSandbox *sandbox, AmlaError *error) {
  Supervisor supervisor;
  AmlaScrub scrub = sandbox->run.active ? AMLA_SCRUB_MEMORY : AMLA_SCRUB_GARBAGE;
  if (!begin_copy(&supervisor, sandbox, scrub, error)) return false;
  size_t begun = section_begin(out, "IMAG");
  text_u64(out, machine_build(supervisor.machine));
  bool done = machine_write_snapshot(supervisor.machine, out);
  section_end(out, begun);
  machine_free(supervisor.machine);
  return done || fail(error, AMLA_ERROR_ENGINE, "%s: the system has no memory for it", doing);
}

static bool add_state(Text *out, AmlaSandbox *sandbox, AmlaError *error) {
  Supervisor supervisor;
  if (!begin_copy(&supervisor, sandbox, AMLA_SCRUB_ENVIRONMENT, error)) return false;
  Text lost = {0};
  bool done = export_all(&supervisor, out, &lost, error);
  machine_free(supervisor.machine);
  if (done && lost.size) section_add(out, "LOST", text_view(&lost));
  if (done && (lost.size || sandbox->run.active)) done = add_image(out, sandbox, error);
  text_free(&lost);
  return done;
}

static void write_without_env(Text *out, AmlaBytes message) {
  Configuration configuration = configuration_read(message);
  configuration.env = BYTES("");
  configuration_write(out, configuration);
}

// A run that was itself loaded has been sent a configuration on its way.
static void write_journal(Text *out, AmlaBytes journal) {
  Fields events = fields_of(journal);
  Text message = {0};
  for (Event event; journal_read(&events, &event); message.size = 0) {
    if (event.tag == EVENT_MESSAGE && event.value == AMLA_MSG_CONFIGURE) {
      write_without_env(&message, event.bytes);
      event.bytes = text_view(&message);
    }
    journal_add_event(out, &event);
  }
  text_free(&message);
}

static void add_run(Text *out, AmlaSandbox *sandbox) {
  const Machine *machine = sandbox->machine;
  size_t begun = section_begin(out, "RSLT");
  result_write(out, sandbox);
  section_end(out, begun);
  if (!sandbox->run.active) return;
  const Text *began_with = sandbox->is_configured ? &sandbox->configuration : &sandbox->inherited;
  begun = section_begin(out, "CONF");
  write_without_env(out, text_view(began_with));
  section_end(out, begun);
  begun = section_begin(out, "JRNL");
  write_journal(out, machine_journal_since_mark(machine));
  section_end(out, begun);
  begun = section_begin(out, "WAIT");
  waiting_write(out, sandbox);
  section_end(out, begun);
  begun = section_begin(out, "LDGR");
  decisions_write(out, &sandbox->run);
  section_end(out, begun);
}

static void add_history(Text *out, const Gate *gate) {
  if (history_is_empty(&gate->history)) return;
  size_t begun = section_begin(out, "HIST");
  history_write(out, &gate->history);
  section_end(out, begun);
}

bool amla_save(AmlaSandbox *sandbox, AmlaBytes note, AmlaBytes *saved, AmlaError *error) {
  if (!sandbox_settle(sandbox, error)) return false;
  if (machine_has_overflowed(sandbox->machine))
    return fail(error, AMLA_ERROR_STATE,
                "%s now: the inputs of the run in progress are past the recording limit of %llu "
                "bytes. Let the run end first",
                doing, (unsigned long long)sandbox->options.limits.recording);
  if (!decisions_choose_ledger(sandbox, error)) return false;
  Text out = {0};
  container_begin(&out, CONTAINER_SAVE);
  if (!add_state(&out, sandbox, error) || !budgets_save(&out, &sandbox->gate, error)) {
    text_free(&out);
    return false;
  }
  add_run(&out, sandbox);
  add_history(&out, &sandbox->gate);
  if (sandbox->options.mounts) section_add(&out, "MNTS", sandbox->options.mounts->paths);
  if (note.size) section_add(&out, "NOTE", note);
  *saved = container_end(&out);
  return true;
}
