// The keys of sort: which part of a line each is, and how two such parts compare.
#pragma once

#include "commands/kit/scan.h"
#include "kernel/command.h"
#include "lib/base/sort.h"

// In the order of KEY_LETTERS.
enum {
  KEY_DICTIONARY = 1,
  KEY_FOLD = 2,
  KEY_GENERAL = 4,
  KEY_HUMAN = 8,
  KEY_PRINTABLE = 16,
  KEY_MONTH = 32,
  KEY_NUMERIC = 64,
  KEY_RANDOM = 128,
  KEY_REVERSE = 256,
  KEY_VERSION = 512,
  KEY_START_BLANKS = 1024,
  KEY_END_BLANKS = 2048,

  KEY_REWRITES = KEY_DICTIONARY | KEY_FOLD | KEY_PRINTABLE | KEY_VERSION,
  KEY_KINDS = KEY_GENERAL | KEY_HUMAN | KEY_MONTH | KEY_NUMERIC | KEY_RANDOM
};
#define KEY_LETTERS "dfghiMnRrV"
enum { NO_SEPARATOR = -1 };

// Fields count from 1. A `last_field` of 0 is the line's end, and a `last_byte` of 0 the field's.
typedef struct {
  int64_t first_field, first_byte, last_field, last_byte;
  unsigned flags;
  int separator;
  Str seed; // for KEY_RANDOM
} Key;

// These return false after a message.
bool key_parse(Task *task, const char *text, Key *key);
bool key_check(Task *task, const Key *key);

static inline bool key_is_whole_line(const Key *key) {
  return key->first_field == 1 && key->first_byte == 1 && key->last_field == 0 &&
         !(key->flags & (KEY_START_BLANKS | KEY_REWRITES));
}

// The key's text. If it must be rewritten, that is appended to `store`.
Str key_text(const Key *key, Str line, Buf *store);

// These two ignore KEY_REVERSE.
int key_compare(const Key *key, Str a, Str b);
// For a key with one of KEY_KINDS: a number in the order of key_compare. Texts with the same rank
// are equal unless it is odd.
uint64_t key_rank(const Key *key, Str text);

static inline const char *key_skip_blanks(const char *at, const char *end) {
  while (at < end && is_field_blank(*at)) at++;
  return at;
}
