// Mounts, whose stores are JavaScript's: see web/src/folder-node.ts.
#include "mount/mount.h"
#include "web/web.h"

#include <fnmatch.h>

WEB_IMPORT(mountAsk)
int32_t js_mount_ask(void *number, AmlaMountQuestion kind, const char *path, size_t size,
                     double offset, char *answer, uint32_t room);

bool mounts_are_supported(AmlaError *error) {
  (void)error;
  return true;
}

bool folder_open(AmlaStore *store, AmlaBytes path, AmlaBytes exclude, AmlaError *error) {
  (void)store, (void)path, (void)exclude;
  return fail(error, AMLA_ERROR_INVALID, "a mount needs a store here");
}

bool name_matches(AmlaBytes pattern, AmlaBytes name) {
  Text ended_pattern = {0}, ended_name = {0};
  text_bytes(&ended_pattern, pattern);
  text_bytes(&ended_name, name);
  bool matches = fnmatch(text_string(&ended_pattern), text_string(&ended_name), FNM_CASEFOLD) == 0;
  text_free(&ended_pattern);
  text_free(&ended_name);
  // A name such as "[id].ts" also stands for itself.
  return matches || bytes_equal(pattern, name);
}

static int32_t ask(void *context, AmlaMountQuestion kind, AmlaBytes path, uint64_t offset,
                   char *answer, uint32_t room) {
  return js_mount_ask(context, kind, path.data, path.size, (double)offset, answer, room);
}

// Gives `mounts`, which are made if they are NULL.
AMLA_EXPORT(mountsAdd)
void web_mounts_add(AmlaMounts *mounts, void *number, const char *path, size_t path_size,
                    const char *exclude, size_t exclude_size, bool read_only) {
  AmlaError error;
  if (!mounts) mounts = amla_mounts_open(BYTES(""), &error);
  AmlaMount mount = {{path, path_size}, {0}, {exclude, exclude_size}, read_only, {number, ask}};
  give_address(mounts);
  if (!amla_mounts_add(mounts, &mount, &error)) give_error(&error);
}

// The same.
AMLA_EXPORT(packagesAdd)
void web_packages_add(AmlaMounts *mounts, void *number, const char *folder, size_t size) {
  AmlaError error;
  if (!mounts) mounts = amla_mounts_open(BYTES(""), &error);
  give_address(mounts);
  AmlaStore store = {number, ask};
  if (!amla_mounts_add_packages(mounts, (AmlaBytes){folder, size}, &store, &error))
    give_error(&error);
}

AMLA_EXPORT(diff) void web_diff(AmlaSandbox *sandbox, const char *path, size_t size) {
  AmlaError error;
  give_or_fail(amla_diff(sandbox, (AmlaBytes){path, size}, &error), &error);
}
