#include "commands/text/split/names.h"

void names_begin(Names *names, const char *prefix, size_t length, const char *first) {
  buf_text(&names->name, prefix);
  names->start = names->name.len;
  names->length = length;
  buf_repeat(&names->name, names->alphabet[0], length - (first ? strlen(first) : 0));
  if (first) buf_text(&names->name, first);
}

static bool increment(Names *names) {
  char *counter = names->name.data + names->start;
  for (size_t at = names->length; at-- > 0;) {
    const char *next = strchr(names->alphabet, counter[at]) + 1;
    if (!*next) {
      counter[at] = names->alphabet[0];
      continue;
    }
    counter[at] = *next;
    if (names->widens && at == 0 && !next[1]) {
      names->name.len = ++names->start;
      buf_repeat(&names->name, names->alphabet[0], ++names->length);
    }
    return true;
  }
  return false;
}

const char *names_next(Names *names) {
  if (names->used && !increment(names)) return NULL;
  names->used = true;
  names->name.len = names->start + names->length;
  buf_text(&names->name, names->ending);
  return buf_cstr(&names->name);
}
