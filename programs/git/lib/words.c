// --word-diff
#include "lib/diff.h"
#include "lib/pattern.h"

#include <ctype.h>

typedef struct {
  Text text;
  Texts words;   // parts of the text
  Text one_each; // the words, each on a line
} Side;

static bool next_word(Text text, size_t from, Text *word) {
  static Pattern pattern;
  static bool is_compiled;
  if (diff_settings.word_regex) {
    if (!is_compiled) pattern = pattern_compile(diff_settings.word_regex, PATTERN_EXTENDED, false);
    is_compiled = true;
    for (; from < text.size && pattern_find(&pattern, text, from, word);
         from = word->data - text.data + 1) {
      word->size = SMALLER(word->size, strcspn(word->data, "\n"));
      if (word->size) return true;
    }
    return false;
  }
  while (from < text.size && isspace((unsigned char)text.data[from])) from++;
  *word = (Text){text.data + from};
  while (from + word->size < text.size && !isspace((unsigned char)word->data[word->size]))
    word->size++;
  return word->size;
}

static void split(Side *side) {
  Text word;
  for (size_t at = 0; next_word(side->text, at, &word);
       at = word.data + word.size - side->text.data) {
    PUSH(side->words, word);
    text_printf(&side->one_each, "%.*s\n", (int)word.size, word.data);
  }
}

// `sign` is what the line of a unified diff would start with.
static void write_run(Text *out, char sign, const char *start, const char *end) {
  bool is_plain = equal(diff_settings.words, "plain");
  const char *opening = !is_plain ? &sign : sign == '-' ? "[-" : sign == '+' ? "{+" : "";
  const char *closing = !is_plain ? "\n" : sign == '-' ? "-]" : sign == '+' ? "+}" : "";
  for (Text rest = {(char *)start, end - start}, line; text_next_line(&rest, &line);) {
    Text bare = text_chomp(line);
    if (bare.size)
      text_printf(out, "%.*s%.*s%s", is_plain ? 2 : 1, opening, (int)bare.size, bare.data, closing);
    if (bare.size < line.size) text_put(out, is_plain ? "\n" : "~\n");
  }
}

// Where the first `count` words end.
static const char *end_of(const Side *side, long count) {
  return count ? side->words.items[count - 1].data + side->words.items[count - 1].size
               : side->text.data;
}

static const char *start_of(const Side *side, long first, long count) {
  return count ? side->words.items[first].data : end_of(side, first);
}

static void write_pair(Text *out, Side *old, Side *new) {
  if (!new->text.size) {
    write_run(out, '-', old->text.data, old->text.data + old->text.size);
  } else {
    split(old);
    split(new);
    Hunks hunks = lines_compare(old->one_each, new->one_each, 0);
    const char *done = new->text.data;
    VEC_EACH (hunk, hunks) {
      const char *start = start_of(new, hunk->new_start, hunk->new_count);
      write_run(out, ' ', done, start);
      write_run(out, '-', start_of(old, hunk->old_start, hunk->old_count),
                end_of(old, hunk->old_start + hunk->old_count));
      write_run(out, '+', start, done = end_of(new, hunk->new_start + hunk->new_count));
    }
    write_run(out, ' ', done, new->text.data + new->text.size);
    free(hunks.items);
  }
  for (Side *side = old; side; side = side == old ? new : NULL) {
    text_free(&side->text);
    text_free(&side->one_each);
    free(side->words.items);
    *side = (Side){0};
  }
}

void words_write(Text *out, Text hunks) {
  Side old = {0}, new = {0};
  bool is_plain = equal(diff_settings.words, "plain");
  for (Text line; text_next_line(&hunks, &line);) {
    char sign = line.data[0];
    if (sign == '-' || sign == '+') {
      text_add(sign == '-' ? &old.text : &new.text, line.data + 1, line.size - 1);
    } else if (sign != '\\') {
      write_pair(out, &old, &new);
      size_t skipped = sign == ' ' && is_plain;
      text_add(out, line.data + skipped, line.size - skipped);
      if (sign == ' ' && !is_plain) text_put(out, "~\n");
    }
  }
  write_pair(out, &old, &new);
}
