// The cache of compiled modules. Its files are native code, so only the user may have written them.
#pragma once

#include "base/text.h"

#include <stdio.h>

#define CACHE_SUFFIX ".cwasm"
enum { CACHE_FILES_KEPT = 64 };

bool cache_read_file(const char *path, Text *contents, AmlaError *error);
// A module's hash, from its bytes or its file.
uint64_t cache_build_of(AmlaBytes module);
bool cache_module_build(const char *module_path, uint64_t *build, AmlaError *error);
// Tells apart copies of wasmtime, processors, and the two ways of trapping.
uint64_t cache_fingerprint(const char *wasmtime_path, bool uses_signals, bool has_safepoints);
void cache_choose_path(Text *path, const char *folder, const char *name, uint64_t build,
                       uint64_t fingerprint);
// A stored file is given this as its time, which any later write destroys. So damage is noticed
// without reading the file.
int64_t cache_seal(uint64_t size);
bool cache_can_store(const char *path);

// Each system has its own of these.
FILE *cache_open(const char *path);
bool cache_is_trusted(const char *path);
bool cache_store(const char *path, AmlaBytes code);
