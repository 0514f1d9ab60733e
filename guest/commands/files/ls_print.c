#include "commands/files/ls.h"
#include "lib/text/utf8.h"

enum { INODE, BLOCKS, MODE, LINKS, OWNER, GROUP, SIZE, FIELD_COUNT };
enum { COLUMN_GAP = 2, COLUMN_MIN = 3 };

void ls_append_name(const State *state, Buf *out, const char *name) {
  static const QuoteStyle styles[] = {[NAMES_SHELL] = QUOTE_SHELL_ESCAPE,
                                      [NAMES_SHELL_ALWAYS] = QUOTE_SHELL_ESCAPE_ALWAYS,
                                      [NAMES_C] = QUOTE_C,
                                      [NAMES_ESCAPE] = QUOTE_ESCAPE};
  Str text = str_from(name);
  if (state->quoting)
    quote_styled(out, text, styles[state->quoting]);
  else if (!state->hide_controls)
    buf_str(out, text);
  while (!state->quoting && state->hide_controls && text.len) {
    uint32_t code = 0;
    text = str_drop(text, utf8_decode(text, &code));
    buf_utf8(out, utf8_width(code) < 0 ? '?' : code);
  }
}

static void append_mark(const State *state, Buf *out, const Stat *stat) {
  if (state->marks && stat->type == NODE_FOLDER) buf_byte(out, '/');
  if (state->marks < MARK_TYPE) return;
  if (stat->type == NODE_LINK) buf_byte(out, '@');
  if (stat->type == NODE_PIPE) buf_byte(out, '|');
  if (state->marks == MARK_ALL && stat->type == NODE_FILE && (stat->mode & 0111))
    buf_byte(out, '*');
}

static bool has_field(const State *state, int field) {
  if (field == INODE) return state->inodes;
  if (field == BLOCKS) return state->show_blocks;
  return state->format == FORMAT_LONG && !(field == OWNER && state->no_owner) &&
         !(field == GROUP && state->no_group);
}

static void append_field(const State *state, Buf *out, int field, const Stat *stat) {
  switch (field) {
  case INODE: buf_int(out, stat->inode); break;
  case BLOCKS: append_size(out, disk_usage(stat), state->blocks); break;
  case MODE: append_mode(out, stat); break;
  case LINKS: buf_int(out, stat->links); break;
  case SIZE: append_size(out, stat->size, state->sizes); break;
  default:
    if (state->numeric)
      buf_int(out, stat->uid);
    else
      buf_text(out, owner_name(stat->uid));
  }
}

typedef struct {
  size_t widths[FIELD_COUNT];
  Buf field;
} Layout;

static void measure(const State *state, Layout *layout, Entries entries) {
  for (int field = 0; field < FIELD_COUNT && state->format != FORMAT_COMMAS; field++) {
    // A mode always has the same width.
    if (field == MODE || !has_field(state, field)) continue;
    for (size_t i = 0; i < entries.count; i++) {
      layout->field.len = 0;
      append_field(state, &layout->field, field, &entries.items[i].stat);
      layout->widths[field] = MAX(layout->widths[field], layout->field.len);
    }
  }
}

static void append_entry(Task *task, Layout *layout, Buf *out, const Entry *entry) {
  State *state = task->state;
  for (int field = 0; field < FIELD_COUNT; field++) {
    if (!has_field(state, field)) continue;
    layout->field.len = 0;
    append_field(state, &layout->field, field, &entry->stat);
    size_t padding = layout->widths[field] - MIN(layout->widths[field], layout->field.len);
    bool left = (field == OWNER || field == GROUP) && !state->numeric;
    buf_repeat(out, ' ', left ? 0 : padding);
    buf_str(out, buf_view(&layout->field));
    buf_repeat(out, ' ', 1 + (left ? padding : 0));
  }
  if (state->format == FORMAT_LONG) {
    bool recent = is_recent(entry->time, &state->now);
    append_instant(out, recent ? state->recent_format : state->old_format, &state->zone,
                   file_time(&entry->stat, "mac"[state->which_time]));
    buf_byte(out, ' ');
  }
  ls_append_name(state, out, entry->name);
  Stat marked = entry->stat;
  if (state->format == FORMAT_LONG && marked.type == NODE_LINK) {
    layout->field.len = 0;
    vfs_readlink(&task->place, entry->path, &layout->field);
    buf_text(out, " -> ");
    ls_append_name(state, out, buf_cstr(&layout->field));
    if (state->marks < MARK_TYPE || vfs_stat(&task->place, entry->path, &marked)) return;
  }
  append_mark(state, out, &marked);
}

