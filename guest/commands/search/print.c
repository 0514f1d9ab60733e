// The forms in which grep and rg print a line.
#include "commands/kit/line_number.h"
#include "commands/search/searcher.h"
#include "lib/base/for_size.h"
#include "lib/text/utf8.h"

typedef struct {
  const char *match, *name, *number, *mark;
} Palette;

static const Palette grep_palette = {"01;31", "35", "32", "36"};
static const Palette ripgrep_palette = {"1m\33[31", "35", "32", NULL};

static const Palette *palette_of(const Searcher *searcher) {
  return searcher->ripgrep ? &ripgrep_palette : &grep_palette;
}

FOR_SIZE static void begin_paint(Buf *out, const Searcher *searcher, const char *color) {
  if (searcher->color) buf_printf(out, searcher->ripgrep ? "\33[0m\33[%sm" : "\33[%sm\33[K", color);
}

FOR_SIZE static void end_paint(Buf *out, const Searcher *searcher) {
  if (searcher->color) buf_text(out, searcher->ripgrep ? "\33[0m" : "\33[m\33[K");
}

static void paint(Buf *out, const Searcher *searcher, const char *color, Str text) {
  bool painted = searcher->color && color && text.len;
  if (painted) begin_paint(out, searcher, color);
  buf_str(out, text);
  if (painted) end_paint(out, searcher);
}

static void print_mark(Task *task, const Searcher *searcher, char mark) {
  if (searcher->color && mark != '\n') {
    paint(&task->out, searcher, palette_of(searcher)->mark, (Str){&mark, 1});
  } else {
    buf_byte(&task->out, mark);
  }
}

void print_name(Task *task, Searcher *searcher, char mark) {
  paint(&task->out, searcher, palette_of(searcher)->name, str_from(searcher->name));
  if (searcher->null_after_name)
    buf_byte(&task->out, '\0');
  else
    print_mark(task, searcher, mark);
}

static void print_number(Task *task, const Searcher *searcher, int64_t number, char mark) {
  begin_paint(&task->out, searcher, palette_of(searcher)->number);
  line_number_append(&task->out, (uint64_t)number, (size_t)searcher->number_width);
  end_paint(&task->out, searcher);
  print_mark(task, searcher, mark);
}

FOR_SIZE static void print_group_start(Task *task, Searcher *searcher) {
  bool is_new_file = searcher->printed_to < 0;
  if (searcher->heading && is_new_file) {
    if (searcher->printed_any) buf_byte(&task->out, '\n');
    if (searcher->with_name) print_name(task, searcher, '\n');
  } else if (searcher->printed_any && searcher->separator) {
    paint(&task->out, searcher, palette_of(searcher)->mark, str_from(searcher->separator));
    buf_byte(&task->out, '\n');
  }
  searcher->printed_any = true;
}

// Where a piece of output lies, counted from the start of the lines being printed.
typedef struct {
  int64_t line;
  size_t offset;
  size_t column; // from 1, or 0 for none
} Position;

static void print_piece(Task *task, Searcher *searcher, Str text, Position origin, char mark) {
  if (searcher->doubts_utf8 && utf8_valid_prefix(text) < text.len) {
    searcher->withheld = true;
    return;
  }
  size_t size_before = task->out.len;
  if (searcher->with_name && !searcher->heading) print_name(task, searcher, mark);
  if (searcher->with_number) print_number(task, searcher, searcher->number + origin.line, mark);
  if (searcher->with_column && origin.column) {
    print_number(task, searcher, (int64_t)origin.column, mark);
  }
  if (searcher->with_offset) {
    print_number(task, searcher, searcher->offset + (int64_t)origin.offset, mark);
  }
  if (searcher->initial_tab && text.len && task->out.len > size_before) buf_byte(&task->out, '\t');
  while (searcher->trim && text.len && ascii_is_space(text.data[0])) text = str_drop(text, 1);
  if (searcher->max_columns && (int64_t)text.len >= searcher->max_columns) {
    text = mark == ':' ? STR("[Omitted long matching line]") : STR("[Omitted long context line]");
  }
  out_line(task, text, searcher->delimiter);
}

