// Environments: counted and immutable, so that starting a task copies nothing.
#pragma once

#include "lib/base/str.h"

#define DEFAULT_PATH "/usr/bin:/bin"
// Like all that the sandbox says of itself, this does not come from the host.
#define HOST_NAME "sandbox"
// What `uname` says. Scripts ask for "Linux" to choose GNU's options over BSD's, which is right
// here.
#define SYSTEM_NAMES "Linux", HOST_NAME, "0.0.0-amla", "amla-sandbox", "wasm32"

typedef struct {
  uint32_t refs;
  size_t count;
  char *entries[]; // "NAME=value"
} Env;

// Copies the entries.
Env *env_create(char *const *entries, size_t count);
Env *env_retain(Env *env);
// Accepts NULL.
void env_release(Env *env);
// The value, or NULL.
const char *env_get(const Env *env, const char *name);
// Whether the locale is set to C or POSIX, where each byte is a character.
bool env_uses_bytes(const Env *env);
// The same for variables that are kept in another way. The reader gives NULL for one that is unset.
typedef const char *VariableReader(void *variables, const char *name);
bool locale_uses_bytes(VariableReader *read, void *variables);
