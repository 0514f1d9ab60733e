// Defining what the C library would import from WASI keeps those imports out of the module. The
// guest never uses them, except on a library's way to abort().
#ifdef __wasm__

#include "abi/abi.h"

enum { NOT_SUPPORTED = 58 };

#define REFUSE(name, ...)                                                                          \
  int32_t __imported_wasi_snapshot_preview1_##name(__VA_ARGS__) { return NOT_SUPPORTED; }

#pragma clang diagnostic ignored "-Wunused-parameter"
REFUSE(fd_write, int32_t fd, int32_t parts, int32_t count, int32_t written)
REFUSE(fd_close, int32_t fd)
REFUSE(fd_seek, int32_t fd, int64_t offset, int32_t whence, int32_t position)
REFUSE(fd_fdstat_get, int32_t fd, int32_t stat)
REFUSE(clock_time_get, int32_t clock, int64_t precision, int32_t time)

_Noreturn void __imported_wasi_snapshot_preview1_proc_exit(int32_t status) {
  amla_host_abort(AMLA_ABORT_BUG);
}

char *getenv(const char *name) { return 0; }

#endif
