// Cuts a stream of bytes into rows, for od, hexdump and xxd.
#pragma once

#include "kernel/command.h"

enum { ROW_WIDTH_MAX = 1 << 20 };

typedef void RowPrinter(Task *task, Str row);

typedef struct {
  RowPrinter *print;
  size_t width;
  int64_t skip, limit; // bytes still to be passed over, and then to be shown
  bool squeeze;        // show a run of equal rows as one, and "*"
  uint64_t address;    // of the row being printed, or at the end, of the end
  Buf partial, previous;
  bool starred;
} Rows;

// These two serve as a command's `block` and its `finish`, and need `rows` first in its state.
Flow rows_block(Task *task, Str data);
void rows_finish(Task *task);

// Up to 8 bytes as a number. Those past the end of `bytes` are 0.
uint64_t rows_number(Str bytes, size_t size, bool big_endian);
int64_t rows_signed(uint64_t number, size_t size);
// A float or a double, by `size`.
double rows_float(uint64_t bits, size_t size);
// These two write backwards from `end`, and return where they got to.
// At least `least` digits, in the base of the conversion 'o', 'u' or 'x'.
char *rows_put_digits(char *end, uint64_t number, char conversion, size_t least);
// A byte as C would write it: "a", "\n" or "351".
char *rows_put_escaped(char *end, unsigned char byte);
// "nul", "soh" and so on, or NULL.
const char *rows_control_name(unsigned char byte);
// Decimal, 0x1F or 017, with an optional unit such as K.
bool rows_parse_count(const char *text, int64_t *count);

static inline bool rows_is_printable(unsigned char byte) { return byte >= ' ' && byte < 127; }
static inline char rows_shown(char byte) {
  return rows_is_printable((unsigned char)byte) ? byte : '.';
}
