// Stand-ins for the functions whose bodies the build writes. Each keeps alive what its real body
// uses, and in a file of their own they tell the optimiser nothing.
#include "pause.h"
#include "program.h"

#pragma clang diagnostic ignored "-Wunused-parameter"

// NOLINTBEGIN(misc-unused-parameters)
void pause_unwind(char *to, char *limit) { pause_on_overflow(); }
char *pause_unwound(void) { __builtin_trap(); }
char *pause_resume(char *frame) {
  pause_on_start();
  __builtin_trap();
}
int pause_barrier_count(void) { __builtin_trap(); }

size_t program_data_size(void) { __builtin_trap(); }
void program_data_read(void *to, size_t offset, size_t size) { __builtin_trap(); }
// NOLINTEND(misc-unused-parameters)
