// The sandbox's settings, and the life of one run.
#pragma once

#include "kernel/task.h"

typedef struct {
  Env *env;          // the defaults, and over them the host's
  Slice tools;       // see AMLA_MSG_CONFIGURE
  uint32_t js_stack; // how much of the C stack JavaScript may use
  uint32_t version;  // goes up whenever the host changes these
} Settings;

extern Settings settings;

// Makes a run's main task, with descriptors 0 to 2, place_home() and the settings' environment.
Task *run_main_task(const TaskType *type, size_t state_size);

// All languages share one current folder. The first moves the main task there, unless it has been
// removed, and says whether that was a move. The second is for the task's `destroy`.
bool run_enter_folder(Task *task);
void run_leave_folder(Task *task);
// NULL before the first run.
const Place *run_folder(void);

// These two are for the main task to say what ended its script.
void run_note_denial(void);
void run_note_limit(AmlaLimit limit);

// Attaches a file to the run's result. False if that would pass the limits of abi.h.
bool run_attach(Str name, Str data);

// Whether any task has written to the host's stdout in this run.
bool run_has_printed(void);
// Writes to the host's stderr, wherever the script's goes.
void run_tell_host(const char *message);

// The rest is for the message handlers.
void run_begin(Slice input);
void run_stop(void);
AmlaStepCode run_step(Buf *reply);
void run_resume(uint32_t id, AmlaOutcome outcome, Slice value);
