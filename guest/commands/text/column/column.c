#include "commands/kit/arguments.h"
#include "commands/text/column/table.h"
#include "commands/text/line_store.h"
#include "lib/base/for_size.h"
#include "lib/text/utf8.h"

enum { TAB_WIDTH = 8 };

typedef struct {
  bool as_table, json, no_heading, keep_empty, fill_rows;
  const char *table_name, *order, *names, *right, *hidden, *separators, *joiner;
  int64_t width, column_limit;

  bool starts_separator[256];
  char only_separator; // or 0
  LineStore store;     // its lines are the entries of a list
  Buf repaired;
  size_t widest;
  Table table;
  Str between; // its columns
  size_t row, rows, across;
} State;

static const Option options[] = {
    OPT_FLAG('t', "table", as_table, "make a table"),
    OPT_TEXT('n', "table-name", "NAME", table_name, "the table's name in JSON"),
    OPT_TEXT('O', "table-order", "COLUMNS", order, "put these columns first"),
    OPT_TEXT('N', "table-columns", "NAMES", names, "the columns' names, separated by commas"),
    OPT_NUMBER('l', "table-columns-limit", "N", column_limit, "split into at most N columns"),
    OPT_FLAG('d', "table-noheadings", no_heading, "do not print the names"),
    OPT_TEXT('H', "table-hide", "COLUMNS", hidden, "leave out these columns"),
    OPT_TEXT('R', "table-right", "COLUMNS", right, "align these columns to the right"),
    OPT_FLAG('L', "keep-empty-lines", keep_empty, "do not ignore empty lines"),
    OPT_FLAG(0, "table-empty-lines", keep_empty, NULL),
    OPT_FLAG('J', "json", json, "print the table as JSON; needs -N"),
    OPT_NUMBER('c', "output-width", "N", width, "fit a list into N columns, not 80"),
    OPT_NUMBER(0, "columns", "N", width, NULL),
    OPT_TEXT('o', "output-separator", "STRING", joiner, "put STRING between the table's columns"),
    OPT_TEXT('s', "separator", "CHARS", separators, "split cells at each of these, not at blanks"),
    OPT_FLAG('x', "fillrows", fill_rows, "fill a list's rows before its columns"),
    {0}};

FOR_SIZE static void init(Task *task) {
  State *state = task->state;
  const char *columns = env_get(task->env, "COLUMNS");
  if (!columns || !str_to_int(str_from(columns), &state->width) || state->width < 1)
    state->width = 80;
  state->joiner = "  ";
  state->column_limit = INT64_MAX;
  state->repaired.heap = &task->heap;
}

FOR_SIZE static void add_column(Task *task, Str name) {
  State *state = task->state;
  Column column = {.name = name, .index = state->table.columns.count};
  column.width = state->no_heading ? 0 : cell_width(name);
  state->table.has_odd_widths |= column.width != name.len;
  vec_push(&task->heap, &state->table.columns, column);
}

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  state->as_table |= state->json;
  if (state->as_table && state->fill_rows) {
    return command_error(task, 1, "mutually exclusive arguments: --table --fillrows");
  }
  if (!state->as_table &&
      (state->order || state->table_name || state->names || state->right || state->hidden)) {
    return command_error(task, 1, "option --table required for all --table-*");
  }
  if (state->json && !state->names) {
    return command_error(task, 1, "option --table-columns required for --json");
  }
  if (state->column_limit < 1)
    return command_error(task, 1, "columns limit must be greater than zero");
  if (state->width < 0) return command_error(task, 1, "invalid columns argument");
  for (const char *at = state->separators ? state->separators : " \t"; *at; at++) {
    state->starts_separator[(uint8_t)*at] = (*at & 0xC0) != 0x80;
  }
  if (state->separators && strlen(state->separators) == 1)
    state->only_separator = state->separators[0];
  Str names =
      line_store_copy(&task->heap, &state->store, str_from(state->names ? state->names : ""));
  state->between = line_store_copy(&task->heap, &state->store, str_from(state->joiner));
  for (Str name, rest = names; str_split(&rest, ',', &name);) {
    if (name.len > 0) add_column(task, name);
  }
  return FLOW_ON;
}

// A line that is not valid UTF-8 has what does not print written as \xHH.
FOR_SIZE static Str repair(Buf *out, Str line) {
  out->len = 0;
  while (line.len > 0) {
    uint32_t code;
    Str character = str_take(line, utf8_decode(line, &code));
    if (code >= UTF8_STRAY || str_starts(line, STR("\\x"))) {
      buf_printf(out, "\\x%02x", (unsigned char)line.data[0]);
    } else {
      buf_str(out, character);
    }
    line = str_drop(line, character.len);
  }
  return buf_view(out);
}

// Moves the text before the next separator to `cell`. False if there was no separator.
static inline bool take_cell(const State *state, Str *rest, Str *cell) {
  if (state->only_separator) {
    size_t len = rest->len;
    *cell = STR("");
    return scan_line(rest, state->only_separator, cell) && cell->len < len;
  }
  for (size_t at = 0, size = 1; at < rest->len; at += size) {
    uint8_t byte = (uint8_t)rest->data[at];
    size = 1;
    if (!state->starts_separator[byte]) continue;
    if (byte >= 0x80) {
      size = utf8_offset(str_drop(*rest, at), 1);
      if (!str_find(str_from(state->separators), (Str){rest->data + at, size})) continue;
    }
    *cell = str_take(*rest, at);
    *rest = str_drop(*rest, at + size);
    return true;
  }
  *cell = *rest;
  return false;
}

