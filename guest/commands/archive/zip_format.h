// Reading the directory of a zip archive.
#pragma once

#include "lib/time/calendar.h"

enum { ZIP_STORED = 0, ZIP_DEFLATED = 8 };
enum { ZIP_SYSTEM_DOS = 0, ZIP_SYSTEM_UNIX = 3, ZIP_EXTRA_TIMES = 0x5455 };

typedef struct {
  Str name;
  Str data; // as it is stored
  uint64_t size;
  uint32_t crc;
  uint32_t mode; // with the type, as in st_mode; 0 if the archive does not say
  int method;
  int level; // of deflate: normal, maximum, fast or fastest
  bool encrypted, from_dos;
  int64_t mtime;
} ZipEntry;

typedef VEC(ZipEntry) ZipEntries;

static inline bool zip_is_supported(const ZipEntry *entry) {
  return !entry->encrypted && (entry->method == ZIP_STORED || entry->method == ZIP_DEFLATED);
}

// The entries point into `archive`. Times that name no zone are in `zone`. False if it is not a
// zip archive, or is damaged.
bool zip_read(Heap *heap, Str archive, const Zone *zone, ZipEntries *entries);
