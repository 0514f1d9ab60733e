// Loading a saved sandbox. None of its bytes are trusted: the guest gets them as it would a script.
#include "gate/audit/audit.h"
#include "sandbox/decisions.h"
#include "state/budgets.h"
#include "state/container.h"
#include "state/recording.h"
#include "state/supervisor.h"

enum { BATCH_SIZE = 256 << 10, COMPLAINT_SIZE = 1000 };

static const char doing[] = "cannot load the saved sandbox";

static bool import_part(Supervisor *supervisor, AmlaPart part, AmlaBytes data) {
  Reply reply;
  return supervisor_send(supervisor, AMLA_MSG_IMPORT, part, data, &reply) && reply.code == 0;
}

// In batches, so that the guest never holds all of its files twice.
static bool import_files(Supervisor *supervisor, AmlaBytes records) {
  for (Fields rest = fields_of(records);;) {
    AmlaBytes batch = {rest.data, 0};
    while (rest.size && batch.size < BATCH_SIZE)
      batch.size += sizeof(uint32_t) + fields_bytes(&rest).size;
    if (rest.broken || !import_part(supervisor, AMLA_PART_FILES, batch)) return false;
    if (batch.size == 0) return true;
  }
}

// The guest reads it a piece at a time.
static bool import_variables(Supervisor *supervisor, AmlaPart part, AmlaBytes data) {
  supervisor->sandbox->imported = data;
  bool done = !data.size || import_part(supervisor, part, (AmlaBytes){0});
  supervisor->sandbox->imported = (AmlaBytes){0};
  return done;
}

// The script only declares things. One that waits for anything is not what was saved.
static bool import_shell(Supervisor *supervisor, AmlaBytes script, Text *lost) {
  if (script.size == 0) return true;
  Text field = {0}, complaints = {0};
  text_field(&field, script);
  supervisor->err = &complaints;
  supervisor->room = COMPLAINT_SIZE;
  Reply reply;
  bool done =
      supervisor_send(supervisor, AMLA_MSG_START, AMLA_LANGUAGE_SHELL, text_view(&field), &reply) &&
      supervisor_send(supervisor, AMLA_MSG_STEP, 0, (AmlaBytes){0}, &reply) &&
      reply.code == AMLA_STEP_DONE;
  supervisor->err = NULL;
  AmlaBytes lines = text_view(&complaints);
  for (AmlaBytes line; bytes_split(&lines, '\n', &line);)
    text_printf(lost, "shell: %.*s\n", BYTES_ARG(line));
  text_free(&field);
  text_free(&complaints);
  return done;
}

// The configuration that the state is imported under: this host's stack, and nothing else.
static bool configure_plainly(AmlaSandbox *sandbox) {
  Machine *machine = sandbox->machine;
  Text fields = {0};
  text_u64(&fields, INT32_MAX);
  text_u32(&fields, UINT32_MAX);
  text_u32(&fields, engine_js_stack(sandbox->options.engine));
  text_field(&fields, (AmlaBytes){0});
  AmlaBytes message = text_view(&fields);
  Fault fault = machine_send(machine, AMLA_MSG_CONFIGURE, &message, 1, &(Reply){0});
  text_free(&fields);
  return !fault;
}

static bool import_python(Supervisor *supervisor, AmlaBytes pickled, AmlaError *error) {
  Reply reply = {0};
  bool is_sent = supervisor_send(supervisor, AMLA_MSG_IMPORT, AMLA_PART_PYTHON, pickled, &reply);
  if (is_sent && reply.code == 0) return true;
  const char *why = is_sent && reply.code == LINUX_ENOENT
                        ? "its Python variables need amla-sandbox-pandas, which is not installed"
                        : "its Python variables are damaged";
  return supervisor_fail(supervisor, doing, why, error);
}

static bool import_all(Supervisor *supervisor, AmlaBytes sections, Text *lost, AmlaError *error) {
  Machine *machine = supervisor->machine;
  AmlaBytes files = section_find(sections, "FILE"), variables = section_find(sections, "JSVA");
  if (!files.data || !configure_plainly(supervisor->sandbox) || !import_files(supervisor, files))
    return supervisor_fail(supervisor, doing, "its files are damaged", error);
  if (!import_shell(supervisor, section_find(sections, "SHEL"), lost))
    return supervisor_fail(supervisor, doing, "its shell's state is damaged", error);
  if (!import_variables(supervisor, AMLA_PART_JAVASCRIPT, variables))
    return supervisor_fail(supervisor, doing, "its JavaScript variables are damaged", error);
  AmlaBytes pickled = section_find(sections, "PYVA");
  if (pickled.size && !import_python(supervisor, pickled, error)) return false;
  text_bytes(lost, section_find(sections, "LOST"));
  AmlaBytes configuration = section_find(sections, "CONF");
  return !configuration.data ||
         !machine_send(machine, AMLA_MSG_CONFIGURE, &configuration, 1, &(Reply){0}) ||
         supervisor_fail(supervisor, doing, "its run's settings are damaged", error);
}

