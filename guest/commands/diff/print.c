// The normal, unified, context, ed and RCS formats.
#include "commands/diff/diff.h"

enum { FUNCTION_WIDTH = 40 };
enum { PLAIN = 0, BOLD = 1, RED = 31, GREEN = 32, CYAN = 36 };

typedef struct {
  Task *task;
  const State *state;
  const Text *texts;
  int32_t searched; // old lines before this one have been looked at for a heading
  Str heading;
} Printer;

static void set_color(const Printer *printer, int color) {
  if (printer->state->color) out_printf(printer->task, "\033[%dm", color);
}

static void end_colored_line(const Printer *printer) {
  set_color(printer, PLAIN);
  out_byte(printer->task, '\n');
}

static void print_lines(const Printer *printer, char flag, int side, int32_t start, int32_t end) {
  const State *state = printer->state;
  Buf *out = &printer->task->out;
  bool unified = state->style == STYLE_UNIFIED;
  for (int32_t i = start; i < end && !work_interrupted(3); i++) {
    Str whole = text_line(&printer->texts[side], i);
    Str line = without_newline(whole);
    bool bare = state->bare_blanks && !line.len;
    if (flag != ' ') set_color(printer, side == OLD ? RED : GREEN);
    if (flag != ' ' || !(bare || (unified && state->initial_tab))) buf_byte(out, flag);
    if (!bare && (state->initial_tab || !unified)) buf_byte(out, state->initial_tab ? '\t' : ' ');
    if (state->expand_tabs)
      diff_expand_tabs(out, line, state->tab_size);
    else
      buf_str(out, line);
    if (flag != ' ') set_color(printer, PLAIN);
    out_byte(printer->task, '\n');
    if (line.len == whole.len) buf_text(out, "\\ No newline at end of file\n");
  }
}

static bool has_lines(const Change *change, int side) {
  return change->end[side] > change->start[side];
}

// "3,5", or one number: the only line, or the one before an empty range.
static void print_range(Task *task, const Change *change, int side) {
  if (change->end[side] - change->start[side] > 1) {
    buf_int(&task->out, change->start[side] + 1);
    buf_byte(&task->out, ',');
  }
  buf_int(&task->out, change->end[side]);
}

static char action_letter(const Change *change) {
  if (!has_lines(change, OLD)) return 'a';
  return has_lines(change, NEW) ? 'c' : 'd';
}

static void print_normal(const Printer *printer, const Change *change) {
  Task *task = printer->task;
  set_color(printer, CYAN);
  print_range(task, change, OLD);
  out_byte(task, action_letter(change));
  print_range(task, change, NEW);
  end_colored_line(printer);
  print_lines(printer, '<', OLD, change->start[OLD], change->end[OLD]);
  if (action_letter(change) == 'c') out_text(task, "---\n");
  print_lines(printer, '>', NEW, change->start[NEW], change->end[NEW]);
}

static void print_ed(const Printer *printer, const Change *change) {
  Task *task = printer->task;
  print_range(task, change, OLD);
  out_printf(task, "%c\n", action_letter(change));
  bool inserting = has_lines(change, NEW);
  for (int32_t i = change->start[NEW]; i < change->end[NEW]; i++) {
    Str line = without_newline(text_line(&printer->texts[NEW], i));
    if (!inserting) out_text(task, "a\n");
    // A lone dot would end the text, so it is written doubled and then mended.
    inserting = !str_is(line, ".");
    out_line(task, inserting ? line : STR("..\n.\ns/.//"), '\n');
  }
  if (inserting) out_text(task, ".\n");
}

static void print_rcs(const Printer *printer, const Change *change) {
  Task *task = printer->task;
  if (has_lines(change, OLD))
    out_printf(task, "d%d %d\n", change->start[OLD] + 1, change->end[OLD] - change->start[OLD]);
  if (!has_lines(change, NEW)) return;
  out_printf(task, "a%d %d\n", change->end[OLD], change->end[NEW] - change->start[NEW]);
  const char **starts = printer->texts[NEW].starts;
  out_str(task, str_span(starts[change->start[NEW]], starts[change->end[NEW]]));
}

// Ends a hunk's first line with the latest line above it that matches -p or -F.
static void print_heading(Printer *printer, int32_t start) {
  for (int32_t i = start; printer->state->function && i-- > printer->searched;) {
    Str line = without_newline(text_line(&printer->texts[OLD], i));
    if (regex_test(printer->state->function, line) != REGEX_MATCH) continue;
    printer->heading = str_trim(str_take(str_trim(line), FUNCTION_WIDTH));
    break;
  }
  printer->searched = start;
  if (printer->heading.data) out_printf(printer->task, " %.*s", STR_ARG(printer->heading));
  out_byte(printer->task, '\n');
}

