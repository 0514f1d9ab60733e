// The offsets are those of PKWARE's APPNOTE, section 4.3.
#include "commands/archive/zip_format.h"

#include "lib/base/work.h"

enum { END_SIZE = 22, END64_SIZE = 56, LOCATOR_SIZE = 20, ENTRY_SIZE = 46, LOCAL_SIZE = 30 };
enum { EXTRA_ZIP64 = 1, COMMENT_SIZE_MAX = 0xFFFF };

// Little-endian, and 0 for what lies past the end.
static uint64_t number_at(Str data, size_t at, size_t size) {
  uint64_t value = 0;
  if (at + size > data.len) return 0;
  while (size--) value = value << 8 | (uint8_t)data.data[at + size];
  return value;
}

static Str from(Str data, uint64_t offset) { return str_drop(data, (size_t)MIN(offset, data.len)); }

static bool is_record(Str data, const char *signature, size_t size) {
  return data.len >= size && str_starts(data, str_from(signature));
}

static int64_t dos_time(uint32_t packed, const Zone *zone) {
  Civil civil = {.year = 1980 + (int)(packed >> 25),
                 .month = (int)(packed >> 21 & 15),
                 .day = (int)(packed >> 16 & 31),
                 .hour = (int)(packed >> 11 & 31),
                 .minute = (int)(packed >> 5 & 63),
                 .second = (int)(packed & 31) * 2};
  return zone_instant(zone, civil_as_utc(&civil));
}

// The size, the stored size and the offset, of which those that are too large are in an extra
// field.
enum { PLAIN_SIZE, STORED_SIZE, OFFSET, NUMBER_COUNT };

static void read_extras(Str extras, uint64_t numbers[NUMBER_COUNT], ZipEntry *entry) {
  while (extras.len >= 4) {
    uint64_t kind = number_at(extras, 0, 2);
    Str field = str_take(str_drop(extras, 4), (size_t)number_at(extras, 2, 2));
    extras = str_drop(extras, 4 + field.len);
    if (kind == ZIP_EXTRA_TIMES && field.len >= 5 && (field.data[0] & 1)) {
      entry->mtime = (int64_t)number_at(field, 1, 4);
    }
    for (int i = 0; kind == EXTRA_ZIP64 && i < NUMBER_COUNT; i++) {
      if (numbers[i] != UINT32_MAX) continue;
      numbers[i] = number_at(field, 0, 8);
      field = from(field, 8);
    }
  }
}

static bool read_entry(Str archive, Str *directory, const Zone *zone, ZipEntry *entry) {
  Str record = *directory;
  if (!is_record(record, "PK\1\2", ENTRY_SIZE)) return false;
  *entry =
      (ZipEntry){.name = str_take(from(record, ENTRY_SIZE), (size_t)number_at(record, 28, 2)),
                 .crc = (uint32_t)number_at(record, 16, 4),
                 .mode = record.data[5] == ZIP_SYSTEM_UNIX ? (uint32_t)number_at(record, 40, 2) : 0,
                 .method = (int)number_at(record, 10, 2),
                 .level = (int)(number_at(record, 8, 2) >> 1 & 3),
                 .encrypted = record.data[8] & 1,
                 .system = (uint8_t)record.data[5],
                 .version = (uint8_t)record.data[4],
                 .dos_flags = (uint8_t)record.data[38],
                 .is_text = record.data[36] & 1,
                 .has_extras = number_at(record, 30, 2) > 0,
                 .has_trailer = record.data[8] & 8,
                 .mtime = dos_time((uint32_t)number_at(record, 12, 4), zone)};
  uint64_t numbers[] = {number_at(record, 24, 4), number_at(record, 20, 4),
                        number_at(record, 42, 4)};
  Str extras =
      str_take(from(record, ENTRY_SIZE + entry->name.len), (size_t)number_at(record, 30, 2));
  read_extras(extras, numbers, entry);
  *directory = from(record, ENTRY_SIZE + entry->name.len + extras.len + number_at(record, 32, 2));

  Str local = from(archive, numbers[OFFSET]);
  if (!is_record(local, "PK\3\4", LOCAL_SIZE)) return false;
  entry->data = from(local, LOCAL_SIZE + number_at(local, 26, 2) + number_at(local, 28, 2));
  entry->size = numbers[PLAIN_SIZE];
  if (numbers[STORED_SIZE] > entry->data.len) return false;
  entry->data.len = (size_t)numbers[STORED_SIZE];
  return true;
}

bool zip_read(Heap *heap, Str archive, const Zone *zone, ZipEntries *entries) {
  if (archive.len < END_SIZE) return false;
  size_t at = archive.len - END_SIZE;
  for (size_t skipped = 0; !is_record(from(archive, at), "PK\5\6", END_SIZE); at--, skipped++) {
    if (at == 0 || skipped == COMMENT_SIZE_MAX) return false;
  }
  uint64_t count = number_at(archive, at + 10, 2);
  uint64_t offset = number_at(archive, at + 16, 4);
  if (at >= LOCATOR_SIZE && is_record(from(archive, at - LOCATOR_SIZE), "PK\6\7", LOCATOR_SIZE)) {
    Str end = from(archive, number_at(archive, at - LOCATOR_SIZE + 8, 8));
    if (!is_record(end, "PK\6\6", END64_SIZE)) return false;
    count = number_at(end, 32, 8);
    offset = number_at(end, 48, 8);
  }
  for (Str directory = from(archive, offset); count > 0; count--) {
    ZipEntry entry;
    if (work_interrupted(20) || !read_entry(archive, &directory, zone, &entry)) return false;
    vec_push(heap, entries, entry);
  }
  return true;
}

Flow zip_unreadable(Task *task, const char *path, Err err) {
  return command_error(task, ZIP_STATUS_NO_ARCHIVE, "cannot find or open %s: %s", path,
                       err_text(err));
}
