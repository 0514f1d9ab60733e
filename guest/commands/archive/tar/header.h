// The blocks of a tar archive. We write GNU's format, and also read ustar and pax.
#pragma once

#include "lib/base/buf.h"

enum { TAR_BLOCK_SIZE = 512 };

typedef enum {
  MEMBER_FILE = '0',
  MEMBER_HARD_LINK = '1',
  MEMBER_LINK = '2',
  MEMBER_FOLDER = '5',
  // These hold facts about the next member, or for 'g', about all.
  MEMBER_LONG_TARGET = 'K',
  MEMBER_LONG_NAME = 'L',
  MEMBER_PAX = 'x',
  MEMBER_PAX_GLOBAL = 'g'
} MemberType;

typedef struct {
  char type;
  uint32_t mode;
  int64_t size, mtime, uid, gid;
  Buf name, target, user, group;
} Member;

void member_init(Member *member, Heap *heap);
// Appends one or more blocks.
void header_write(Buf *out, const Member *member);
// False if the block is not a header.
bool header_read(Str block, Member *member);
// Applies pax records: "LENGTH KEY=VALUE\n". False if they are malformed or describe a sparse file.
bool header_apply_pax(Str records, Member *member);
// Appends a pax record.
void header_add_pax(Buf *records, const char *key, Str value);

static inline size_t tar_padding(int64_t size) { return (size_t)(-size & (TAR_BLOCK_SIZE - 1)); }
// Whether the block, which is not empty, is all zeros.
static inline bool tar_is_end(Str block) {
  return !block.data[0] && str_count(block, '\0') == block.len;
}
