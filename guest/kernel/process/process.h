// Processes: instances of programs, which are modules of their own. A task stands for each.
#pragma once

#include "kernel/command.h"
#include "lib/base/scrub.h"

// A command that runs the program `module`. The program parses its own options.
#define PROGRAM_COMMAND(word, module, usage_text, summary_text)                                    \
  {.name = (word), .usage = (usage_text), .summary = (summary_text), .program = (module)}

// A child that runs the program with its `name` and `argv`.
Task *process_task(Task *parent, const char *program);

// A process that lasts from run to run, and serves one job at a time: see program_next_job. It
// starts with its first job, and again with the next job after it has exited or been ended.
typedef struct {
  const char *program;
  struct Process *process; // NULL while there is none
} Lasting;

// These three are for the task that stands for the process during a job. It gives the job its
// descriptors, place and environment, and has the place that the job left.
void lasting_begin(Lasting *lasting, Task *task, uint32_t kind, Str data);
// At STEP_DONE, `task->status` is the job's, and its reply has been appended to `reply` if not
// NULL.
Step lasting_step(Lasting *lasting, Task *task, Buf *reply);
// Call this from the task's `destroy`. A job that is not done is stopped: see program_on_stop.
void lasting_end(Lasting *lasting, Task *task);

// Does a whole job between runs, and returns its status. The job has no descriptors 0 to 2, and is
// stopped if it waits.
int lasting_ask(Lasting *lasting, uint32_t kind, Str data, Buf *reply);
// If there is a process: has it zero its freed memory, by that job, and claims what its open files
// hold.
void lasting_scrub(Lasting *lasting, uint32_t kind, Scrub *scrub);

// Makes each process call program_on_reseed.
void processes_reseed(void);