static Flow add_row(Task *task, Str rest, bool is_printable) {
  State *state = task->state;
  Table *table = &state->table;
  size_t count = 0;
  for (bool more = rest.len > 0; more;) {
    Str cell, remainder = rest;
    more = take_cell(state, &rest, &cell);
    if (cell.len == 0 && !state->separators) continue;
    if ((int64_t)count + 1 == state->column_limit) {
      if (remainder.len == 0) break;
      cell = remainder;
      more = false;
    }
    if (count == table->columns.count) {
      if (state->json && !(state->hidden && strchr(state->hidden, '-'))) {
        return command_error(task, 1, "line %zu: for JSON the name of the column %zu is required",
                             table->row_ends.count + 1, count + 1);
      }
      add_column(task, STR(""));
    }
    Column *column = &table->columns.items[count++];
    size_t width = is_printable ? cell.len : cell_width(cell);
    table->has_odd_widths |= width != cell.len;
    column->width = MAX(column->width, width);
    vec_push(&task->heap, &table->cells, cell);
  }
  vec_push(&task->heap, &table->row_ends, table->cells.count);
  return FLOW_ON;
}

// `text` is in the store.
static Flow add_line(Task *task, Str text) {
  State *state = task->state;
  const char *end = text.data + text.len;
  bool is_printable = scan_past(text.data, end, ' ', '~') == end;
  if (!is_printable && memchr(text.data, '\0', text.len)) {
    return command_error(task, 1, "%s: a line holds a NUL byte; convert UTF-16 with iconv first",
                         quoted_if_needed(task, task->feed->path));
  }
  if (text.len > 0 && ascii_is_space(text.data[0]) && str_trim(text).len == 0) text.len = 0;
  if (text.len == 0 && !state->keep_empty) return FLOW_ON;
  if (!is_printable && utf8_valid_prefix(text) < text.len) {
    text = line_store_copy(&task->heap, &state->store, repair(&state->repaired, text));
  }
  if (state->as_table) return add_row(task, text, is_printable);
  size_t width = display_width(text);
  state->widest = MAX(state->widest, width);
  vec_push(&task->heap, &state->store.lines, text);
  return FLOW_ON;
}

static Flow lines(Task *task, Str text) {
  Str rest = line_store_keep(task, &((State *)task->state)->store, task->feed->file, text);
  for (Str line; scan_line(&rest, '\n', &line);) {
    if (add_line(task, line) == FLOW_EXIT) return FLOW_EXIT;
  }
  work_spend((uint32_t)text.len / 8);
  return FLOW_ON;
}

FOR_SIZE static Flow finish(Task *task) {
  State *state = task->state;
  if (!state->as_table) {
    size_t count = state->store.lines.count;
    if (state->widest == 0) return FLOW_EXIT;
    state->widest = (state->widest / TAB_WIDTH + 1) * TAB_WIDTH;
    state->across = (size_t)MAX(MIN(state->width, INT32_MAX) / (int64_t)state->widest, 1);
    state->rows = (count + state->across - 1) / state->across;
    return FLOW_ON;
  }
  Table *table = &state->table;
  state->rows = table->row_ends.count;
  if (state->rows == 0 || !table_arrange(task, table, state->right, state->hidden, state->order)) {
    return FLOW_EXIT;
  }
  if (state->json) {
    out_text(task, "{\n   ");
    table_print_json_text(&task->out, str_from(state->table_name ? state->table_name : "table"),
                          true);
    out_text(task, ": [\n      {\n");
  } else if (state->names && !state->no_heading) {
    table_print_row(table, &task->out, TABLE_HEADING, state->between);
  }
  return FLOW_ON;
}

FOR_SIZE static void print_list_row(const State *state, Buf *out) {
  const Strs *entries = &state->store.lines;
  size_t at = state->fill_rows ? state->row * state->across : state->row;
  for (size_t left = state->across;;) {
    Str entry = entries->items[at];
    buf_str(out, entry);
    at += state->fill_rows ? 1 : state->rows;
    if (--left == 0 || at >= entries->count) break;
    buf_repeat(out, '\t', state->widest / TAB_WIDTH - display_width(entry) / TAB_WIDTH);
  }
  buf_byte(out, '\n');
}

static Flow generate(Task *task) {
  State *state = task->state;
  for (; task->out.len < OUT_FLUSH_SIZE; state->row++) {
    if (state->row == state->rows) return FLOW_EXIT;
    if (state->json) {
      table_print_json_row(&state->table, &task->out, state->row);
      buf_text(&task->out, state->row + 1 < state->rows ? "      },{\n" : "      }\n   ]\n}\n");
    } else if (state->as_table) {
      table_print_row(&state->table, &task->out, (ptrdiff_t)state->row, state->between);
    } else {
      print_list_row(state, &task->out);
    }
  }
  work_spend((uint32_t)task->out.len / 8);
  out_commit(task);
  return FLOW_ON;
}

const Command cmd_column = {
    .name = "column",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Arrange lines in columns, or with -t align them as a table.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .start = start,
    .lines = lines,
    .finish = finish,
    .generate = generate,
};
