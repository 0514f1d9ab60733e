// Saving a sandbox. docs/formats.md describes the sections.
#include "sandbox/decisions.h"
#include "state/budgets.h"
#include "state/container.h"
#include "state/supervisor.h"

static const char doing[] = "cannot save the sandbox";

static bool export_files(Supervisor *supervisor, Text *out) {
  size_t begun = section_begin(out, "FILE");
  supervisor->out = out;
  // Copies of one file share their bytes, so the files can be larger than the memory.
  const AmlaLimits *limits = &supervisor->sandbox->options.limits;
  supervisor->room = limits->memory + MIN(limits->disk, UINT32_MAX);
  bool done =
      supervisor_send(supervisor, AMLA_MSG_EXPORT, AMLA_PART_FILES, (AmlaBytes){0}, &(Reply){0});
  supervisor->out = NULL;
  section_end(out, begun);
  return done && !supervisor->dropped;
}

static bool export_part(Supervisor *supervisor, AmlaPart part, const char *name, Text *out,
                        Text *lost) {
  Reply reply;
  if (!supervisor_send(supervisor, AMLA_MSG_EXPORT, part, (AmlaBytes){0}, &reply)) return false;
  section_add(out, name, fields_next(&reply.fields));
  AmlaBytes lines = fields_rest(reply.fields);
  for (AmlaBytes line; bytes_split(&lines, '\n', &line);)
    text_printf(lost, "JavaScript: %.*s\n", BYTES_ARG(line));
  return true;
}

// Exporting changes the guest, and may even run a script's getters, so the machine is a copy.
static bool export_all(Supervisor *supervisor, Text *out, Text *lost, AmlaError *error) {
  if (!export_files(supervisor, out) ||
      !export_part(supervisor, AMLA_PART_SHELL, "SHEL", out, lost))
    return supervisor_fail(supervisor, doing, "its files or its shell could not be read", error);
  if (export_part(supervisor, AMLA_PART_JAVASCRIPT, "JSVA", out, lost)) return true;
  text_put(lost, "JavaScript: every variable: reading them failed\n");
  return supervisor->stop != AMLA_LIMIT_CANCELLED || supervisor_fail(supervisor, doing, "", error);
}

static void add_image(Text *out, const Machine *machine) {
  size_t begun = section_begin(out, "IMAG");
  text_u64(out, machine_build(machine));
  machine_write_snapshot(machine, out);
  section_end(out, begun);
}

// The state between runs: the present one, or the one that the run in progress began with.
static bool add_state(Text *out, AmlaSandbox *sandbox, AmlaError *error) {
  bool is_waiting = sandbox->run.active;
  uint64_t memory = MIN(2 * sandbox->options.limits.memory, UINT32_MAX);
  Machine *copy = sandbox_spare_machine(sandbox, memory, error);
  if (!copy) return false;
  Supervisor supervisor;
  supervisor_begin(&supervisor, sandbox, copy,
                   supervisor_time_allowed(sandbox, (size_t)sandbox->options.limits.memory));
  Text lost = {0};
  bool done = machine_copy_state(copy, sandbox->machine, is_waiting) ||
              supervisor_fail(&supervisor, doing, "it could not be copied", error);
  if (done && is_waiting) add_image(out, copy);
  done = done && export_all(&supervisor, out, &lost, error);
  if (done && lost.size) section_add(out, "LOST", text_view(&lost));
  if (done && lost.size && !is_waiting) add_image(out, sandbox->machine);
  text_free(&lost);
  machine_free(copy);
  return done;
}

static void add_run(Text *out, AmlaSandbox *sandbox) {
  const Machine *machine = sandbox->machine;
  size_t begun = section_begin(out, "RSLT");
  result_write(out, sandbox);
  section_end(out, begun);
  if (!sandbox->run.active) return;
  const Text *began_with = sandbox->is_configured ? &sandbox->configuration : &sandbox->inherited;
  section_add(out, "CONF", text_view(began_with));
  section_add(out, "JRNL", machine_journal_since_mark(machine));
  begun = section_begin(out, "WAIT");
  waiting_write(out, sandbox);
  section_end(out, begun);
  begun = section_begin(out, "LDGR");
  decisions_write(out, &sandbox->run);
  section_end(out, begun);
}

// A release that would drop the labels, or take a rule's question for another, must refuse the
// save.
static void add_history(Text *out, const Gate *gate) {
  bool has_history = !history_is_empty(&gate->history);
  if (has_history || grant_has_rules(gate->grant)) container_set_version(out, 2);
  if (!has_history) return;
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
