// Starts the parts of libgit2 that are linked, once, when the module is built.
#include "program.h"

#include <alloc.h>
#include <cache.h>
#include <filter.h>
#include <locale.h>
#include <mwindow.h>
#include <object.h>
#include <odb.h>
#include <pool.h>
#include <repository.h>
#include <runtime.h>
#include <sysdir.h>

extern size_t git_mwindow__window_size, git_mwindow__mapped_limit;

// Every long loop of libgit2 allocates, so this is where it takes stops.
static void *counted_malloc(size_t size, const char *file, int line) {
  (void)file, (void)line;
  program_work(10 + (int)(size >> 4));
  return malloc(size);
}

static void *counted_realloc(void *block, size_t size, const char *file, int line) {
  (void)file, (void)line;
  program_work(10);
  return realloc(block, size);
}

int git_allocator_global_init(void) {
  git__allocator = (git_allocator){counted_malloc, counted_realloc, free};
  return 0;
}

int program_boot(void) {
  static git_runtime_init_fn parts[] = {
      git_allocator_global_init, git_error_global_init,   git_threads_global_init,
      git_oid_global_init,       git_hash_global_init,    git_sysdir_global_init,
      git_filter_global_init,    git_mwindow_global_init, git_pool_global_init};
  if (git_runtime_init(parts, ARRAY_SIZE(parts)) < 0) return 1;
  // A mapping is a copy, so a pack is read through small windows.
  git_mwindow__window_size = 64 << 10;
  git_mwindow__mapped_limit = 16 << 20;
  git_cache__max_storage = 16 << 20;
  git_cache_set_max_object_size(GIT_OBJECT_TREE, 1 << 20);
  git_cache_set_max_object_size(GIT_OBJECT_COMMIT, 0);
  // Like git, this trusts that an object has the hash under which it is stored.
  git_odb__strict_hash_verification = false;
  git_object__strict_input_validation = false;
  git_repository__validate_ownership = false;
  return !setlocale(LC_CTYPE, "C.UTF-8");
}
