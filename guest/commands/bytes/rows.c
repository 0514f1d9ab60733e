#include "commands/bytes/rows.h"

#include "lib/text/escape.h"
#include "lib/text/size.h"

static void show(Task *task, Rows *rows, Str row) {
  if (rows->squeeze && str_equal(row, buf_view(&rows->previous))) {
    if (!rows->starred) out_text(task, "*\n");
    rows->starred = true;
  } else {
    rows->starred = false;
    rows->print(task, row);
    out_commit(task);
    rows->previous.len = 0;
    if (rows->squeeze) buf_str(&rows->previous, row);
  }
  rows->address += row.len;
}

Flow rows_block(Task *task, Str data) {
  Rows *rows = task->state;
  rows->partial.heap = rows->previous.heap = &task->heap;
  size_t skipped = (size_t)MIN((uint64_t)rows->skip, data.len);
  rows->skip -= (int64_t)skipped;
  rows->address += skipped;
  data = str_drop(data, skipped);
  for (bool yields = false; data.len > 0 && rows->limit > 0 && !yields;) {
    Str piece = str_take(data, (size_t)MIN((uint64_t)rows->limit, rows->width - rows->partial.len));
    data = str_drop(data, piece.len);
    rows->limit -= (int64_t)piece.len;
    if (piece.len < rows->width) {
      buf_str(&rows->partial, piece);
      piece = buf_view(&rows->partial);
    }
    if (piece.len == rows->width) {
      show(task, rows, piece);
      rows->partial.len = 0;
    }
    yields = work_should_yield(piece.len / 2 + 1);
  }
  task->feed->unused = data.len;
  return rows->limit > 0 || rows->skip > 0 ? FLOW_ON : FLOW_FINISH;
}

void rows_finish(Task *task) {
  Rows *rows = task->state;
  if (rows->partial.len > 0) show(task, rows, buf_view(&rows->partial));
}

uint64_t rows_number(Str bytes, size_t size, bool big_endian) {
  if (size == 1) return (unsigned char)bytes.data[0];
  uint64_t number = 0;
  for (size_t i = 0; i < MIN(size, bytes.len); i++)
    number |= (uint64_t)(unsigned char)bytes.data[i] << 8 * (big_endian ? size - 1 - i : i);
  return number;
}

int64_t rows_signed(uint64_t number, size_t size) {
  size_t spare = 64 - 8 * size;
  return (int64_t)(number << spare) >> spare;
}

double rows_float(uint64_t bits, size_t size) {
  union {
    uint64_t bits;
    float single;
    double full;
  } value = {bits};
  return size == sizeof(float) ? value.single : value.full;
}

char *rows_put_digits(char *end, uint64_t number, char conversion, size_t least) {
  const char *last = end - least;
  unsigned bits = conversion == 'x' ? 4 : 3;
  if (conversion == 'u') {
    for (; number || end > last; number /= 10) *--end = (char)('0' + number % 10);
  } else {
    for (; number || end > last; number >>= bits)
      *--end = "0123456789abcdef"[number & ((1u << bits) - 1)];
  }
  return end;
}

char *rows_put_escaped(char *end, unsigned char byte) {
  if (rows_is_printable(byte)) {
    *--end = (char)byte;
    return end;
  }
  char letter = (char)(byte ? escape_letter((char)byte) : '0');
  if (!letter) return rows_put_digits(end, byte, 'o', 3);
  *--end = letter;
  *--end = '\\';
  return end;
}

const char *rows_control_name(unsigned char byte) {
  static const char names[][4] = {"nul", "soh", "stx", "etx", "eot", "enq", "ack", "bel",
                                  "bs",  "ht",  "lf",  "vt",  "ff",  "cr",  "so",  "si",
                                  "dle", "dc1", "dc2", "dc3", "dc4", "nak", "syn", "etb",
                                  "can", "em",  "sub", "esc", "fs",  "gs",  "rs",  "us"};
  if (byte == 127) return "del";
  return byte < ' ' ? names[byte] : NULL;
}

bool rows_parse_count(const char *text, int64_t *count) {
  if (text[0] != '0' || !text[1]) return size_parse(str_from(text), count);
  int base = (text[1] | 32) == 'x' ? 16 : 8, digit;
  *count = 0;
  for (text += base == 16 ? 2 : 1; (digit = ascii_hex_value(*text)) >= 0 && digit < base; text++)
    if (__builtin_mul_overflow(*count, base, count) || __builtin_add_overflow(*count, digit, count))
      return false;
  int64_t unit = 1;
  if (*text && (ascii_is_digit(*text) || !size_parse(str_from(text), &unit))) return false;
  return !__builtin_mul_overflow(*count, unit, count);
}
