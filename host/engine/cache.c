#include "engine/cache.h"

#include <errno.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#endif

// make_image.py ends the module with this and its hash, so that a start need not read it all.
#define BUILD_MARK "amla-build"

// It is a whole, even number of seconds in 2001, since FAT, HFS+, tar files and container images
// keep nothing finer.
int64_t cache_seal(uint64_t size) { return 1000000000 + 2 * (int64_t)(size % 999983); }

bool cache_can_store(const char *path) {
  Text trial = {0};
  text_printf(&trial, "%s.trial", path);
  bool stored = cache_store(trial.data, BYTES("trial"));
  if (stored) (void)remove(trial.data);
  text_free(&trial);
  return stored;
}

bool cache_read_file(const char *path, Text *contents, AmlaError *error) {
  FILE *file = cache_open(path);
  if (!file) return fail(error, AMLA_ERROR_ENGINE, "cannot read %s: %s", path, strerror(errno));
  for (size_t got = 1; got; contents->size += got)
    got = fread(text_reserve(contents, 1 << 20), 1, 1 << 20, file);
  (void)fclose(file);
  return true;
}

// Reads from the start of a file or, with `from_end`, its last bytes. Returns the file's size.
static long read_edge(const char *path, bool from_end, char *data, size_t size) {
  FILE *file = cache_open(path);
  if (!file) return 0;
  long whole = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
  bool found = fseek(file, from_end ? whole - (long)size : 0, SEEK_SET) == 0 &&
               fread(data, size, 1, file) == 1;
  (void)fclose(file);
  return found ? whole : 0;
}

enum { MARK_SIZE = sizeof BUILD_MARK - 1, ENDING_SIZE = MARK_SIZE + sizeof(uint64_t) };

static bool read_mark(const char *ending, uint64_t *build) {
  memcpy(build, ending + MARK_SIZE, sizeof *build);
  return memcmp(ending, BUILD_MARK, MARK_SIZE) == 0;
}

uint64_t cache_build_of(AmlaBytes module) {
  uint64_t build;
  if (module.size >= ENDING_SIZE && read_mark(module.data + module.size - ENDING_SIZE, &build))
    return build;
  return bytes_hash(module, 0);
}

bool cache_module_build(const char *module_path, uint64_t *build, AmlaError *error) {
  char ending[ENDING_SIZE];
  if (read_edge(module_path, true, ending, sizeof ending) && read_mark(ending, build)) return true;
  Text whole = {0};
  bool found = cache_read_file(module_path, &whole, error);
  *build = cache_build_of(text_view(&whole));
  text_free(&whole);
  return found;
}

static uint64_t processor_features(void) {
#if defined(__x86_64__)
  unsigned words[8] = {0};
  __cpuid(1, words[0], words[1], words[2], words[3]);
  __cpuid_count(7, 0, words[4], words[5], words[6], words[7]);
  words[1] = 0; // which core this is
  return bytes_hash((AmlaBytes){(char *)words, sizeof words}, 0);
#elif defined(__linux__)
  return getauxval(AT_HWCAP);
#else
  return 0;
#endif
}

uint64_t cache_fingerprint(const char *wasmtime_path, bool uses_signals, bool has_safepoints) {
  // The library has no call for its version, but its headers differ in every build.
  char headers[4096] = {0};
  long size = read_edge(wasmtime_path, false, headers, sizeof headers);
  uint64_t seed = (uint64_t)size << 2 | (uint64_t)has_safepoints << 1 | uses_signals;
  uint64_t library = bytes_hash((AmlaBytes){headers, sizeof headers}, seed);
  return library << 32 | (uint32_t)processor_features();
}

void cache_choose_path(Text *path, const char *folder, const char *name, uint64_t build,
                       uint64_t fingerprint) {
  text_printf(path, "%s/%s-%016llx-%016llx" CACHE_SUFFIX, folder, name, (unsigned long long)build,
              (unsigned long long)fingerprint);
}
