#include "commands/archive/tar/header.h"

typedef struct {
  char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8];
  char type, target[100], magic[8], user[32], group[32], device[16], prefix[155], unused[12];
} Header;
_Static_assert(sizeof(Header) == TAR_BLOCK_SIZE, "a header is one block");

#define FIELD(header, name) (header).name, sizeof(header).name

void member_init(Member *member, Heap *heap) {
  Buf empty = {.heap = heap};
  *member = (Member){.name = empty, .target = empty, .user = empty, .group = empty};
}

// In octal, or if that cannot hold it, in binary with the top bit set.
static void put_number(char *field, size_t size, int64_t value) {
  if (value >= 0 && value >> 3 * (size - 1) == 0) {
    for (size_t i = size - 1; i-- > 0; value >>= 3) field[i] = (char)('0' + (value & 7));
    return;
  }
  for (size_t i = size; i-- > 0; value >>= 8) field[i] = (char)value;
  field[0] = (char)(field[0] | 0x80);
}

static int64_t get_number(const char *field, size_t size) {
  uint64_t value = 0;
  if (field[0] & 0x80) {
    if (field[0] & 0x40) value = UINT64_MAX;
    for (size_t i = 1; i < size; i++) value = value << 8 | (uint8_t)field[i];
    return (int64_t)value;
  }
  size_t i = 0;
  while (i < size && ascii_is_space(field[i])) i++;
  for (; i < size && ascii_is_digit(field[i]); i++) value = value << 3 | (uint64_t)(field[i] - '0');
  return (int64_t)value;
}

static void put_text(char *field, size_t size, Str text) {
  memcpy(field, text.data, MIN(size, text.len));
}

static void get_text(Buf *out, const char *field, size_t size) {
  out->len = 0;
  buf_str(out, (Str){field, strnlen(field, size)});
}

// Its own field counts as spaces.
static int64_t checksum_of(const Header *header) {
  // Four sums of 16 bits each, which 128 bytes cannot overflow.
  const uint64_t low_bytes = UINT64_C(0x00FF00FF00FF00FF);
  uint64_t sums = 0;
  for (size_t at = 0; at < sizeof *header; at += sizeof sums) {
    uint64_t word;
    memcpy(&word, (const char *)header + at, sizeof word);
    sums += (word & low_bytes) + (word >> 8 & low_bytes);
  }
  int64_t sum = 0;
  for (; sums; sums >>= 16) sum += (uint16_t)sums;
  for (size_t i = 0; i < sizeof header->checksum; i++) sum += ' ' - (uint8_t)header->checksum[i];
  return sum;
}

static void write_block(Buf *out, const Member *member, Str name) {
  Header header = {.type = member->type, .magic = "ustar  "};
  put_text(FIELD(header, name), name);
  put_text(FIELD(header, target), buf_view(&member->target));
  put_text(FIELD(header, user) - 1, buf_view(&member->user));
  put_text(FIELD(header, group) - 1, buf_view(&member->group));
  put_number(FIELD(header, mode), member->mode);
  put_number(FIELD(header, uid), member->uid);
  put_number(FIELD(header, gid), member->gid);
  put_number(FIELD(header, size), member->size);
  put_number(FIELD(header, mtime), member->mtime);
  put_number(FIELD(header, checksum) - 1, checksum_of(&header));
  header.checksum[sizeof header.checksum - 1] = ' ';
  buf_str(out, (Str){(const char *)&header, sizeof header});
}

static void write_if_long(Buf *out, const Member *member, MemberType type, Str text) {
  if (text.len <= sizeof((Header *)0)->name) return;
  Member note = {.type = (char)type, .mode = 0644, .size = (int64_t)text.len + 1};
  if (member->user.len) note.user = note.group = (Buf){.data = "root", .len = strlen("root")};
  write_block(out, &note, STR("././@LongLink"));
  buf_str(out, text);
  buf_repeat(out, '\0', 1 + tar_padding(note.size));
}

void header_write(Buf *out, const Member *member) {
  write_if_long(out, member, MEMBER_LONG_TARGET, buf_view(&member->target));
  write_if_long(out, member, MEMBER_LONG_NAME, buf_view(&member->name));
  write_block(out, member, buf_view(&member->name));
}

bool header_read(Str block, Member *member) {
  Header header;
  memcpy(&header, block.data, sizeof header);
  if (get_number(FIELD(header, checksum)) != checksum_of(&header)) return false;
  member->name.len = 0;
  if (memcmp(header.magic, "ustar", sizeof "ustar") == 0 && header.prefix[0]) {
    get_text(&member->name, FIELD(header, prefix));
    buf_byte(&member->name, '/');
  }
  buf_str(&member->name, (Str){header.name, strnlen(FIELD(header, name))});
  get_text(&member->target, FIELD(header, target));
  get_text(&member->user, FIELD(header, user));
  get_text(&member->group, FIELD(header, group));
  // '7' is an old kind of plain file.
  member->type = (char)(header.type == '\0' || header.type == '7' ? MEMBER_FILE : header.type);
  member->mode = (uint32_t)get_number(FIELD(header, mode)) & 07777;
  member->uid = get_number(FIELD(header, uid));
  member->gid = get_number(FIELD(header, gid));
  member->size = get_number(FIELD(header, size));
  member->mtime = get_number(FIELD(header, mtime));
  return member->size >= 0;
}

static bool apply_record(Str key, Str value, Member *member) {
  Str whole;
  if (str_is(key, "path")) get_text(&member->name, value.data, value.len);
  if (str_is(key, "linkpath")) get_text(&member->target, value.data, value.len);
  if (str_is(key, "uname")) get_text(&member->user, value.data, value.len);
  if (str_is(key, "gname")) get_text(&member->group, value.data, value.len);
  if (str_is(key, "uid")) return str_to_int(value, &member->uid);
  if (str_is(key, "gid")) return str_to_int(value, &member->gid);
  if (str_is(key, "size")) return str_to_int(value, &member->size) && member->size >= 0;
  if (str_is(key, "mtime"))
    return str_split(&value, '.', &whole) && str_to_int(whole, &member->mtime);
  return !str_starts(key, STR("GNU.sparse."));
}

bool header_apply_pax(Str records, Member *member) {
  while (records.len) {
    Str rest = records;
    Str digits, key;
    int64_t size;
    str_split(&rest, ' ', &digits);
    if (!str_to_int(digits, &size) || size < (int64_t)digits.len + 3 ||
        size > (int64_t)records.len) {
      return false;
    }
    rest = str_take(rest, (size_t)size - digits.len - 2);
    str_split(&rest, '=', &key);
    if (!apply_record(key, rest, member)) return false;
    records = str_drop(records, (size_t)size);
  }
  return true;
}

void header_add_pax(Buf *records, const char *key, Str value) {
  enum { DIGITS = 9 };
  buf_printf(records, "%0*zu %s=", DIGITS, DIGITS + strlen(key) + value.len + 3, key);
  buf_str(records, value);
  buf_byte(records, '\n');
}
