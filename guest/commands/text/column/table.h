// The table that `column -t` builds and prints. Its texts must be fit for scan.h.
#pragma once

#include "commands/kit/scan.h"
#include "kernel/command.h"

typedef struct {
  Str name;
  size_t index; // among the cells of a row
  size_t width;
  bool right, hidden, placed;
} Column;

typedef struct {
  VEC(Column) columns;
  Strs cells;
  VEC(size_t) row_ends; // in `cells`
  VEC(const Column *) shown;
  bool has_odd_widths; // some cell's width is not its size
} Table;

// Columns on a terminal.
size_t display_width(Str text);
// The same in a table, where colour codes take no room.
size_t cell_width(Str text);

// Lists hold names, numbers from 1, -1 for the last, and "-" for the unnamed. Any may be NULL.
// False after a message.
bool table_arrange(Task *task, Table *table, const char *right, const char *hidden,
                   const char *order);

enum { TABLE_HEADING = -1 };
void table_print_row(const Table *table, Buf *out, ptrdiff_t row, Str separator);
// As an object's members, each on a line.
void table_print_json_row(const Table *table, Buf *out, size_t row);
void table_print_json_text(Buf *out, Str text, bool lower_case);
