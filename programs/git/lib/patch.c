// The patch for one file, and --check.
#include "lib/diff.h"

#include <ctype.h>

bool change_is_binary(const Change *change, Text old, Text new) {
  static int has_attributes = -1;
  if (diff_settings.is_text) return false;
  if (has_attributes < 0) has_attributes = repo.top && file_exists(".gitattributes");
  const char *value = NULL;
  if (has_attributes) git_attr_get(&value, repo.git, 0, change->new.path, "diff");
  git_attr_value_t setting = git_attr_value(value);
  if (setting == GIT_ATTR_VALUE_TRUE) return false;
  return setting == GIT_ATTR_VALUE_FALSE || text_is_binary(old) || text_is_binary(new);
}

static const char *label(const File *file, bool is_old) {
  const char *path = diff_path(file);
  skip(&path, "/");
  return path_quoted(format("%s%s",
                            is_old != diff_settings.is_reversed ? diff_settings.old_prefix
                                                                : diff_settings.new_prefix,
                            path));
}

static const char *index_id(const File *file) {
  return abbreviate(file->mode ? &file->id : &(git_oid){0},
                    diff_settings.has_full_ids ? GIT_OID_SHA1_HEXSIZE : diff_settings.digits);
}

static void write_header(Text *out, const Change *change) {
  const File *old = &change->old, *new = &change->new;
  text_printf(out, "diff --git %s %s\n", label(old, true), label(new, false));
  if (!old->mode)
    text_printf(out, "new file mode %06o\n", new->mode);
  else if (!new->mode)
    text_printf(out, "deleted file mode %06o\n", old->mode);
  else if (old->mode != new->mode)
    text_printf(out, "old mode %06o\nnew mode %06o\n", old->mode, new->mode);
  if (strchr("RC", change->status)) {
    const char *verb = change->status == 'R' ? "rename" : "copy";
    text_printf(out, "similarity index %d%%\n%s from %s\n%s to %s\n", change->similarity, verb,
                path_quoted(diff_path(old)), verb, path_quoted(diff_path(new)));
  }
  if (old->mode && new->mode && same_id(&old->id, &new->id)) return;
  text_printf(out, "index %s..%s", index_id(old), index_id(new));
  text_printf(out, old->mode == new->mode ? " %06o\n" : "\n", old->mode);
}

void patch_write(Text *out, const Change *change) {
  if (change->status == 'U') {
    text_printf(out, "* Unmerged path %s\n", diff_path(&change->new));
    return;
  }
  if (change->status == 'T') {
    patch_write(out, &(Change){change->old, {change->old.path}, 'D'});
    patch_write(out, &(Change){{change->new.path}, change->new, 'A'});
    return;
  }
  size_t start = out->size;
  write_header(out, change);
  if (same_id(&change->old.id, &change->new.id)) return;
  if (change->status == 'D' && diff_settings.omits_removed) return;
  const char *from = change->old.mode ? label(&change->old, true) : "/dev/null";
  const char *to = change->new.mode ? label(&change->new, false) : "/dev/null";
  Text old = file_content(&change->old), new = file_content(&change->new), hunks = {0};
  if (change_is_binary(change, old, new)) {
    text_printf(out, "Binary files %s and %s differ\n", from, to);
  } else {
    lines_unified(&hunks, old, new, &diff_settings.lines);
    if (hunks.size)
      text_printf(out, "--- %s%s\n+++ %s%s\n", from, strchr(from, ' ') ? "\t" : "", to,
                  strchr(to, ' ') ? "\t" : "");
    else if (change->status == 'M' && change->old.mode == change->new.mode)
      text_cut(out, start);
    if (diff_settings.words)
      words_write(out, hunks);
    else
      text_add(out, hunks.data, hunks.size);
  }
  text_free(&hunks);
  text_free(&old);
  text_free(&new);
}

const char *line_flaws(Text line) {
  bool trails = text_trim_end(line).size < line.size, is_mixed = false;
  line = text_trim_end(line);
  for (size_t i = 1; i < line.size && isblank(line.data[i - 1]); i++)
    is_mixed |= line.data[i - 1] == ' ' && line.data[i] == '\t';
  if (trails && is_mixed) return "trailing whitespace, space before tab in indent";
  return trails ? "trailing whitespace" : is_mixed ? "space before tab in indent" : NULL;
}

static bool is_conflict_marker(Text line) {
  if (line.size < 8 || !isspace((unsigned char)line.data[7])) return false;
  return is_among(copy_string(line.data, 7), "<<<<<<< ======= >>>>>>> |||||||");
}

static size_t count_final_blanks(const Texts *lines) {
  size_t count = 0;
  while (count + 1 < lines->count && !text_trim_end(lines->items[lines->count - 1 - count]).size)
    count++;
  return count;
}

void patch_check(Text *out, const Change *change) {
  Text old = file_content(&change->old), new = file_content(&change->new);
  if (change->status == 'U' || text_is_binary(new)) return;
  size_t start = out->size;
  const char *path = diff_path(&change->new);
  Texts old_lines = text_lines(old), lines = text_lines(new);
  Hunks hunks = lines_compare(old, new, 0);
  VEC_EACH (hunk, hunks) {
    for (long i = hunk->new_start; i < hunk->new_start + hunk->new_count; i++) {
      Text line = text_chomp(lines.items[i]);
      if (is_conflict_marker(lines.items[i]))
        text_printf(out, "%s:%ld: leftover conflict marker\n", path, i + 1);
      if (line_flaws(line))
        text_printf(out, "%s:%ld: %s.\n+%.*s\n", path, i + 1, line_flaws(line), (int)line.size,
                    line.data);
    }
  }
  size_t blanks = count_final_blanks(&lines);
  if (blanks > count_final_blanks(&old_lines))
    text_printf(out, "%s:%zu: new blank line at EOF.\n", path, lines.count - blanks + 1);
  diff_settings.found_flaws |= out->size > start;
  free(lines.items);
  free(old_lines.items);
  text_free(&old);
  text_free(&new);
}