typedef struct {
  Str text;
  size_t width;
} Cell;

size_t ls_width(Str text) {
  size_t width = 0;
  while (text.len) {
    uint32_t code = 0;
    text = str_drop(text, utf8_decode(text, &code));
    int columns = code >= UTF8_STRAY ? 1 : utf8_width(code);
    width += (size_t)MAX(columns, 0);
  }
  return width;
}

// With no width to keep to, -C and -x come here too.
static void print_flowing(Task *task, const Cell *cells, size_t count, char separator) {
  const State *state = task->state;
  int64_t at = 0;
  for (size_t i = 0; i < count; i++) {
    if (i > 0) {
      bool fits = !state->width || at + (int64_t)cells[i].width + 2 < state->width;
      out_byte(task, separator);
      out_byte(task, fits ? ' ' : '\n');
      at = fits ? at + 2 : 0;
    }
    out_str(task, cells[i].text);
    at += (int64_t)cells[i].width;
  }
  out_byte(task, '\n');
}

// Fills `widths`, and says whether that many columns fit.
static bool try_columns(const State *state, const Cell *cells, size_t count, size_t columns,
                        size_t *widths) {
  size_t rows = (count + columns - 1) / columns;
  int64_t total = (int64_t)(columns * COLUMN_MIN);
  bool fits = true;
  for (size_t i = 0; i < columns; i++) widths[i] = COLUMN_MIN;
  for (size_t i = 0; i < count; i++) {
    size_t column = state->format == FORMAT_ACROSS ? i % columns : i / rows;
    size_t width = cells[i].width + (column == columns - 1 ? 0 : COLUMN_GAP);
    if (width <= widths[column]) continue;
    total += (int64_t)(width - widths[column]);
    widths[column] = width;
    fits = total < state->width;
  }
  return fits || work_interrupted((uint32_t)count);
}

static void indent(Task *task, int64_t from, int64_t to) {
  int64_t tab = ((State *)task->state)->tab_size;
  while (from < to) {
    bool use_tab = tab > 0 && to / tab > (from + 1) / tab;
    out_byte(task, use_tab ? '\t' : ' ');
    from += use_tab ? tab - from % tab : 1;
  }
}

static void print_columns(Task *task, Heap *scratch, const Cell *cells, size_t count) {
  const State *state = task->state;
  size_t columns = (size_t)MIN((int64_t)count, (state->width - 1) / COLUMN_MIN + 1);
  size_t *widths = HEAP_ARRAY(scratch, size_t, columns);
  while (!try_columns(state, cells, count, columns, widths) && columns > 1) columns--;
  size_t rows = (count + columns - 1) / columns;
  for (size_t row = 0; row < rows; row++) {
    int64_t start = 0;
    int64_t at = 0;
    for (size_t column = 0; column < columns; column++) {
      size_t i = state->format == FORMAT_ACROSS ? row * columns + column : column * rows + row;
      if (i >= count) break;
      indent(task, at, start);
      out_str(task, cells[i].text);
      at = start + (int64_t)cells[i].width;
      start += (int64_t)widths[column];
    }
    out_byte(task, '\n');
  }
}

void ls_print(Task *task, Heap *scratch, Entries entries, Entries others) {
  const State *state = task->state;
  Layout layout = {.field.heap = scratch};
  measure(state, &layout, entries);
  measure(state, &layout, others);
  if (state->format == FORMAT_LINES || state->format == FORMAT_LONG || !entries.count) {
    for (size_t i = 0; i < entries.count && !work_interrupted(10); i++) {
      append_entry(task, &layout, &task->out, &entries.items[i]);
      out_byte(task, state->zero ? '\0' : '\n');
    }
    return;
  }
  Cell *cells = HEAP_ARRAY(scratch, Cell, entries.count);
  for (size_t i = 0; i < entries.count; i++) {
    if (work_interrupted(10)) return;
    Buf text = {.heap = scratch};
    append_entry(task, &layout, &text, &entries.items[i]);
    cells[i] = (Cell){buf_view(&text), ls_width(buf_view(&text))};
  }
  if (state->format == FORMAT_COMMAS)
    print_flowing(task, cells, entries.count, ',');
  else if (!state->width)
    print_flowing(task, cells, entries.count, ' ');
  else
    print_columns(task, scratch, cells, entries.count);
}
