// Unified, context and normal diffs, with git's headers, amid any other text.
#include "commands/patch/patch.h"
#include "lib/text/escape.h"
#include "lib/time/date_parse.h"

#include <stdlib.h>

enum { TROUBLE = 2, NUMBER_MAX = 1 << 30, BLANKS_SUPPLIED_MAX = 3 };

static Str peek(const Reader *reader) {
  const char *newline = str_find(reader->rest, STR("\n"));
  return newline ? str_span(reader->rest.data, newline + 1) : reader->rest;
}

static Str take(Reader *reader) {
  Str line = peek(reader);
  reader->rest = str_drop(reader->rest, line.len);
  reader->line_number += line.len > 0;
  work_spend(5);
  // A last line that was cut short is taken as whole.
  bool cut = line.len && !str_ends(line, STR("\n"));
  if (!cut && !(reader->strip_cr && str_ends(line, STR("\r\n")))) return line;
  Buf mended = {.heap = &reader->task->heap};
  buf_str(&mended, str_take(line, line.len - (cut ? 0 : 2)));
  buf_byte(&mended, '\n');
  return buf_view(&mended);
}

static bool skip(Str *text, const char *prefix) {
  if (!str_starts(*text, str_from(prefix))) return false;
  *text = str_drop(*text, strlen(prefix));
  return true;
}

static bool malformed(Reader *reader, Str line) {
  command_error(reader->task, TROUBLE, "**** malformed patch at line %lld: %.*s",
                (long long)reader->line_number, STR_ARG(line));
  reader->failed = true;
  return false;
}

static bool take_number(Str *text, int64_t *number) {
  size_t size = 0;
  while (size < text->len && ascii_is_digit(text->data[size])) size++;
  bool valid = str_to_int(str_take(*text, size), number) && *number < NUMBER_MAX;
  *text = str_drop(*text, size);
  return valid;
}

// "3" or "3,5". `second` is left alone if there is none.
static bool take_pair(Str *text, int64_t *first, int64_t *second) {
  return take_number(text, first) && (!skip(text, ",") || take_number(text, second));
}

// A range of first and last lines.
static bool take_range(Str *text, Hunk *hunk, int side) {
  int64_t first = 0;
  int64_t last = -1;
  if (!take_pair(text, &first, &last)) return false;
  hunk->start[side] = MAX(first - 1, 0);
  hunk->count[side] = last < 0 ? first > 0 : last - hunk->start[side];
  return hunk->count[side] >= 0;
}

static void add_line(Reader *reader, Hunk *hunk, char kind, Str text) {
  if (str_starts(reader->rest, STR("\\"))) {
    take(reader);
    text.len -= text.len > 0;
  }
  vec_push(&reader->task->heap, &hunk->lines, (HunkLine){kind, text});
}

static bool read_unified(Reader *reader, Hunk *hunk) {
  Str header = take(reader);
  Str text = header;
  int64_t left[2];
  for (int side = OLD; side <= NEW; side++) {
    hunk->count[side] = 1;
    if (!skip(&text, side == OLD ? "@@ -" : " +") ||
        !take_pair(&text, &hunk->start[side], &hunk->count[side]))
      return malformed(reader, header);
    if (hunk->count[side] && hunk->start[side]) hunk->start[side]--;
    left[side] = hunk->count[side];
  }
  if (!skip(&text, " @@")) return malformed(reader, header);
  hunk->heading = text;
  while (left[OLD] || left[NEW]) {
    Str line = take(reader);
    // Editors drop the blanks at the ends of lines, and blank lines at the end of a file.
    if (!line.len && left[NEW] <= BLANKS_SUPPLIED_MAX) line = STR(" \n");
    if (!line.len) return malformed(reader, STR("(unexpected end of file)"));
    bool bare = line.data[0] == '\n' || line.data[0] == '\t';
    char kind = bare ? ' ' : line.data[0];
    left[OLD] -= kind != '+';
    left[NEW] -= kind != '-';
    if (!kind || !strchr(" -+", kind) || left[OLD] < 0 || left[NEW] < 0)
      return malformed(reader, line);
    add_line(reader, hunk, kind, str_drop(line, !bare));
  }
  return true;
}

// A line such as "< text" or "! text", with one of `kinds` first.
static bool next_is_marked(const Reader *reader, const char *kinds) {
  Str line = peek(reader);
  return line.len >= 2 && line.data[0] && strchr(kinds, line.data[0]) &&
         ascii_is_space(line.data[1]);
}

