// What a fuzzing program gives libFuzzer through entry.c. FUZZ_TARGET names the target to run.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// The program ends with this status when the guest runs out of memory. That is no fault, but only
// WebAssembly can be rolled back, so run.py starts the program again.
enum { STATUS_START_AGAIN = 3 };

#define REQUIRE(condition)                                                                         \
  ((condition)                                                                                     \
       ? (void)0                                                                                   \
       : ((void)fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

void fuzz_begin(const char *target);
void fuzz_one(const char *data, size_t size);
_Noreturn void fuzz_end(int status);
// For programs.c. The data must last until the next call.
void fuzz_set_program(const char *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