// Reading its parts can take more memory for a while than the sandbox ever had. So if that runs
// out, it is tried again with more, and the limit then holds for what is left in use.
static bool import_with_room(Supervisor *supervisor, AmlaBytes sections, Text *lost,
                             AmlaError *error) {
  enum { ROOM_TO_RUN = 2 << 20 };
  Machine *machine = supervisor->machine;
  uint64_t limit = supervisor->sandbox->options.limits.memory;
  if (import_all(supervisor, sections, lost, error)) return true;
  if (machine_fault(machine) != FAULT_MEMORY) return false;
  machine_set_memory_limit(machine, MIN(8 * limit, INT32_MAX));
  lost->size = 0;
  Reply reply;
  if (!machine_roll_back(machine, error) || !import_all(supervisor, sections, lost, error))
    return false;
  // Files that shared their bytes now have their own.
  uint64_t files = section_find(sections, "FILE").size,
           disk = supervisor->sandbox->options.limits.disk;
  uint64_t most = limit + limit / 4 + (files - files / 4 <= disk ? files : 0);
  if (!supervisor_send(supervisor, AMLA_MSG_SCRUB, AMLA_SCRUB_NOTHING, (AmlaBytes){0}, &reply) ||
      fields_u32(&reply.fields) > most) {
    machine_fail(machine, FAULT_MEMORY);
    return supervisor_fail(supervisor, doing, "it is damaged", error);
  }
  machine_set_memory_limit(machine, MAX(limit, machine_memory(machine) + ROOM_TO_RUN));
  return true;
}

static bool load_state(AmlaSandbox *sandbox, AmlaBytes sections, Text *lost, AmlaError *error) {
  Machine *machine = sandbox->machine;
  Fields image = fields_of(section_find(sections, "IMAG"));
  // An image that is too large for this sandbox may be mostly memory that was freed.
  bool use_image = fields_u64(&image) == machine_build(machine) && !image.broken;
  if (use_image &&
      machine_fits_snapshot(machine, fields_rest(image), sandbox->options.limits.memory))
    return machine_load_snapshot(machine, fields_rest(image)) ||
           container_fail_damaged(CONTAINER_SAVE, "its memory image", error);
  Supervisor supervisor;
  supervisor_begin(&supervisor, sandbox, machine,
                   supervisor_time_allowed(sandbox, 2 * sections.size));
  bool done = import_with_room(&supervisor, sections, lost, error);
  supervisor_end(&supervisor);
  return done;
}

// Brings the guest to where the run waited, checking that it writes and asks what it did before.
static bool replay_run(Supervisor *supervisor, AmlaBytes journal) {
  const Run *run = &supervisor->sandbox->run;
  Text out = {0}, err = {0};
  supervisor->out = &out;
  supervisor->err = &err;
  supervisor->room = run->out.size + run->err.size;
  Fields events = fields_of(journal);
  bool same = true;
  for (Event event; same && journal_read(&events, &event);)
    same = event.tag == EVENT_CALL ||
           (event.tag == EVENT_MESSAGE && supervisor_replay(supervisor, &event, &events));
  same = same && !events.broken && (!supervisor->dropped || run->stop) &&
         bytes_equal(text_view(&out), text_view(&run->out)) &&
         bytes_equal(text_view(&err), text_view(&run->err));
  supervisor->out = supervisor->err = NULL;
  text_free(&out);
  text_free(&err);
  return same;
}

