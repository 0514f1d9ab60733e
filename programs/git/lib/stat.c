// --stat, --numstat, --shortstat and --summary
#include "lib/diff.h"

// "src/{old => new}/main.c"
static const char *rename_text(const Change *change) {
  const char *old = diff_path(&change->old), *new = diff_path(&change->new);
  if (path_quoted(old) != old || path_quoted(new) != new)
    return format("%s => %s", path_quoted(old), path_quoted(new));
  int old_size = (int)strlen(old), new_size = (int)strlen(new), head = 0, tail = 0;
  for (int i = 0; old[i] && old[i] == new[i]; i++)
    if (old[i] == '/') head = i + 1;
  // The head's last slash may be the tail's first.
  int room = SMALLER(old_size, new_size) - LARGER(head - 1, 0);
  for (int i = 1; i <= room && old[old_size - i] == new[new_size - i]; i++)
    if (old[old_size - i] == '/') tail = i;
  if (!head && !tail) return format("%s => %s", old, new);
  return format("%.*s{%.*s => %.*s}%s", head, old, LARGER(old_size - head - tail, 0), old + head,
                LARGER(new_size - head - tail, 0), new + head, old + old_size - tail);
}

static Tally count_lines(const Change *change) {
  Tally tally = {equal(change->old.path, change->new.path) ? path_quoted(diff_path(&change->new))
                                                           : rename_text(change),
                 .is_unmerged = change->status == 'U'};
  if (tally.is_unmerged) return tally;
  Text old = file_content(&change->old), new = file_content(&change->new);
  tally.is_binary = change_is_binary(change, old, new);
  if (tally.is_binary && !text_equal(old, new)) {
    tally.added = new.size;
    tally.removed = old.size;
  } else if (!tally.is_binary) {
    Hunks hunks = lines_compare(old, new, diff_settings.lines.flags & ~LINES_BY_INDENT);
    VEC_EACH (hunk, hunks) {
      tally.added += hunk->new_count;
      tally.removed += hunk->old_count;
    }
    free(hunks.items);
  }
  text_free(&old);
  text_free(&new);
  return tally;
}

static void write_numbers(Text *out, const Tally *tally, const Change *change) {
  text_printf(out, tally->is_binary ? "-\t-\t" : "%zu\t%zu\t", tally->added, tally->removed);
  if (!diff_settings.ends_with_nul) {
    text_printf(out, "%s\n", tally->name);
    return;
  }
  if (!equal(change->old.path, change->new.path))
    text_printf(out, "%c%s%c", 0, diff_path(&change->old), 0);
  text_printf(out, "%s%c", diff_path(&change->new), 0);
}

void stat_write_totals(Text *out, const Tallies *tallies) {
  size_t files = 0, added = 0, removed = 0;
  VEC_EACH (tally, *tallies) {
    files += !tally->is_unmerged;
    added += tally->is_binary ? 0 : tally->added;
    removed += tally->is_binary ? 0 : tally->removed;
  }
  text_printf(out, " %zu file%s changed", files, plural(files));
  if (files && (added || !removed)) text_printf(out, ", %zu insertion%s(+)", added, plural(added));
  if (files && (removed || !added))
    text_printf(out, ", %zu deletion%s(-)", removed, plural(removed));
  text_put(out, "\n");
}

typedef struct {
  int name, number, bar;
  size_t most; // changed lines in one file
} Columns;

