#include "commands/kit/arguments.h"
#include "commands/text/fmt/breaks.h"
#include "lib/base/for_size.h"

#include <ctype.h>

// A longer paragraph is laid out in parts.
enum { WORDS_MAX = 998, TEXT_MAX = 5000 };
enum { TAB_WIDTH = 8, WIDTH_MAX = 2500, TAGGED_INDENT = 3 };

// A line, read as far as its first word.
typedef struct {
  Str rest;
  int64_t prefix_column, column;
  size_t prefix_matched;
} Line;

typedef struct {
  bool crown, split_only, tagged, uniform;
  const char *prefix_text, *width_text, *goal_text;

  Str prefix;                           // without the spaces around it
  int64_t prefix_indent, prefix_length; // the spaces before it, and its length with those after
  Layout layout;
  bool tabs_seen;
  int64_t column; // of the output

  // The paragraph.
  VEC(Word) words;
  Buf text;
  int64_t prefix_column, lines;
} State;

static const Option options[] = {
    OPT_FLAG('c', "crown-margin", crown, "keep the indents of the first two lines"),
    OPT_TEXT('p', "prefix", "STRING", prefix_text, "format only lines that begin with STRING"),
    OPT_FLAG('s', "split-only", split_only, "split long lines, but do not join short ones"),
    OPT_FLAG('t', "tagged-paragraph", tagged, "the first line's indent differs from the second's"),
    OPT_FLAG('u', "uniform-spacing", uniform, "one space between words, two after sentences"),
    OPT_TEXT('w', "width", "WIDTH", width_text, "the greatest width, 75 by default"),
    OPT_TEXT(OPTION_DIGITS, NULL, "WIDTH", width_text, NULL),
    OPT_TEXT('g', "goal", "WIDTH", goal_text, "the width to aim at, 93% of that by default"),
    {0}};

FOR_SIZE static bool read_width(Task *task, const char *text, int64_t limit, int64_t *width) {
  if (!argument_count(task, text, 0, "invalid width", width)) return false;
  if (*width <= limit) return true;
  command_error(task, 1, "invalid width: %s: Numerical result out of range",
                quoted_value(task, text));
  return false;
}

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  Layout *layout = &state->layout;
  layout->width = 75;
  if (state->width_text && !read_width(task, state->width_text, WIDTH_MAX, &layout->width)) {
    return FLOW_EXIT;
  }
  layout->goal = layout->width * 187 / 200;
  if (state->goal_text) {
    if (!read_width(task, state->goal_text, layout->width, &layout->goal)) return FLOW_EXIT;
    if (!state->width_text) layout->width = layout->goal + 10;
  }
  const char *prefix = state->prefix_text ? state->prefix_text : "";
  state->prefix_indent = (int64_t)strspn(prefix, " ");
  state->prefix = str_from(prefix + state->prefix_indent);
  state->prefix_length = (int64_t)state->prefix.len;
  while (str_ends(state->prefix, STR(" "))) state->prefix.len--;
  state->text.heap = &task->heap;
  return FLOW_ON;
}

static void skip_blanks(State *state, Line *line) {
  for (; line->rest.len > 0 && ascii_is_blank(line->rest.data[0]);
       line->rest = str_drop(line->rest, 1)) {
    bool is_tab = line->rest.data[0] == '\t';
    state->tabs_seen |= is_tab;
    line->column += is_tab ? TAB_WIDTH - line->column % TAB_WIDTH : 1;
  }
}

static Line read_prefix(State *state, Str text) {
  Line line = {.rest = text};
  skip_blanks(state, &line);
  line.prefix_column = state->prefix.len ? line.column : MIN(state->prefix_indent, line.column);
  for (; line.prefix_matched < state->prefix.len; line.prefix_matched++, line.column++) {
    if (line.rest.len == 0 || line.rest.data[0] != state->prefix.data[line.prefix_matched]) {
      return line;
    }
    line.rest = str_drop(line.rest, 1);
  }
  skip_blanks(state, &line);
  return line;
}

static void pad_to(Task *task, int64_t column) {
  State *state = task->state;
  int64_t last_stop = column / TAB_WIDTH * TAB_WIDTH;
  if (state->tabs_seen && state->column + 1 < last_stop) {
    buf_repeat(&task->out, '\t', (size_t)(last_stop / TAB_WIDTH - state->column / TAB_WIDTH));
    state->column = last_stop;
  }
  for (; state->column < column; state->column++) buf_byte(&task->out, ' ');
}

static void print_text(Task *task, Str text) {
  buf_str(&task->out, text);
  ((State *)task->state)->column += (int64_t)text.len;
}

static void print_words(Task *task, size_t count) {
  State *state = task->state;
  const Word *words = state->words.items;
  for (size_t first = 0; first < count; first = words[first].next_line) {
    state->column = 0;
    pad_to(task, state->prefix_column);
    print_text(task, state->prefix);
    pad_to(task, first == 0 ? state->layout.first_indent : state->layout.other_indent);
    for (size_t i = first; i < words[first].next_line; i++) {
      if (i > first) pad_to(task, state->column + words[i - 1].space);
      print_text(task, (Str){state->text.data + words[i].offset, (size_t)words[i].length});
    }
    state->layout.previous_length = state->column;
    out_byte(task, '\n');
  }
}

static void choose_breaks(Task *task) {
  State *state = task->state;
  vec_reserve(&task->heap, &state->words, state->words.count + 1);
  breaks_choose(state->words.items, state->words.count, &state->layout);
}