static bool load_run(AmlaSandbox *sandbox, AmlaBytes sections, Text *lost, AmlaError *error) {
  Machine *machine = sandbox->machine;
  if (!waiting_read(sandbox, section_find(sections, "WAIT"), false) ||
      !decisions_read(&sandbox->run, section_find(sections, "LDGR")))
    return container_fail_damaged(CONTAINER_SAVE, "its waiting run", error);
  text_bytes(&sandbox->inherited, section_find(sections, "CONF"));
  // Version 1 stored the environment that the run began with.
  AmlaBytes env = configuration_read(text_view(&sandbox->inherited)).env;
  if (!env.size) env = configuration_read(text_view(&sandbox->configuration)).env;
  if (machine_send(machine, AMLA_MSG_ENVIRONMENT, &env, 1, &(Reply){0}))
    return container_fail_damaged(CONTAINER_SAVE, "its waiting run", error);
  if (!machine_mark(machine))
    return fail(error, AMLA_ERROR_ENGINE, "%s: the system has no memory for it", doing);
  Supervisor supervisor;
  supervisor_begin(&supervisor, sandbox, machine, supervisor_time_allowed(sandbox, sections.size));
  AmlaBytes journal = section_find(sections, "JRNL");
  bool same = replay_run(&supervisor, journal);
  machine_append(machine, journal, supervisor_end(&supervisor));
  // Under other limits the same bytes would load, so nothing is given up for these.
  if (!same && supervisor_limit(&supervisor)) return supervisor_fail(&supervisor, doing, "", error);
  // A roll-back would undo this, so `is_configured` stays false, and the next run sends it again.
  if (same)
    return sandbox_configure(sandbox, error) &&
           (!machine_send(machine, AMLA_MSG_RESEED, NULL, 0, &(Reply){0}) ||
            container_fail_damaged(CONTAINER_SAVE, "its waiting run", error));
  text_put(lost, "the run that was waiting: this release could not repeat it, so it has ended\n");
  sandbox->run.stop = AMLA_LIMIT_DIVERGED;
  machine_fail(machine, FAULT_CRASH);
  amla_next(sandbox);
  return sandbox_prepare(sandbox, error);
}

static bool is_mounted(const AmlaMounts *mounts, AmlaBytes wanted) {
  AmlaBytes paths = mounts ? mounts->paths : (AmlaBytes){0};
  for (AmlaBytes path; bytes_split(&paths, '\0', &path);)
    if (bytes_equal(path, wanted)) return true;
  return false;
}

static bool load(AmlaSandbox *sandbox, AmlaBytes sections, Text *lost, AmlaError *error) {
  Machine *machine = sandbox->machine;
  if (!result_read(sandbox, section_find(sections, "RSLT")))
    return container_fail_damaged(CONTAINER_SAVE, "its latest result", error);
  if (!load_state(sandbox, sections, lost, error)) return false;
  if (sandbox->options.record) machine_note(machine, &(Event){EVENT_LOADED});
  if (recording_undo_overflow(sandbox)) return recording_fail_full(sandbox, error);
  AmlaBytes paths = section_find(sections, "MNTS");
  for (AmlaBytes path; bytes_split(&paths, '\0', &path);)
    if (!is_mounted(sandbox->options.mounts, path))
      text_printf(lost, "mount %.*s: it was not given again, so only changed files can be read\n",
                  BYTES_ARG(path));
  AmlaBytes history = section_find(sections, "HIST");
  if (history.data && !history_read(&sandbox->gate.history, history))
    return container_fail_damaged(CONTAINER_SAVE, "its labels and trusted values", error);
  bool is_waiting = section_find(sections, "WAIT").data;
  // Its grant may have taken the saved one's id since the sandbox was made.
  sandbox->label.size = 0;
  audit_write_origin(&sandbox->label, &sandbox->gate);
  sandbox_audit(sandbox, "load");
  return (is_waiting ? load_run(sandbox, sections, lost, error)
                     : sandbox_prepare(sandbox, error)) &&
         budgets_load(sections, &sandbox->gate, error);
}

bool amla_load(AmlaSandbox *sandbox, AmlaBytes saved, AmlaLoaded *loaded, AmlaError *error) {
  AmlaBytes sections;
  if (!sandbox_is_unused(sandbox, error) ||
      !container_open(saved, CONTAINER_SAVE, &sections, error))
    return false;
  Text lost = {0};
  if (!load(sandbox, sections, &lost, error)) {
    // No call that it brought may be made.
    requests_abandon(sandbox);
    sandbox->run.active = false;
    machine_fail(sandbox->machine, FAULT_CRASH);
    text_free(&lost);
    return false;
  }
  *loaded = (AmlaLoaded){
      section_find(sections, "NOTE"), {text_string(&lost), lost.size}, sandbox->run.begun};
  return true;
}
