// Mounts are refused. Junctions, short names, streams and device names each lead out of a folder in
// ways of their own, and none of them is guarded against here.
#include "base/text.h"

AmlaMounts *amla_mounts_open(AmlaBytes pairs, AmlaError *error) {
  (void)pairs;
  fail(error, AMLA_ERROR_INVALID,
       "mounts are not supported on Windows: write the files into the sandbox instead");
  return NULL;
}

void amla_mounts_close(AmlaMounts *mounts) { (void)mounts; }
