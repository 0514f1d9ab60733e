// Short names of objects.
#include "lib/repo.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

// An index of a pack opens with 8 bytes and then 256 running totals.
static uint32_t count_packed_objects(void) {
  const char *folder = format("%sobjects/pack", git_repository_commondir(repo.git));
  DIR *packs = opendir(folder);
  uint32_t count = 0;
  for (struct dirent *entry; packs && (entry = readdir(packs));) {
    if (!equal(strrchr(entry->d_name, '.'), ".idx")) continue;
    int fd = open(format("%s/%s", folder, entry->d_name), O_RDONLY);
    uint32_t total;
    if (pread(fd, &total, sizeof total, 8 + 255 * 4) == sizeof total)
      count += __builtin_bswap32(total);
    close(fd);
  }
  if (packs) closedir(packs);
  return count;
}

// Enough for a collision to be unlikely among that many objects.
static int default_digits(void) {
  static int digits;
  if (digits) return digits;
  const char *setting = config_text("core.abbrev", "auto");
  if (is_among(setting, "no false off")) return digits = GIT_OID_SHA1_HEXSIZE;
  if (!equal(setting, "auto")) return digits = to_number(setting);
  int bits = 32 - __builtin_clz(count_packed_objects() | 1);
  return digits = LARGER((bits + 1) / 2, 7);
}

const char *abbreviate(const git_oid *id, int digits) {
  if (!digits) digits = repo.git ? default_digits() : 7;
  digits = LARGER(digits, 4);
  while (digits < GIT_OID_SHA1_HEXSIZE && repo.git && !git_oid_is_zero(id) &&
         git_odb_exists_prefix(NULL, repo.objects, id, digits) == GIT_EAMBIGUOUS)
    digits++;
  char *name = (char *)hex(id);
  name[SMALLER(digits, GIT_OID_SHA1_HEXSIZE)] = 0;
  return name;
}

const char *short_hex(const git_oid *id) { return abbreviate(id, 0); }