static void print_unified(Printer *printer, const Change *hunk, const Change *changes,
                          size_t count) {
  Task *task = printer->task;
  set_color(printer, CYAN);
  out_text(task, "@@");
  for (int side = OLD; side <= NEW; side++) {
    int32_t size = hunk->end[side] - hunk->start[side];
    out_printf(task, " %c%d", side == OLD ? '-' : '+', hunk->start[side] + (size > 0));
    if (size != 1) out_printf(task, ",%d", size);
  }
  out_text(task, " @@");
  set_color(printer, PLAIN);
  print_heading(printer, hunk->start[OLD]);
  int32_t at = hunk->start[OLD];
  for (const Change *change = changes; change < changes + count; change++) {
    print_lines(printer, ' ', OLD, at, change->start[OLD]);
    print_lines(printer, '-', OLD, change->start[OLD], change->end[OLD]);
    print_lines(printer, '+', NEW, change->start[NEW], change->end[NEW]);
    at = change->end[OLD];
  }
  print_lines(printer, ' ', OLD, at, hunk->end[OLD]);
}

static void print_context(Printer *printer, const Change *hunk, const Change *changes,
                          size_t count) {
  Task *task = printer->task;
  out_text(task, "***************");
  print_heading(printer, hunk->start[OLD]);
  for (int side = OLD; side <= NEW; side++) {
    set_color(printer, CYAN);
    out_text(task, side == OLD ? "*** " : "--- ");
    print_range(task, hunk, side);
    out_text(task, side == OLD ? " ****" : " ----");
    end_colored_line(printer);
    int32_t at = hunk->start[side];
    for (const Change *change = changes; change < changes + count; change++) {
      if (!has_lines(change, side)) continue;
      print_lines(printer, ' ', side, at, change->start[side]);
      at = change->end[side];
      print_lines(printer, "-+!"[has_lines(change, !side) ? 2 : side], side, change -> start[side],
                  at);
    }
    if (at > hunk->start[side]) print_lines(printer, ' ', side, at, hunk->end[side]);
  }
}

static void print_file_headers(const Printer *printer, const Source *sources) {
  static const char *const marks[][2] = {{"*** ", "--- "}, {"--- ", "+++ "}};
  const State *state = printer->state;
  Task *task = printer->task;
  for (int side = OLD; side <= NEW; side++) {
    set_color(printer, BOLD);
    out_text(task, marks[state->style == STYLE_UNIFIED][side]);
    diff_print_name(task, sources, side);
    if (state->labels.count <= (size_t)side) {
      out_byte(task, '\t');
      append_instant(&task->out, TIME_FULL_ISO, &state->zone, file_time(&sources[side].stat, 'm'));
    }
    end_colored_line(printer);
  }
}

static void print_hunks(Printer *printer, const Change *changes, size_t count) {
  int64_t context = printer->state->context;
  for (size_t first = 0, next = 0; first < count; first = next) {
    bool ignored = changes[first].ignored;
    for (next = first + 1; next < count; next++) {
      int32_t gap = changes[next].start[OLD] - changes[next - 1].end[OLD];
      if (gap >= (changes[next].ignored ? context : 2 * context + 1)) break;
      ignored = ignored && changes[next].ignored;
    }
    if (ignored) continue;
    Change hunk = {0};
    for (int side = OLD; side <= NEW; side++) {
      hunk.start[side] = (int32_t)MAX(changes[first].start[side] - context, 0);
      hunk.end[side] =
          (int32_t)MIN(changes[next - 1].end[side] + context, printer->texts[side].count);
    }
    bool unified = printer->state->style == STYLE_UNIFIED;
    (unified ? print_unified : print_context)(printer, &hunk, changes + first, next - first);
  }
}

void diff_print(Task *task, const Comparison *comparison) {
  Printer printer = {.task = task, .state = task->state, .texts = comparison->texts};
  Style style = printer.state->style;
  size_t count = comparison->changes.count;
  if (style == STYLE_UNIFIED || style == STYLE_CONTEXT) {
    print_file_headers(&printer, comparison->sources);
    print_hunks(&printer, comparison->changes.items, count);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    const Change *change = &comparison->changes.items[style == STYLE_ED ? count - 1 - i : i];
    if (change->ignored) continue;
    if (style == STYLE_ED)
      print_ed(&printer, change);
    else if (style == STYLE_RCS)
      print_rcs(&printer, change);
    else
      print_normal(&printer, change);
  }
}
