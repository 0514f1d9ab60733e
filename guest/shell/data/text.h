// The shell's strings: counted, so that variables, arguments and subshells share them.
#pragma once

#include "lib/base/buf.h"

// Holds everything that shells share or keep between runs. All of it is counted or has one owner.
extern Heap sh_heap;

// Points at bytes that end in a NUL and follow a TextHeader, so a list of them is an argv.
typedef char *Text;

// How the items of name=(...) are told apart on the value stack.
typedef enum { ROLE_VALUE, ROLE_KEY, ROLE_APPEND_KEY, ROLE_ARRAY_START, ROLE_ARRAY_END } TextRole;

typedef struct {
  uint32_t refs, len;
  uint32_t hash;   // 0 until needed
  uint8_t builtin; // 0 until needed; see sh_builtin_find
  uint8_t role;
  uint8_t room;  // if not 0, there is space for 2^room bytes
  uint8_t ascii; // see sh_text_is_ascii
} TextHeader;

typedef VEC(Text) Texts;

static inline TextHeader *text_header(const char *text) { return (TextHeader *)text - 1; }
static inline size_t text_len(const char *text) { return text_header(text)->len; }
static inline Str text_view(const char *text) { return (Str){text, text_len(text)}; }

void sh_text_free(Text text);
// These two accept NULL.
static inline Text text_retain(Text text) {
  if (text) text_header(text)->refs++;
  return text;
}
static inline void text_release(Text text) {
  if (text && --text_header(text)->refs == 0) sh_text_free(text);
}
// Takes over one count of `text`.
static inline void text_replace(Text *slot, Text text) {
  text_release(*slot);
  *slot = text;
}
static inline uint32_t text_hash(Text text) {
  TextHeader *header = text_header(text);
  if (UNLIKELY(!header->hash)) header->hash = str_hash(text_view(text)) | 1u << 31;
  return header->hash;
}

Text sh_text(Str s);
Text sh_text_from(const char *text);
Text sh_text_int(int64_t value);
// Frees the buffer.
Text sh_text_take(Buf *buf);
// Takes over `text`, which may be NULL, and extends it in place where it can.
Text sh_text_append(Text text, Str more);
bool sh_text_is_ascii(Text text);

// The length of the variable name at the start of `s`, or 0.
size_t sh_name_length(Str s);
static inline bool is_name(Str s) { return s.len > 0 && sh_name_length(s) == s.len; }
static inline bool is_one_of(int byte, const char *set) {
  for (; *set; set++)
    if (*set == byte) return true;
  return false;
}
// `set` holds no letters or digits.
bool sh_has_any(Str s, const char *set);
// Appends `s` without its NULs, and says whether there were any.
bool sh_append_without_nuls(Buf *out, Str s);
// As str_to_int, but white space may surround the number.
bool sh_parse_int(const char *text, int64_t *value);
