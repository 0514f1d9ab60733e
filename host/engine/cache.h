// The cache of compiled modules. Its files are native code, so only the user may have written them.
#pragma once

#include "base/text.h"

#include <stdio.h>

#define CACHE_SUFFIX ".cwasm"
enum { CACHE_FILES_KEPT = 24 };

bool cache_read_file(const char *path, Text *contents, AmlaError *error);
// The module's hash.
bool cache_module_build(const char *module_path, uint64_t *build, AmlaError *error);
// The file for this module, this copy of the engine and this processor.
void cache_choose_path(const AmlaSetup *setup, uint64_t build, Text *path);
// A stored file is given this as its time, which any later write destroys. So damage is noticed
// without reading the file.
int64_t cache_seal(uint64_t size);

// Each system has its own of these.
FILE *cache_open(const char *path);
bool cache_is_trusted(const char *path);
bool cache_store(const char *path, AmlaBytes code);
