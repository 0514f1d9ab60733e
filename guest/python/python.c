// Runs are jobs of one process that lasts, and holds their variables. The commands start others.
#include "python/python.h"

#include "abi/python.h"
#include "kernel/process/process.h"
#include "kernel/run.h"
#include "lib/base/wire.h"

static Lasting session = {.program = "python"};

static Step step(Task *task) {
  Buf *has_value = task->state;
  Step result = lasting_step(&session, task, has_value);
  if (result != STEP_DONE) return result;
  if (has_value->len == 0 || task->status != 0 || run_has_printed()) return STEP_DONE;
  has_value->len = 0;
  lasting_begin(&session, task, AMLA_PYTHON_SHOW_VALUE, STR(""));
  return STEP_MORE;
}

static void destroy(Task *task) {
  lasting_end(&session, task);
  if (!session.process) run_tell_host("amla: Python has ended, so its variables are gone\n");
  run_leave_folder(task);
}

void python_start(Str script, bool shows_value) {
  static const TaskType type = {step, destroy};
  Task *task = run_main_task(&type, sizeof(Buf));
  task->title = "python3";
  run_enter_folder(task);
  *(Buf *)task->state = (Buf){.heap = &task->heap};
  lasting_begin(&session, task, shows_value ? AMLA_PYTHON_RUN_FOR_VALUE : AMLA_PYTHON_RUN, script);
}

void python_export(Buf *out, Buf *lost) {
  if (!session.process) return;
  Buf reply = {.heap = &sandbox_heap};
  int status = lasting_ask(&session, AMLA_PYTHON_EXPORT, STR(""), &reply);
  Fields fields = {reply.data, reply.len, false};
  Str data = wire_read_bytes(&fields);
  if (status != 0 || fields.broken) {
    buf_text(lost, "every variable: reading them failed\n");
  } else {
    buf_str(out, data);
    buf_str(lost, wire_rest(&fields));
  }
  buf_free(&reply);
}

Err python_import(Str data) {
  int status = lasting_ask(&session, AMLA_PYTHON_IMPORT, data, NULL);
  return status == ERR_NONE || status == ERR_NOENT ? (Err)status : ERR_INVAL;
}

void python_collect(void) {
  if (session.process) lasting_ask(&session, AMLA_PYTHON_COLLECT, STR(""), NULL);
}

void python_scrub(Scrub *scrub) { lasting_scrub(&session, AMLA_PYTHON_SCRUB, scrub); }

#define USAGE "[OPTION]... [-c COMMAND | -m MODULE | FILE | -] [ARGUMENT]..."
#define SUMMARY "run Python 3.13, with variables of its own\n`python3 -h` lists the options."

const Command cmd_python3 = PROGRAM_COMMAND("python3", "python", USAGE, SUMMARY);
const Command cmd_python = PROGRAM_COMMAND("python", "python", USAGE, SUMMARY);

#define PIP_USAGE "install | list | show | freeze | check [ARGUMENT]..."
#define PIP_SUMMARY "tell which Python packages are here; it cannot install others"

const Command cmd_pip3 = PROGRAM_COMMAND("pip3", "python", PIP_USAGE, PIP_SUMMARY);
const Command cmd_pip = PROGRAM_COMMAND("pip", "python", PIP_USAGE, PIP_SUMMARY);

const Command cmd_pdftotext =
    PROGRAM_COMMAND("pdftotext", "python", "[OPTION]... [FILE]...", "take the text from a PDF");