static void print_text(Task *task, Searcher *searcher, Str text, Position origin, char mark) {
  if (!searcher->multiline || text.len == 0) {
    print_piece(task, searcher, text, origin, mark);
    return;
  }
  for (Str line; str_split(&text, searcher->delimiter, &line); origin.line++) {
    print_piece(task, searcher, line, origin, mark);
    origin.offset += line.len + 1;
  }
}

RegexResult next_match(Searcher *searcher, Str text, size_t *from) {
  RegexSpan *match = searcher->groups;
  size_t previous_end = *from > 0 ? match->end : REGEX_UNSET;
  for (;;) {
    RegexResult result = REGEX_MATCH;
    if (searcher->later_words && !(searcher->has_first_match && match->end > match->start))
      result = later_words_search(searcher->later_words, text, *from, match);
    else if (!searcher->has_first_match)
      result = regex_search(searcher->regex, text, *from, match, searcher->groups_needed);
    searcher->has_first_match = false;
    if (result != REGEX_MATCH) return result;
    *from = regex_resume_at(searcher->regex, text, *match);
    if (is_shown(searcher, *match, previous_end)) return REGEX_MATCH;
  }
}

static void append_match(Task *task, Searcher *searcher, Str text) {
  if (searcher->replace) {
    searcher->replace(task, &searcher->edited, text, searcher->groups);
  } else {
    Str match = regex_text(text, searcher->groups[0]);
    paint(&searcher->edited, searcher, palette_of(searcher)->match, match);
  }
}

static bool print_each_match(Task *task, Searcher *searcher, Str text, char mark) {
  RegexResult result;
  Position origin = {0};
  size_t line_start = 0;
  for (size_t from = 0; (result = next_match(searcher, text, &from)) == REGEX_MATCH;) {
    for (; searcher->multiline && origin.offset < searcher->groups[0].start; origin.offset++) {
      if (text.data[origin.offset] != searcher->delimiter) continue;
      origin.line++;
      line_start = origin.offset + 1;
    }
    origin.offset = searcher->groups[0].start;
    origin.column = origin.offset - line_start + 1;
    Str shown = searcher->only_matching ? regex_text(text, searcher->groups[0]) : text;
    if (searcher->only_matching && (searcher->replace || searcher->color)) {
      searcher->edited.len = 0;
      append_match(task, searcher, text);
      shown = buf_view(&searcher->edited);
    }
    print_text(task, searcher, shown, origin, mark);
  }
  return result != REGEX_FAILED;
}

static bool print_edited(Task *task, Searcher *searcher, Str text, char mark) {
  RegexResult result;
  Position origin = {0};
  size_t copied = 0;
  searcher->edited.len = 0;
  for (size_t from = 0; (result = next_match(searcher, text, &from)) == REGEX_MATCH;) {
    RegexSpan match = searcher->groups[0];
    if (!origin.column) origin.column = match.start + 1;
    buf_str(&searcher->edited, (Str){text.data + copied, match.start - copied});
    append_match(task, searcher, text);
    copied = match.end;
  }
  buf_str(&searcher->edited, str_drop(text, copied));
  print_text(task, searcher, buf_view(&searcher->edited), origin, mark);
  return result != REGEX_FAILED;
}

bool print_lines(Task *task, Searcher *searcher, Str text, char mark) {
  if (searcher->printed_to != searcher->offset) print_group_start(task, searcher);
  searcher->printed_to = searcher->offset + (int64_t)text.len + 1;
  if ((mark == ':') == searcher->invert) {
    bool hidden = searcher->only_matching && !searcher->ripgrep;
    if (!hidden) print_text(task, searcher, text, (Position){0}, mark);
    return true;
  }
  if (searcher->only_matching || searcher->line_per_match) {
    return print_each_match(task, searcher, text, mark);
  }
  if (searcher->color || searcher->replace || searcher->with_column) {
    return print_edited(task, searcher, text, mark);
  }
  print_text(task, searcher, text, (Position){0}, mark);
  return true;
}
