// Reading the directory of a zip archive.
#pragma once

#include "lib/calendar.h"

enum { ZIP_STORED = 0, ZIP_DEFLATED = 8 };

typedef struct {
  Str name;
  Str data; // as it is stored
  uint64_t size;
  uint32_t crc;
  uint32_t mode; // with the type, as in st_mode; 0 if the archive does not say
  int method;
  bool encrypted;
  int64_t mtime;
} ZipEntry;

typedef VEC(ZipEntry) ZipEntries;

// The entries point into `archive`. Times that name no zone are in `zone`. False if it is not a
// zip archive, or is damaged.
bool zip_read(Heap *heap, Str archive, const Zone *zone, ZipEntries *entries);
