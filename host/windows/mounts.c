// Mounts are refused. Junctions, short names, streams and device names each lead out of a folder in
// ways of their own, and none of them is guarded against here.
#include "mount/mount.h"

bool mounts_are_supported(AmlaError *error) {
  return fail(error, AMLA_ERROR_INVALID,
              "mounts are not supported on Windows: write the files into the sandbox instead");
}

bool folder_open(AmlaStore *store, AmlaBytes path, AmlaBytes exclude, AmlaError *error) {
  (void)store, (void)path, (void)exclude;
  return mounts_are_supported(error);
}

bool name_matches(AmlaBytes pattern, AmlaBytes name) { return bytes_equal(pattern, name); }
