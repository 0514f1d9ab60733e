// The formats that show both files whole: side by side, and --line-format and its like.
#include "commands/diff/diff.h"
#include "lib/text/escape.h"
#include "lib/text/utf8.h"

enum { GUTTER_MIN = 3 };

// Gets each change, and each stretch between two.
typedef void PrintGroup(Task *task, const Text *texts, const Change *group, bool changed);

static void print_groups(Task *task, const Comparison *comparison, PrintGroup *print) {
  Change between = {0};
  for (size_t i = 0; i <= comparison->changes.count && !work.interrupted; i++) {
    const Change *change = i < comparison->changes.count ? &comparison->changes.items[i] : NULL;
    if (change && change->ignored) continue;
    for (int side = OLD; side <= NEW; side++)
      between.end[side] = change ? change->start[side] : comparison->texts[side].count;
    if (between.end[OLD] > between.start[OLD] || between.end[NEW] > between.start[NEW])
      print(task, comparison->texts, &between, false);
    if (!change) break;
    print(task, comparison->texts, change, true);
    memcpy(between.start, change->end, sizeof between.start);
  }
}

static int64_t pad_to(Task *task, int64_t from, int64_t to) {
  const State *state = task->state;
  int64_t tab = state->tab_size;
  for (; !state->expand_tabs && from + tab - from % tab <= to; from += tab - from % tab)
    out_byte(task, '\t');
  if (to > from) buf_repeat(&task->out, ' ', (size_t)(to - from));
  return to;
}

// Prints what fits in `width`, and returns the column reached.
static int64_t print_half(Task *task, Str line, int64_t indent, int64_t width) {
  const State *state = task->state;
  int64_t wanted = 0;
  int64_t column = 0;
  for (line = without_newline(line); line.len;) {
    uint32_t code = 0;
    Str character = str_take(line, utf8_decode(line, &code));
    line = str_drop(line, character.len);
    if (code == '\t') {
      int64_t stop = wanted + state->tab_size - wanted % state->tab_size;
      if (wanted == column && state->expand_tabs)
        column = pad_to(task, column, MIN(stop, width));
      else if (wanted == column && stop < width)
        column = pad_to(task, column, stop);
      wanted = stop;
    } else if (code == '\r') {
      out_byte(task, '\r');
      wanted = column = pad_to(task, 0, indent) - indent;
    } else {
      int size = utf8_width(code);
      wanted += MAX(size, 0);
      if (size < 0 ? wanted >= width : wanted > width) continue;
      column = wanted;
      out_str(task, character);
    }
  }
  return column;
}

// An empty `left` or `right` is no line at all.
static void print_row(Task *task, Str left, char mark, Str right) {
  const State *state = task->state;
  int64_t tab = state->expand_tabs ? 1 : state->tab_size;
  int64_t offset = (state->width + tab + GUTTER_MIN) / (2 * tab) * tab;
  int64_t half = MAX(0, MIN(offset - GUTTER_MIN, state->width - offset));
  if (!half) offset = state->width;
  bool left_ends = str_ends(left, STR("\n"));
  bool right_ends = str_ends(right, STR("\n"));
  int64_t column = print_half(task, left, 0, half);
  if (mark == '|' && left_ends != right_ends) mark = left_ends ? '/' : '\\';
  if (mark != ' ') {
    column = pad_to(task, column, (half + offset - 1) / 2) + 1;
    out_byte(task, mark);
  }
  if (without_newline(right).len) print_half(task, right, pad_to(task, column, offset), half);
  if (left_ends || right_ends) out_byte(task, '\n');
}

static void print_rows(Task *task, const Text *texts, const Change *group, bool changed) {
  const State *state = task->state;
  if (!changed && state->hide_common) return;
  int32_t old = group->start[OLD];
  int32_t new = group->start[NEW];
  if (!changed && state->left_only) new = group->end[NEW];
  while ((old < group->end[OLD] || new < group->end[NEW]) && !work_interrupted(20)) {
    Str left = old < group->end[OLD] ? text_line(&texts[OLD], old++) : STR("");
    Str right = new < group->end[NEW] ? text_line(&texts[NEW], new++) : STR("");
    const char *marks = changed ? "|<>" : " ()";
    print_row(task, left, marks[left.len ? !right.len : 2], right);
  }
}

void diff_print_columns(Task *task, const Comparison *comparison) {
  print_groups(task, comparison, print_rows);
}

// What both kinds of format have: %%, %c'C', and a number such as %3dn. `names` are the letters of
// the numbers. Returns the text after the directive.
static const char *print_directive(Task *task, const char *format, const char *names,
                                   const int32_t *numbers) {
  if (format[1] == '%') {
    out_byte(task, '%');
    return format + 2;
  }
  const char *close =
      format[1] == 'c' && format[2] == '\'' && format[3] ? strchr(format + 4, '\'') : NULL;
  if (close) {
    escape_expand(&task->out, str_span(format + 3, close), ESCAPE_FORMAT);
    return close + 1;
  }
  FormatSpec spec;
  const char *name = format + 1 + directive_parse(str_from(format + 1), &spec);
  if (*name && strchr("doxX", spec.conversion) && strchr(names, *name)) {
    format_int(&task->out, &spec, numbers[strchr(names, *name) - names]);
    return name + 1;
  }
  out_byte(task, '%');
  return format + 1;
}

static void print_formatted_lines(Task *task, const Text *texts, const Change *group, int kind) {
  const State *state = task->state;
  int side = kind == NEW ? NEW : OLD;
  for (int32_t number = group->start[side] + 1; number <= group->end[side]; number++) {
    Str line = text_line(&texts[side], number - 1);
    for (const char *at = state->line_formats[kind]; *at && !work_interrupted(2);) {
      if (*at != '%') {
        out_byte(task, *at++);
      } else if (at[1] == 'l' || at[1] == 'L') {
        out_str(task, at[1] == 'l' ? without_newline(line) : line);
        at += 2;
      } else {
        at = print_directive(task, at, "n", &number);
      }
    }
  }
}

static void print_formatted(Task *task, const Text *texts, const Change *group, bool changed) {
  static const char line_kinds[] = "<>=";
  const State *state = task->state;
  int32_t numbers[10];
  int kind = changed ? CHANGED : UNCHANGED;
  for (int side = OLD; side <= NEW; side++) {
    int32_t start = group->start[side];
    int32_t end = group->end[side];
    const int32_t values[] = {start, start + 1, end, end + 1, end - start};
    memcpy(numbers + (side == NEW ? COUNT_OF(values) : 0), values, sizeof values);
    if (changed && start == end) kind = !side;
  }
  for (const char *at = state->group_formats[kind]; *at;) {
    if (*at != '%') {
      out_byte(task, *at++);
    } else if (at[1] && strchr(line_kinds, at[1])) {
      print_formatted_lines(task, texts, group, (int)(strchr(line_kinds, at[1]) - line_kinds));
      at += 2;
    } else {
      at = print_directive(task, at, "eflmnEFLMN", numbers);
    }
  }
}

void diff_print_formatted(Task *task, const Comparison *comparison) {
  print_groups(task, comparison, print_formatted);
}
