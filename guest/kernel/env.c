#include "kernel/env.h"

Env *env_create(char *const *entries, size_t count) {
  size_t size = size_add(sizeof(Env), size_mul(count, sizeof(char *)));
  size_t text_start = size;
  for (size_t i = 0; i < count; i++) size = size_add(size, strlen(entries[i]) + 1);
  Env *env = heap_alloc(&sandbox_heap, size);
  *env = (Env){1, count};
  char *text = (char *)env + text_start;
  for (size_t i = 0; i < count; i++) {
    env->entries[i] = text;
    text = stpcpy(text, entries[i]) + 1;
  }
  return env;
}

Env *env_retain(Env *env) {
  env->refs++;
  return env;
}

void env_release(Env *env) {
  if (env && --env->refs == 0) heap_free(&sandbox_heap, env);
}

const char *env_get(const Env *env, const char *name) {
  size_t len = strlen(name);
  for (size_t i = 0; i < env->count; i++) {
    const char *entry = env->entries[i];
    if (entry[0] == name[0] && strncmp(entry, name, len) == 0 && entry[len] == '=')
      return entry + len + 1;
  }
  return NULL;
}

bool locale_uses_bytes(VariableReader *read, void *variables) {
  static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const char *locale = read(variables, names[i]);
    if (locale && *locale) return strcmp(locale, "C") == 0 || strcmp(locale, "POSIX") == 0;
  }
  return false;
}

static const char *read_entry(void *env, const char *name) { return env_get(env, name); }

bool env_uses_bytes(const Env *env) { return locale_uses_bytes(read_entry, (void *)env); }
