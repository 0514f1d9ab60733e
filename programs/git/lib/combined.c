// The combined diff, which shows a merge's file against both of its parents.
#include "lib/diff.h"

#include <ctype.h>

// A set of parents has bit 0 for the first and bit 1 for the second.
typedef struct {
  Text text;
  unsigned parents;
} Lost;

// A line of the result. One more follows the last.
typedef struct {
  Text text;
  unsigned new_to;           // the parents that lack it
  VEC(Lost) lost;            // the parents' lines that are gone from before it
  long numbers[2];           // of the first line that each parent has here
  bool is_shown, is_leading; // leading context shows no lost lines
} Row;

static Text span(const Texts *lines, long start, long count) {
  if (!count) return (Text){0};
  Text first = lines->items[start], last = lines->items[start + count - 1];
  return (Text){first.data, last.data + last.size - first.data};
}

// Lines that both parents lost are shown once.
static void add_lost(Row *row, const Texts *lines, const Hunk *hunk, unsigned parent) {
  Text earlier = {0};
  VEC_EACH (lost, row->lost) text_add(&earlier, lost->text.data, lost->text.size);
  Hunks apart =
      lines_compare(earlier, span(lines, hunk->old_start, hunk->old_count), LINES_MINIMAL);
  PUSH(apart, (Hunk){(long)row->lost.count});
  Row merged = {0};
  long done = 0;
  VEC_EACH (part, apart) {
    for (; done < part->old_start + part->old_count; done++) {
      Lost lost = row->lost.items[done];
      PUSH(merged.lost, (Lost){lost.text, lost.parents | (done < part->old_start ? parent : 0)});
    }
    for (long i = 0; i < part->new_count; i++)
      PUSH(merged.lost, (Lost){lines->items[hunk->old_start + part->new_start + i], parent});
  }
  row->lost = merged.lost;
}

static void compare_parent(Row *rows, long count, Text old, Text new, int index) {
  unsigned parent = 1U << index;
  Texts lines = text_lines(old);
  Hunks hunks = lines_compare(old, new, diff_settings.lines.flags);
  VEC_EACH (hunk, hunks) {
    add_lost(&rows[hunk->new_start], &lines, hunk, parent);
    for (long i = 0; i < hunk->new_count; i++) rows[hunk->new_start + i].new_to |= parent;
  }
  for (long i = 0, number = 1; i <= count + 1; i++) {
    rows[i].numbers[index] = number;
    VEC_EACH (lost, rows[i].lost) number += !!(lost->parents & parent);
    number += i < count && !(rows[i].new_to & parent);
  }
}

// A last row that only has lost lines is context already.
static long tail_of(const Row *rows, long start, long end) {
  return end > start && !rows[end - 1].new_to ? end - 1 : end;
}

static long find_row(const Row *rows, long count, long from, bool is_shown) {
  while (from <= count && rows[from].is_shown != is_shown) from++;
  return from;
}

// Hides each group of changes in which the result is just one parent's version.
static void hide_plain_choices(Row *rows, long count, long context) {
  for (long start = 0, end; (start = find_row(rows, count, start, true)) <= count; start = end) {
    for (long next = start; next <= count;) {
      end = find_row(rows, count, next, false);
      next = find_row(rows, count, end, true);
      if (next >= tail_of(rows, start, end) + context) break;
    }
    unsigned seen = 0; // bit N stands for the set N
    for (long i = start; i < end; i++) {
      seen |= 1U << rows[i].new_to;
      VEC_EACH (lost, rows[i].lost) seen |= 1U << lost->parents;
    }
    seen &= ~1U;
    for (long i = start; i < end && (seen == 1 << 1 || seen == 1 << 2); i++)
      rows[i].is_shown = false;
  }
}

static void add_context(Row *rows, long count, long context) {
  for (long start = find_row(rows, count, 0, true), next; start <= count; start = next) {
    for (long i = LARGER(start - context, 0); i < start; i++) {
      rows[i].is_leading |= !rows[i].is_shown;
      rows[i].is_shown = true;
    }
    long end = find_row(rows, count, start, false);
    next = find_row(rows, count, end, true);
    end = tail_of(rows, start, end);
    for (long i = end; i < end + context && i <= count; i++) rows[i].is_shown = true;
  }
}