static void add_marked_line(Reader *reader, Hunk *hunk, char kind) {
  Str line = take(reader);
  add_line(reader, hunk, kind, str_drop(line, line.data[1] == '\n' ? 1 : 2));
}

static bool parse_normal_header(Str text, Hunk *hunk) {
  if (!take_range(&text, hunk, OLD) || !text.len || !strchr("acd", text.data[0])) return false;
  char action = text.data[0];
  text = str_drop(text, 1);
  if (!take_range(&text, hunk, NEW) || str_trim(text).len) return false;
  if (action == 'c') return true;
  int empty = action == 'a' ? OLD : NEW;
  hunk->start[empty] += hunk->count[empty];
  hunk->count[empty] = 0;
  return true;
}

static bool read_normal(Reader *reader, Hunk *hunk) {
  parse_normal_header(take(reader), hunk);
  for (int side = OLD; side <= NEW; side++) {
    if (side == NEW && hunk->count[OLD] && hunk->count[NEW]) take(reader);
    for (int64_t i = 0; i < hunk->count[side]; i++) {
      if (!next_is_marked(reader, side == OLD ? "<" : ">")) return malformed(reader, take(reader));
      add_marked_line(reader, hunk, "-+"[side]);
    }
  }
  return true;
}

// The two halves of a context hunk share their unchanged lines, and one without changes is left
// out.
static bool merge_halves(Reader *reader, const Hunk halves[2], Hunk *hunk) {
  size_t at[2] = {0, 0};
  int64_t counts[2] = {0, 0};
  while (at[OLD] < halves[OLD].lines.count || at[NEW] < halves[NEW].lines.count) {
    HunkLine common = {0};
    for (int side = OLD; side <= NEW; side++) {
      while (at[side] < halves[side].lines.count) {
        HunkLine line = halves[side].lines.items[at[side]++];
        if (line.kind == ' ') {
          common = line;
          break;
        }
        vec_push(&reader->task->heap, &hunk->lines, (HunkLine){"-+"[side], line.text});
        counts[side]++;
      }
    }
    if (!common.kind) break;
    vec_push(&reader->task->heap, &hunk->lines, common);
    counts[OLD]++;
    counts[NEW]++;
  }
  for (int side = OLD; side <= NEW; side++) {
    // A single number also stands for the empty range after that line.
    if (counts[side] == 0 && hunk->count[side] == 1) hunk->start[side] += hunk->count[side]--;
    if (counts[side] != hunk->count[side]) return malformed(reader, STR("(wrong number of lines)"));
  }
  return true;
}

static bool read_context(Reader *reader, Hunk *hunk) {
  take(reader);
  Hunk halves[2] = {0};
  for (int side = OLD; side <= NEW; side++) {
    Str header = take(reader);
    Str text = header;
    if (!skip(&text, side == OLD ? "*** " : "--- ") || !take_range(&text, hunk, side))
      return malformed(reader, header);
    for (int64_t i = 0; i < hunk->count[side] && next_is_marked(reader, " !-+"); i++)
      add_marked_line(reader, &halves[side], reader->rest.data[0]);
  }
  return merge_halves(reader, halves, hunk);
}

typedef bool HunkReader(Reader *reader, Hunk *hunk);

static HunkReader *next_format(const Reader *reader) {
  Str line = peek(reader);
  Str after = str_drop(reader->rest, line.len);
  Hunk hunk;
  if (str_starts(line, STR("@@ -"))) return read_unified;
  if (str_starts(line, STR("********")) && str_starts(after, STR("*** "))) return read_context;
  bool has_lines = str_starts(after, STR("<")) || str_starts(after, STR(">"));
  return has_lines && parse_normal_header(line, &hunk) ? read_normal : NULL;
}

// A name ends at a tab, or else at a space unless it fills the line, or is in C's quotes.
static const char *take_name(Heap *heap, Str *text, bool fills_line) {
  *text = str_trim(*text);
  bool in_quotes = skip(text, "\"");
  char end = fills_line || str_find(*text, STR("\t")) ? '\t' : ' ';
  if (in_quotes) end = '"';
  Buf name = {.heap = heap};
  while (text->len && text->data[0] != end) {
    size_t used = in_quotes && text->data[0] == '\\' ? escape_one(&name, *text, ESCAPE_FORMAT) : 0;
    if (!used) buf_byte(&name, text->data[0]);
    *text = str_drop(*text, MAX(used, 1));
  }
  skip(text, "\"");
  return buf_cstr(&name);
}

