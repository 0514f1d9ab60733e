// The boundary between the kernel module, the host and programs.
//
// A program is a module of its own, and a process is an instance of it. The host only carries calls
// and bytes between a process and the kernel, so none of this is journaled. What the system calls
// mean is between the kernel and programs/runtime.
#pragma once

#include "abi/abi.h"

// How many processes a sandbox can have at once. They are numbered from 0.
enum { AMLA_PROCESSES_MAX = 24, AMLA_PROGRAM_NAME_MAX = 31 };

// A system call that returns this does not come back: the process is left where it is, its step
// gives the same value, and it can then only be copied from and freed.
#define AMLA_PROCESS_ENDED INT32_MIN

typedef enum { AMLA_COPY_FROM_PROCESS, AMLA_COPY_TO_PROCESS } AmlaCopy;

// What the kernel imports

// Starts the program of that name from its ready image. Returns the lowest free number, or a Linux
// errno negated: ENOENT if it is not installed, and EAGAIN if no number is free.
AMLA_IMPORT(process_new) int32_t amla_host_process_new(const char *name, uint32_t size);
// Calls the process's `step`. A process that is in a step cannot be stepped or freed.
AMLA_IMPORT(process_step) int32_t amla_host_process_step(uint32_t process, uint32_t argument);
// Returns 0, or EFAULT negated if the bytes at `address` are not all in the process's memory.
AMLA_IMPORT(process_copy)
int32_t amla_host_process_copy(uint32_t process, uint32_t direction, uint32_t address, void *data,
                               uint32_t size);
AMLA_IMPORT(process_free) void amla_host_process_free(uint32_t process);

// What the kernel exports. It is called only within process_step, for that process.

AMLA_EXPORT(syscall)
int32_t amla_syscall(uint32_t number, uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e,
                     uint32_t f);

// A program exports its `memory` and `int32_t step(uint32_t argument)`. Its one import is
// `amla.sys`, which has the type of amla_syscall. Between steps its memory is all of its state: its
// table never changes, and `step` sets every global before it reads one.
//
// One memory limit covers the kernel and what each process adds to its image. Past it,
// `memory.grow` fails or the host rolls the run back.