static void write_line(Text *out, Text text, unsigned parents, char sign) {
  text = text_chomp(text);
  text_printf(out, "%c%c%.*s\n", parents & 1 ? sign : ' ', parents & 2 ? sign : ' ', (int)text.size,
              text.data);
}

static void write_hunks(Text *out, const Row *rows, long count) {
  for (long end = 0, start; (start = find_row(rows, count, end, true)) <= count;) {
    Text heading = {0};
    for (long i = end; i < start; i++)
      if (isalpha(*rows[i].text.data) || strchr("_$", *rows[i].text.data)) heading = rows[i].text;
    end = find_row(rows, count, start, false);
    text_put(out, "@@@");
    for (int i = 0; i < 2; i++)
      text_printf(out, " -%ld,%ld", rows[start].numbers[i],
                  rows[end].numbers[i] - rows[start].numbers[i]);
    text_printf(out, " +%ld,%ld @@@", start + 1, SMALLER(end, count) - start);
    // git leaves out the heading's last character.
    heading = text_trim_end((Text){heading.data, SMALLER(heading.size, 40)});
    if (heading.size > 1) text_printf(out, " %.*s", (int)heading.size - 1, heading.data);
    text_put(out, "\n");
    for (long i = start; i < end; i++) {
      if (!rows[i].is_leading)
        VEC_EACH (lost, rows[i].lost) write_line(out, lost->text, lost->parents, '-');
      if (i < count) write_line(out, rows[i].text, rows[i].new_to, '+');
    }
  }
}

static void write_header(Text *out, const File parents[2], const File *result, bool is_dense) {
  text_printf(out, "diff --%s %s\nindex %s,%s..%s\n", is_dense ? "cc" : "combined",
              path_quoted(result->path), short_hex(&parents[0].id), short_hex(&parents[1].id),
              short_hex(result->is_on_disk ? &(git_oid){0} : &result->id));
  if (parents[0].mode == result->mode && parents[1].mode == result->mode) return;
  if (!parents[0].mode && !parents[1].mode)
    text_printf(out, "new file mode %06o\n", result->mode);
  else
    text_printf(out, result->mode ? "mode %06o,%06o..%06o\n" : "deleted file mode %06o,%06o\n",
                parents[0].mode, parents[1].mode, result->mode);
}

void combined_write(Text *out, const File parents[2], const File *result, bool is_dense) {
  Text new = file_content(result), old[] = {file_content(&parents[0]), file_content(&parents[1])};
  if (text_is_binary(new) || text_is_binary(old[0]) || text_is_binary(old[1])) {
    write_header(out, parents, result, is_dense);
    text_put(out, "Binary files differ\n");
    return;
  }
  Texts lines = text_lines(new);
  long count = (long)lines.count;
  Row *rows = allocate((count + 2) * sizeof *rows);
  for (long i = 0; i < count; i++) rows[i].text = lines.items[i];
  for (int i = 0; i < 2 && result->mode; i++) compare_parent(rows, count, old[i], new, i);
  for (long i = 0; i <= count; i++) rows[i].is_shown = rows[i].new_to || rows[i].lost.count;
  if (is_dense) hide_plain_choices(rows, count, diff_settings.lines.context);
  add_context(rows, count, diff_settings.lines.context);
  bool is_shown = result->is_on_disk || find_row(rows, count, 0, true) <= count ||
                  parents[0].mode != result->mode || parents[1].mode != result->mode;
  if (is_shown) {
    write_header(out, parents, result, is_dense);
    text_printf(out, "--- %s\n+++ %s\n",
                parents[0].mode || parents[1].mode ? path_quoted(format("a/%s", result->path))
                                                   : "/dev/null",
                result->mode ? path_quoted(format("b/%s", result->path)) : "/dev/null");
    write_hunks(out, rows, count);
  }
  free(rows);
}