// `second` is the indent of a line that could go on with the paragraph, or -1.
FOR_SIZE static void set_other_indent(State *state, int64_t second) {
  Layout *layout = &state->layout;
  if (state->split_only || (!state->crown && !state->tagged)) {
    layout->other_indent = layout->first_indent;
  } else if (state->crown) {
    layout->other_indent = second >= 0 ? second : layout->first_indent;
  } else if (second >= 0 && second != layout->first_indent) {
    layout->other_indent = second;
  } else if (layout->other_indent == layout->first_indent) {
    layout->other_indent = layout->first_indent == 0 ? TAGGED_INDENT : 0;
  }
}

FOR_SIZE static void print_first_part(Task *task) {
  State *state = task->state;
  if (state->lines == 1) set_other_indent(state, -1);
  choose_breaks(task);
  Word *words = state->words.items;
  size_t point = breaks_split_point(words, state->words.count);
  print_words(task, point);
  size_t used = point < state->words.count ? words[point].offset : state->text.len;
  state->text.len -= used;
  memmove(state->text.data, state->text.data + used, state->text.len);
  state->words.count -= point;
  for (size_t i = 0; i < state->words.count; i++) {
    words[i] = words[point + i];
    words[i].offset -= used;
  }
}

// As in GNU fmt, a NUL is in each of these sets.
static bool opens(char byte) {
  return !byte || byte == '(' || byte == '[' || byte == '\'' || byte == '`' || byte == '"';
}
static bool closes(char byte) {
  return !byte || byte == ')' || byte == ']' || byte == '\'' || byte == '"';
}
static bool stops(char byte) { return !byte || byte == '.' || byte == '?' || byte == '!'; }

static Word classify(Str text) {
  size_t last = text.len - 1;
  while (last > 0 && closes(text.data[last])) last--;
  return (Word){.length = (int64_t)text.len,
                .opens = opens(text.data[0]),
                .period = stops(text.data[last]),
                .punctuated = ispunct((unsigned char)text.data[text.len - 1])};
}

static void add_words(Task *task, Line *line) {
  State *state = task->state;
  while (line->rest.len > 0 && !work_interrupted(2)) {
    Str text = {line->rest.data, 1};
    while (text.len < line->rest.len && !ascii_is_space(text.data[text.len])) text.len++;
    line->rest = str_drop(line->rest, text.len);
    line->column += (int64_t)text.len;
    if (state->words.count > 0 && state->text.len + text.len > TEXT_MAX) print_first_part(task);
    Word word = classify(text);
    int64_t end = line->column;
    skip_blanks(state, line);
    word.space = line->column - end;
    word.ends_sentence = word.period && (line->rest.len == 0 || word.space > 1);
    if (line->rest.len == 0 || state->uniform) word.space = 1 + word.ends_sentence;
    if (state->words.count == WORDS_MAX) print_first_part(task);
    word.offset = state->text.len;
    buf_str(&state->text, text);
    vec_push(&task->heap, &state->words, word);
  }
}

static void end_paragraph(Task *task) {
  State *state = task->state;
  if (state->words.count > 0) {
    vec_last(&state->words).period = vec_last(&state->words).ends_sentence = true;
    choose_breaks(task);
    print_words(task, state->words.count);
  }
  state->words.count = state->text.len = 0;
  state->lines = state->layout.previous_length = 0;
}

static bool continues_paragraph(State *state, const Line *line, bool has_words) {
  bool fits = has_words && line->prefix_column == state->prefix_column;
  if (state->lines == 1) set_other_indent(state, fits ? line->column : -1);
  return fits && !state->split_only && line->column == state->layout.other_indent;
}

FOR_SIZE static void copy_line(Task *task, const Line *line) {
  State *state = task->state;
  bool newline = task->feed->terminated;
  state->column = 0;
  if (line->column > line->prefix_column || line->rest.len > 0) {
    pad_to(task, line->prefix_column);
    print_text(task, str_take(state->prefix, line->prefix_matched));
    if (line->rest.len > 0) pad_to(task, line->column);
    newline |= line->rest.len == 0 && line->prefix_matched == state->prefix.len;
  }
  out_str(task, line->rest);
  if (newline) out_byte(task, '\n');
}

static Flow take_line(Task *task, Str text) {
  State *state = task->state;
  Line line = read_prefix(state, text);
  bool has_words = line.rest.len > 0 && line.prefix_column >= state->prefix_indent &&
                   line.column >= line.prefix_column + state->prefix_length;
  if (state->lines > 0 && !continues_paragraph(state, &line, has_words)) end_paragraph(task);
  if (!has_words) {
    copy_line(task, &line);
    return FLOW_ON;
  }
  if (state->lines++ == 0) {
    state->prefix_column = line.prefix_column;
    state->layout.first_indent = line.column;
  }
  add_words(task, &line);
  return FLOW_ON;
}

FOR_SIZE static Flow close_input(Task *task) {
  State *state = task->state;
  if (state->lines == 1) set_other_indent(state, -1);
  end_paragraph(task);
  state->tabs_seen = false;
  state->layout.other_indent = 0;
  return FLOW_ON;
}

const Command cmd_fmt = {
    .name = "fmt",
    .usage = "[-WIDTH] [OPTION]... [FILE]...",
    .summary = "Refill paragraphs to a width.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .line = take_line,
    .close = close_input,
};
