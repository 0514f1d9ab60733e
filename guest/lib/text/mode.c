#include "lib/text/mode.h"

enum { ALL_BITS = 07777, SET_ID_BITS = 06000 };

static bool next_is(Str text, const char *bytes) {
  return text.len && text.data[0] && strchr(bytes, text.data[0]);
}

static char take(Str *text) {
  *text = str_drop(*text, 1);
  return text->data[-1];
}

static bool take_octal(Str *text, uint32_t *bits) {
  for (*bits = 0; next_is(*text, "01234567") && *bits <= ALL_BITS;)
    *bits = *bits * 8 + (uint32_t)(take(text) - '0');
  return *bits <= ALL_BITS;
}

static uint32_t take_users(Str *text) {
  uint32_t users = 0;
  while (next_is(*text, "ugoa")) {
    switch (take(text)) {
    case 'u': users |= 04700; break;
    case 'g': users |= 02070; break;
    case 'o': users |= 01007; break;
    default: users = ALL_BITS;
    }
  }
  return users;
}

static uint32_t take_permissions(Str *text, bool is_folder, uint32_t mode) {
  if (next_is(*text, "ugo")) {
    char source = take(text);
    if (source == 'u') mode >>= 6;
    if (source == 'g') mode >>= 3;
    return (mode & 7) * 0111;
  }
  uint32_t bits = 0;
  while (next_is(*text, "rwxXst")) {
    switch (take(text)) {
    case 'r': bits |= 0444; break;
    case 'w': bits |= 0222; break;
    case 'x': bits |= 0111; break;
    case 'X': bits |= is_folder || (mode & 0111) ? 0111 : 0; break;
    case 's': bits |= SET_ID_BITS; break;
    default: bits |= 01000;
    }
  }
  return bits;
}

// clause: [ugoa]* ([-+=] ([rwxXst]* | [ugo] | octal))+
static bool apply_clause(Str *text, bool is_folder, uint32_t umask, uint32_t *mode) {
  uint32_t users = take_users(text);
  if (!next_is(*text, "+-=")) return false;
  while (next_is(*text, "+-=")) {
    char action = take(text);
    uint32_t bits = 0;
    uint32_t replaced = users ? users : ALL_BITS;
    if (next_is(*text, "01234567")) {
      if (users || !take_octal(text, &bits) || next_is(*text, "+-=")) return false;
    } else {
      bits = take_permissions(text, is_folder, *mode) & (users ? users : ~umask);
      if (is_folder) replaced &= ~(uint32_t)SET_ID_BITS;
    }
    if (action == '=') *mode &= ~replaced;
    *mode = action == '-' ? *mode & ~bits : *mode | bits;
  }
  return true;
}

bool mode_apply(Str text, bool is_folder, uint32_t umask, uint32_t *mode) {
  uint32_t result = *mode;
  if (next_is(text, "01234567")) {
    // A folder keeps its set-ID bits unless the number has five digits.
    uint32_t kept = is_folder && text.len < 5 ? result & SET_ID_BITS : 0;
    if (!take_octal(&text, &result)) return false;
    result |= kept;
  } else {
    for (;;) {
      if (!apply_clause(&text, is_folder, umask, &result)) return false;
      if (!next_is(text, ",")) break;
      take(&text);
    }
  }
  if (text.len) return false;
  *mode = result;
  return true;
}

void mode_letters(char out[10], uint32_t mode) {
  memcpy(out, "rwxrwxrwx", 10);
  for (unsigned i = 0; i < 9; i++)
    if (!(mode & (0400u >> i))) out[i] = '-';
  if (mode & 04000) out[2] = out[2] == 'x' ? 's' : 'S';
  if (mode & 02000) out[5] = out[5] == 'x' ? 's' : 'S';
  if (mode & 01000) out[8] = out[8] == 'x' ? 't' : 'T';
}

void mode_clauses(Buf *out, uint32_t mode) {
  static const char *const starts[] = {"u=", ",g=", ",o="};
  char letters[10];
  mode_letters(letters, mode & 0777);
  for (size_t i = 0; i < 9; i++) {
    if (i % 3 == 0) buf_text(out, starts[i / 3]);
    if (letters[i] != '-') buf_byte(out, letters[i]);
  }
}