static Columns fit_columns(const Tallies *tallies) {
  Columns columns = {0};
  int words = 0, number_width = 0; // of what stands in place of a number and a bar
  VEC_EACH (tally, *tallies) {
    columns.name = LARGER(columns.name, text_width(text_of(tally->name)));
    if (tally->is_unmerged) words = LARGER(words, 8);
    if (tally->is_binary) {
      words = LARGER(words, 14 + snprintf(NULL, 0, "%zu%zu", tally->added, tally->removed));
      number_width = 3;
    } else {
      columns.most = LARGER(columns.most, tally->added + tally->removed);
    }
  }
  columns.number = LARGER(snprintf(NULL, 0, "%zu", columns.most), number_width);
  columns.bar = LARGER((int)columns.most, words - 4);
  if (diff_settings.stat_name_width)
    columns.name = SMALLER(columns.name, diff_settings.stat_name_width);
  int fixed = columns.number + 6, screen = getenv("COLUMNS") ? atoi(getenv("COLUMNS")) : 0;
  int width = diff_settings.stat_width ? diff_settings.stat_width
                                       : (screen > 0 ? screen : 80) - diff_settings.indent;
  width = LARGER(width, 16 + fixed);
  if (columns.name + fixed + columns.bar <= width) return columns;
  if (columns.bar > width * 3 / 8 - fixed) columns.bar = LARGER(width * 3 / 8 - fixed, 6);
  if (columns.name > width - fixed - columns.bar)
    columns.name = width - fixed - columns.bar;
  else
    columns.bar = width - fixed - columns.name;
  return columns;
}

static long scale(size_t count, const Columns *columns) {
  return count ? 1 + (long)((uint64_t)count * (columns->bar - 1) / columns->most) : 0;
}

static void write_bar(Text *out, const Tally *tally, const Columns *columns) {
  long added = (long)tally->added, removed = (long)tally->removed;
  text_printf(out, "%*ld%s", columns->number, added + removed, added + removed ? " " : "");
  if ((size_t)columns->bar <= columns->most) {
    long total = LARGER(scale(added + removed, columns), added && removed ? 2 : 0);
    added = added < removed ? scale(added, columns) : total - scale(removed, columns);
    removed = total - added;
  }
  text_repeat(out, '+', added);
  text_repeat(out, '-', removed);
}

static void write_row(Text *out, const Tally *tally, const Columns *columns) {
  const char *name = tally->name;
  int room = columns->name;
  bool is_cut = text_width(text_of(name)) > room;
  if (is_cut) {
    room = LARGER(room - 3, 0);
    while (text_width(text_of(name)) > room || (*name & 0xC0) == 0x80) name++;
    if (strchr(name, '/')) name = strchr(name, '/');
  }
  text_printf(out, " %s%s%*s | ", is_cut ? "..." : "", name, room - text_width(text_of(name)), "");
  if (tally->is_unmerged)
    text_put(out, "Unmerged");
  else if (tally->is_binary)
    text_printf(out, tally->added || tally->removed ? "%*s %zu -> %zu bytes" : "%*s",
                columns->number, "Bin", tally->removed, tally->added);
  else
    write_bar(out, tally, columns);
  text_put(out, "\n");
}

void stat_write(Text *out, const Changes *changes) {
  Tallies tallies = {0};
  VEC_EACH (change, *changes) {
    Tally tally = count_lines(change);
    if (change->status == 'M' && change->old.mode == change->new.mode && !tally.added &&
        !tally.removed)
      continue;
    PUSH(tallies, tally);
    if (diff_settings.formats & DIFF_NUMSTAT) write_numbers(out, &tally, change);
  }
  if (tallies.count && diff_settings.formats & DIFF_STAT) {
    Columns columns = fit_columns(&tallies);
    VEC_EACH (tally, tallies) write_row(out, tally, &columns);
    stat_write_totals(out, &tallies);
  }
  if (tallies.count && diff_settings.formats & DIFF_SHORTSTAT) stat_write_totals(out, &tallies);
  free(tallies.items);
}

void summary_write(Text *out, const Change *change) {
  const File *old = &change->old, *new = &change->new;
  const char *name = path_quoted(diff_path(new));
  bool is_moved = strchr("RC", change->status);
  if (change->status == 'A') text_printf(out, " create mode %06o %s\n", new->mode, name);
  if (change->status == 'D') text_printf(out, " delete mode %06o %s\n", old->mode, name);
  if (is_moved)
    text_printf(out, " %s %s (%d%%)\n", change->status == 'R' ? "rename" : "copy",
                rename_text(change), change->similarity);
  if (old->mode && new->mode && old->mode != new->mode)
    text_printf(out, is_moved ? " mode change %06o => %06o\n" : " mode change %06o => %06o %s\n",
                old->mode, new->mode, name);
}
