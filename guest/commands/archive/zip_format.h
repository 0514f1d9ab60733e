// Reading the directory of a zip archive.
#pragma once

#include "kernel/command.h"
#include "lib/time/calendar.h"

enum { ZIP_STORED = 0, ZIP_DEFLATED = 8 };
enum { ZIP_SYSTEM_DOS = 0, ZIP_SYSTEM_UNIX = 3, ZIP_EXTRA_TIMES = 0x5455 };

// Info-ZIP's statuses and messages.
enum { ZIP_STATUS_WARNING = 1, ZIP_STATUS_DAMAGED = 2, ZIP_STATUS_NO_ARCHIVE = 9 };
enum { ZIP_STATUS_USAGE = 10, ZIP_STATUS_NO_MATCH = 11, ZIP_STATUS_CANNOT_WRITE = 50 };
enum { ZIP_STATUS_UNSUPPORTED = 81 };
#define ZIP_DAMAGED "%s is not a zip file, or is damaged"
#define ZIP_NOT_MATCHED "caution: filename not matched:  %s"

typedef struct {
  Str name;
  Str data; // as it is stored
  uint64_t size;
  uint32_t crc;
  uint32_t mode; // with the type, as in st_mode; 0 if the archive does not say
  int method;
  int level;           // of deflate: normal, maximum, fast or fastest
  int system, version; // of the program that made it
  uint8_t dos_flags;
  bool encrypted, is_text, has_extras, has_trailer;
  int64_t mtime;
} ZipEntry;

typedef VEC(ZipEntry) ZipEntries;

static inline bool zip_is_supported(const ZipEntry *entry) {
  return !entry->encrypted && (entry->method == ZIP_STORED || entry->method == ZIP_DEFLATED);
}

static inline double zip_percent_saved(uint64_t size, uint64_t stored) {
  return size ? 100 * ((double)size - (double)stored) / (double)size : 0;
}

// For a Command's `unreadable`.
Flow zip_unreadable(Task *task, const char *path, Err err);

// The entries point into `archive`. Times that name no zone are in `zone`. False if it is not a
// zip archive, or is damaged.
bool zip_read(Heap *heap, Str archive, const Zone *zone, ZipEntries *entries);
