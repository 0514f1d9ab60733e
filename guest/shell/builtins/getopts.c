#include "shell/builtins/builtins.h"
#include "shell/vars/vars.h"

typedef struct {
  Shell *sh;
  const Args *args;
  size_t index, offset; // OPTIND, and the place within that word
} Cursor;

static Text word_at(const Cursor *cursor) {
  const Args *args = cursor->args;
  if (args->count > 2)
    return cursor->index + 1 < args->count ? args->items[cursor->index + 1] : NULL;
  return cursor->index <= argument_count(cursor->sh) ? argument_at(cursor->sh, cursor->index - 1)
                                                     : NULL;
}

static void next_word(Cursor *cursor) {
  cursor->index++;
  cursor->offset = 0;
}

// Takes over `value`, which is NULL to unset OPTARG.
static int finish(const Cursor *cursor, char letter, Text value, int status) {
  Shell *sh = cursor->sh;
  Text name = cursor->args->items[1];
  sh_set_named(sh, "OPTIND", sh_text_int((int64_t)cursor->index));
  sh->getopts_offset = cursor->offset;
  if (value) {
    sh_set_named(sh, "OPTARG", value);
  } else {
    sh_unset_named(sh, "OPTARG");
  }
  if (!is_name(text_view(name))) return sh_invalid_name(sh, cursor->args, name);
  return sh_set_named(sh, name, sh_text((Str){&letter, 1})) ? status : 2;
}

static int refuse(const Cursor *cursor, char letter, bool lacks_value) {
  Shell *sh = cursor->sh;
  if (cursor->args->items[0][0] == ':')
    return finish(cursor, lacks_value ? ':' : '?', sh_text((Str){&letter, 1}), 0);
  Text verbose = sh_get_named(sh, "OPTERR");
  if (!verbose || strcmp(verbose, "0") != 0)
    err_printf(sh->task, "%s: %s -- %c\n", sh->name,
               lacks_value ? "option requires an argument" : "illegal option", letter);
  return finish(cursor, '?', NULL, 0);
}

int sh_builtin_getopts(Shell *sh, Args *args) {
  if (args->count < 2) return sh_usage(sh, args);
  Text start = sh_get_named(sh, "OPTIND");
  int64_t index;
  if (!start || !sh_parse_int(start, &index) || index < 1) index = 1, sh->getopts_offset = 0;
  size_t count = args->count > 2 ? args->count - 2 : argument_count(sh);
  Cursor cursor = {sh, args, (size_t)MIN(index, (int64_t)count + 1), sh->getopts_offset};
  Text word = word_at(&cursor);
  if (!word || cursor.offset >= text_len(word)) cursor.offset = 0;
  if (cursor.offset == 0) {
    if (!word || word[0] != '-' || !word[1]) return finish(&cursor, '?', NULL, 1);
    if (strcmp(word, "--") == 0) {
      next_word(&cursor);
      return finish(&cursor, '?', NULL, 1);
    }
    cursor.offset = 1;
  }
  char letter = word[cursor.offset++];
  const char *rest = word + cursor.offset;
  const char *known = letter == ':' ? NULL : strchr(args->items[0], letter);
  if (!*rest) next_word(&cursor);
  if (!known) return refuse(&cursor, letter, false);
  if (known[1] != ':') return finish(&cursor, letter, NULL, 0);
  const char *value = *rest ? rest : word_at(&cursor);
  if (!value) return refuse(&cursor, letter, true);
  next_word(&cursor);
  return finish(&cursor, letter, sh_text_from(value), 0);
}
