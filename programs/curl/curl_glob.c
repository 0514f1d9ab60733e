#include "curl.h"

#include "program.h"

#include <ctype.h>

enum { RANGE_SIZE_MAX = 100000 };

static Words *add_part(Glob *glob, bool is_pattern) {
  glob->is_pattern[glob->count] = is_pattern;
  return &glob->sets[glob->count++];
}

// Takes text up to one of `stops`, before which "\" makes it plain.
static char *take_plain(const char **text, const char *stops) {
  Text plain = {0};
  for (; **text && !strchr(stops, **text); ++*text) {
    *text += **text == '\\' && (*text)[1] && strchr("{}[],", (*text)[1]);
    text_char(&plain, **text);
  }
  text_string(&plain);
  return plain.data;
}

// set: "{" text ("," text)* "}"
static const char *read_set(Glob *glob, const char **text) {
  Words *set = add_part(glob, true);
  do {
    ++*text;
    words_add(set, NULL, take_plain(text, ",{}[]"));
  } while (**text == ',');
  if (**text != '}') return **text ? "nested brace" : "unmatched brace";
  ++*text;
  return NULL;
}

// range: "[" (number "-" number | letter "-" letter) (":" step)? "]"
static const char *read_range(Glob *glob, const char **text) {
  const char *start = *text + 1;
  char *end = (char *)start;
  bool has_letters = isalpha((uint8_t)*start) && start[1] == '-' && isalpha((uint8_t)start[2]);
  long long first = has_letters ? start[0] : strtoll(start, &end, 10), last, step = 1;
  int width = *start == '0' ? (int)(end - start) : 0;
  if (has_letters) {
    last = (uint8_t)start[2];
    end += 3;
  } else if (isdigit((uint8_t)*start) && *end == '-' && isdigit((uint8_t)end[1])) {
    last = strtoll(end + 1, &end, 10);
  } else {
    return "bad range";
  }
  if (*end == ':') step = strtoll(end + 1, &end, 10);
  if (*end != ']' || step < 1 || last < first) return "bad range";
  if ((last - first) / step >= RANGE_SIZE_MAX) return "a range of more than 100,000";
  Words *set = add_part(glob, true);
  for (long long i = 0; i <= (last - first) / step; i++, program_work(20)) {
    long long value = first + i * step;
    words_add(set, NULL,
              has_letters ? format_new("%c", (int)value) : format_new("%0*lld", width, value));
  }
  *text = end + 1;
  return NULL;
}

// Of "[]", or an IPv6 address, or else 0.
static size_t plain_brackets_size(const char *text) {
  size_t inside = strspn(text + 1, "0123456789abcdefABCDEF:.");
  return text[inside + 1] == ']' && (!inside || memchr(text, ':', inside + 1)) ? inside + 2 : 0;
}

const char *glob_open(Glob *glob, const char *text, bool is_literal) {
  size_t most = strlen(text) + 1;
  *glob = (Glob){NEW_ARRAY(Words, most), NEW_ARRAY(bool, most), NEW_ARRAY(size_t, most)};
  if (is_literal) words_add(add_part(glob, false), NULL, text);
  const char *problem = NULL;
  while (*text && !is_literal && !problem) {
    size_t size = *text == '[' ? plain_brackets_size(text) : 0;
    if (size) {
      words_add(add_part(glob, false), NULL, copy_new((AmlaBytes){text, size}));
      text += size;
    } else if (*text == '[' || *text == '{') {
      problem = *text == '[' ? read_range(glob, &text) : read_set(glob, &text);
    } else if (*text == ']' || *text == '}') {
      problem = "unmatched close brace/bracket";
    } else {
      words_add(add_part(glob, false), NULL, take_plain(&text, "{}[]"));
    }
  }
  return problem;
}

// What the pattern with that number stands for now, or NULL.
static const char *chosen_for(const Glob *glob, long number) {
  for (size_t i = 0; i < glob->count; i++)
    if (glob->is_pattern[i] && --number == 0) return glob->sets[i].items[glob->chosen[i]].text;
  return NULL;
}

static const char *fill_in(const Glob *glob, const char *name) {
  Text filled = {0};
  while (*name) {
    char *end;
    bool has_number = *name == '#' && isdigit((uint8_t)name[1]);
    const char *chosen = has_number ? chosen_for(glob, strtol(name + 1, &end, 10)) : NULL;
    text_add(&filled, chosen ? chosen : name, chosen ? strlen(chosen) : 1);
    name = chosen ? end : name + 1;
  }
  return text_string(&filled);
}

bool glob_next(Glob *glob, const char **url, const char **output) {
  if (glob->has_ended) return false;
  Text text = {0};
  for (size_t i = 0; i < glob->count; i++)
    text_put(&text, glob->sets[i].items[glob->chosen[i]].text);
  *url = text_string(&text);
  if (*output) *output = fill_in(glob, *output);
  size_t part = glob->count;
  while (part && ++glob->chosen[part - 1] == glob->sets[part - 1].count) glob->chosen[--part] = 0;
  glob->has_ended = part == 0;
  return true;
}
