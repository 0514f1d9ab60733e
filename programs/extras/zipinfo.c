// Info-ZIP's zipinfo, which needs only an archive's central directory.
#include "extras.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <time.h>

enum { STATUS_NO_ARCHIVE = 9, STATUS_USAGE = 10, STATUS_NO_MATCH = 11 };
enum { END_SIZE = 22, ENTRY_SIZE = 46, SYSTEM_DOS = 0, SYSTEM_UNIX = 3, EXTRA_TIMES = 0x5455 };
enum { STORED = 0, DEFLATED = 8, DOS_READ_ONLY = 1, DOS_FOLDER = 16, DOS_ARCHIVE = 32 };

typedef struct {
  int format; // its option's letter, or 0
  bool header, totals, sortable_times;
} Settings;

static uint32_t number_at(const char *at, size_t size) {
  uint32_t number = 0;
  memcpy(&number, at, size);
  return number;
}

static void print_mode(const char *entry) {
  uint32_t mode = number_at(entry + 40, 2), dos = number_at(entry + 38, 1);
  if (entry[5] != SYSTEM_UNIX) {
    printf("%cr%c%c%c--   ", dos & DOS_FOLDER ? 'd' : '-', dos & DOS_READ_ONLY ? '-' : 'w',
           dos & DOS_FOLDER ? 'x' : '-', dos & DOS_ARCHIVE ? 'a' : '-');
    return;
  }
  putchar("?pc?d?b?-?l?s???"[mode >> 12]);
  for (int who = 2; who >= 0; who--) {
    uint32_t bits = mode >> 3 * who, special = mode >> (9 + who) & 1;
    printf("%c%c%c", bits & 4 ? 'r' : '-', bits & 2 ? 'w' : '-',
           (who ? "-xSs" : "-xTt")[(bits & 1) + 2 * special]);
  }
}

static void print_time(const Settings *settings, const char *entry) {
  int day = (int)number_at(entry + 14, 2), time = (int)number_at(entry + 12, 2);
  struct tm civil = {.tm_year = 80 + (day >> 9),
                     .tm_mon = ((day >> 5 & 15) + 11) % 12,
                     .tm_mday = day & 31,
                     .tm_hour = time >> 11,
                     .tm_min = time >> 5 & 63,
                     .tm_sec = (time & 31) * 2};
  const char *extras = entry + ENTRY_SIZE + number_at(entry + 28, 2);
  for (size_t at = 0; at + 9 <= number_at(entry + 30, 2); at += 4 + number_at(extras + at + 2, 2))
    if (number_at(extras + at, 2) == EXTRA_TIMES && extras[at + 4] & 1)
      localtime_r(&(time_t){number_at(extras + at + 5, 4)}, &civil);
  char text[64] = "";
  strftime(text, sizeof text, settings->sortable_times ? " %Y%m%d.%H%M%S " : " %y-%b-%d %R ",
           &civil);
  fputs(text, stdout);
}

static void print_details(const Settings *settings, const char *entry) {
  uint32_t version = number_at(entry + 4, 1), flags = number_at(entry + 8, 2),
           method = number_at(entry + 10, 2);
  print_mode(entry);
  printf(" %2u.%u %s %8u %c%c", version / 10, version % 10,
         entry[5] == SYSTEM_UNIX  ? "unx"
         : entry[5] == SYSTEM_DOS ? "fat"
                                  : "???",
         number_at(entry + 24, 4), "btBT"[(entry[36] & 1) + 2 * (flags & 1)],
         "-xlX"[(number_at(entry + 30, 2) != 0) + (flags >> 2 & 2)]);
  if (settings->format == 'l') printf(" %8u", number_at(entry + 20, 4));
  if (method == DEFLATED)
    printf(" def%c", "NXFS"[flags >> 1 & 3]);
  else
    printf(method == STORED ? " stor" : " u%03u", method);
  print_time(settings, entry);
}

static bool is_wanted(char **globs, const char *name) {
  for (char **glob = globs; *glob; glob++)
    if (fnmatch(*glob, name, 0) == 0) return true;
  return !*globs;
}

static int refuse(const char *path) {
  return complain(STATUS_NO_ARCHIVE,
                  "%s is not a zip file, is damaged, or is zip64, which `unzip -v` lists", path);
}

static int list(const Settings *settings, const char *path, Bytes archive, char **globs) {
  size_t end = archive.size < END_SIZE ? 0 : archive.size - END_SIZE;
  while (end && archive.size - end < END_SIZE + UINT16_MAX &&
         memcmp(archive.data + end, "PK\5\6", 4) != 0)
    end--;
  if (!end || memcmp(archive.data + end, "PK\5\6", 4) != 0) return refuse(path);
  size_t left = number_at(archive.data + end + 10, 2), at = number_at(archive.data + end + 16, 4),
         count = 0;
  if (left == UINT16_MAX) return refuse(path);
  bool is_bare = settings->format == '1';
  bool lists = settings->format || *globs || !(settings->header || settings->totals);
  bool is_whole = lists && !*globs;
  if (!is_bare && (settings->header || is_whole))
    printf("Archive:  %s\nZip file size: %zu bytes, number of entries: %zu\n", path, archive.size,
           left);
  uint64_t size = 0, stored = 0;
  for (; left; left--, program_work(100)) {
    if (at > end || end - at < ENTRY_SIZE || memcmp(archive.data + at, "PK\1\2", 4) != 0)
      return refuse(path);
    const char *entry = archive.data + at;
    at +=
        ENTRY_SIZE + number_at(entry + 28, 2) + number_at(entry + 30, 2) + number_at(entry + 32, 2);
    if (at > end || number_at(entry + 24, 4) == UINT32_MAX) return refuse(path);
    static char name[UINT16_MAX + 1];
    *(char *)mempcpy(name, entry + ENTRY_SIZE, number_at(entry + 28, 2)) = '\0';
    if (!is_wanted(globs, name)) continue;
    count++;
    size += number_at(entry + 24, 4);
    stored += number_at(entry + 20, 4);
    if (lists && !is_bare) print_details(settings, entry);
    if (lists) puts(name);
  }
  if (!is_bare && (settings->totals || is_whole))
    printf("%zu file%s, %" PRIu64 " bytes uncompressed, %" PRIu64 " bytes compressed:  %.1f%%\n",
           count, count == 1 ? "" : "s", size, stored,
           size ? 100 * ((double)size - (double)stored) / (double)size : 0);
  return count || !*globs ? 0
                          : complain(STATUS_NO_MATCH, "caution: filename not matched:  %s", *globs);
}

static int run(int argc, char **argv) {
  Settings settings = {0};
  for (int letter; (letter = next_option(argc, argv, "1slhtT", NULL)) >= 0;) {
    if (strchr("1sl", letter)) settings.format = letter;
    settings.header |= letter == 'h';
    settings.totals |= letter == 't';
    settings.sortable_times |= letter == 'T';
  }
  const char *path = argv[optind];
  if (!path) usage_error("no archive was given");
  Bytes archive;
  if (read_whole(path, &archive)) return list(&settings, path, archive, argv + optind + 1);
  return complain(STATUS_NO_ARCHIVE, "cannot find or open %s: %s", path, strerror(errno));
}

const Tool tool_zipinfo = {
    "zipinfo", run, STATUS_USAGE,
    "[OPTION]... ARCHIVE [GLOB]...\nList a zip archive in detail.\n\n"
    "  -1      only the names\n  -l      with the compressed sizes\n"
    "  -h, -t  the header, or the totals\n  -T      times as yyyymmdd.hhmmss\n"};
