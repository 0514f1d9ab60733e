// The host's side of abi/process.h, where no program is installed.
#include "abi/process.h"
#include "lib/base/err.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

// NOLINTBEGIN(misc-unused-parameters)
int32_t amla_host_process_new(const char *name, uint32_t size) { return -ERR_NOENT; }

int32_t amla_host_process_step(uint32_t process, uint32_t argument) { abort(); }

int32_t amla_host_process_copy(uint32_t process, uint32_t direction, uint32_t address, void *data,
                               uint32_t size) {
  abort();
}

void amla_host_process_free(uint32_t process) { abort(); }
// NOLINTEND(misc-unused-parameters)