// diff -N dates a missing file at the start of 1970.
static void read_file_header(Reader *reader, FilePatch *patch, int side, Str text) {
  patch->headers[side] = str_trim(text);
  const char *name = take_name(&reader->task->heap, &text, false);
  Instant time;
  bool is_null = strcmp(name, "/dev/null") == 0;
  if (is_null ||
      (str_trim(text).len >= 10 && date_parse(text, &zone_utc, 0, &time) && !time.seconds))
    patch->absent[side] = true;
  if (!patch->named_without_prefix && !(is_null && patch->is_git))
    patch->names[side] = is_null ? NULL : name;
}

static uint32_t read_mode(Heap *heap, Str text) {
  return (uint32_t)strtoul(str_copy(heap, text), NULL, 8);
}

static void read_git_header(Heap *heap, FilePatch *patch, Str text) {
  bool renames = skip(&text, "rename ");
  if (renames || skip(&text, "copy ")) {
    int side = skip(&text, "from ") ? OLD : NEW;
    if (side == NEW && !skip(&text, "to ")) return;
    patch->names[side] = take_name(heap, &text, true);
    patch->named_without_prefix = true;
    *(renames ? &patch->renames : &patch->copies) = true;
  } else if (skip(&text, "old mode ")) {
    patch->modes[OLD] = read_mode(heap, text);
  } else if (skip(&text, "new mode ")) {
    patch->modes[NEW] = read_mode(heap, text);
  } else if (skip(&text, "new file mode ")) {
    patch->modes[NEW] = read_mode(heap, text);
    patch->absent[OLD] = true;
  } else if (skip(&text, "deleted file mode ")) {
    patch->modes[OLD] = read_mode(heap, text);
    patch->absent[NEW] = true;
  } else if (skip(&text, "GIT binary patch") || skip(&text, "Binary files ")) {
    patch->binary = true;
  }
}

static bool acts_without_hunks(const FilePatch *patch) {
  return patch->is_git && (patch->renames || patch->copies || patch->binary || patch->modes[OLD] ||
                           patch->modes[NEW]);
}

static void read_header_line(Reader *reader, FilePatch *patch) {
  Heap *heap = &reader->task->heap;
  bool after_stars = str_starts(peek(reader), STR("*** "));
  Str text = take(reader);
  if (skip(&text, "diff --git ")) {
    *patch = (FilePatch){.is_git = true, .preamble = patch->preamble};
    for (int side = OLD; side <= NEW; side++) patch->names[side] = take_name(heap, &text, side);
  } else if (skip(&text, "*** ") || skip(&text, "--- ")) {
    if (!str_starts(reader->rest, after_stars ? STR("--- ") : STR("+++ "))) return;
    read_file_header(reader, patch, OLD, text);
    text = take(reader);
    patch->has_crlf = str_ends(text, STR("\r\n"));
    read_file_header(reader, patch, NEW, str_drop(text, 4));
  } else if (skip(&text, "Index: ")) {
    patch->index_name = take_name(heap, &text, true);
  } else if (patch->is_git) {
    read_git_header(heap, patch, text);
  }
}

bool patch_read(Reader *reader, FilePatch *patch) {
  *patch = (FilePatch){.preamble = reader->rest};
  reader->strip_cr = false;
  HunkReader *format = next_format(reader);
  for (; !format && reader->rest.len && !work.interrupted; format = next_format(reader)) {
    if (acts_without_hunks(patch) && str_starts(reader->rest, STR("diff --git "))) break;
    read_header_line(reader, patch);
  }
  patch->preamble = str_span(patch->preamble.data, reader->rest.data);
  patch->first_line = reader->line_number + 1;
  patch->has_crlf = reader->strip_cr = patch->has_crlf && !reader->keep_cr;
  while (format && next_format(reader) == format && !work.interrupted) {
    Hunk hunk = {.heading = STR("\n")};
    if (!format(reader, &hunk)) return false;
    vec_push(&reader->task->heap, &patch->hunks, hunk);
  }
  return format || acts_without_hunks(patch);
}

void patch_reverse_hunk(Hunk *hunk) {
  Hunk old = *hunk;
  for (int side = OLD; side <= NEW; side++) {
    hunk->start[side] = old.start[!side];
    hunk->count[side] = old.count[!side];
  }
  for (HunkLine *line = hunk->lines.items; line < hunk->lines.items + hunk->lines.count; line++)
    if (line->kind != ' ') line->kind = line->kind == '+' ? '-' : '+';
}
