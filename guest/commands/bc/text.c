// bc's input and output: numbers in any base, and long lines.
#include "commands/bc/bc.h"

static void multiply_add(Heap *heap, Decimal **number, const Decimal *factor, int addend) {
  Decimal *small = decimal_from_int(heap, addend);
  decimal_replace(heap, number, decimal_multiply(heap, factor, *number));
  decimal_replace(heap, number, decimal_add(heap, *number, small));
  decimal_release(heap, small);
}

static int digit_value(char digit) {
  if (ascii_is_digit(digit)) return digit - '0';
  return digit >= 'A' && digit <= 'Z' ? digit - 'A' + 10 : -1;
}

// A lone digit keeps its value in any base. In longer numbers, one too large is the largest.
Decimal *bc_parse_number(Bc *bc, Str digits, int64_t base) {
  Heap *heap = bc->heap;
  bool is_plain = base == 10;
  for (size_t i = 0; i < digits.len; i++) is_plain &= digits.data[i] < 'A' && digits.data[i] != '-';
  if (is_plain) return decimal_parse(heap, digits);
  while (digits.len > 1 && digits.data[0] == '0') digits = str_drop(digits, 1);
  Decimal *number = decimal_from_int(heap, 0), *radix = decimal_from_int(heap, base);
  size_t places = 0;
  bool in_fraction = false;
  for (size_t i = 0; i < digits.len && !work_interrupted(1); i++) {
    int digit = digit_value(digits.data[i]);
    in_fraction |= digits.data[i] == '.';
    if (digit < 0) continue;
    multiply_add(heap, &number, radix, digits.len == 1 ? digit : MIN(digit, (int)base - 1));
    places += in_fraction;
  }
  decimal_replace(heap, &radix, decimal_power(heap, radix, places));
  decimal_replace(heap, &number, decimal_divide(heap, number, radix, places));
  decimal_release(heap, radix);
  return number;
}

void bc_write(Bc *bc, Str text) {
  Buf *out = &bc->task->out;
  work_spend(text.len / 4);
  // At worst, each byte follows a break in the line.
  char *start = buf_reserve(out, size_mul(text.len, 3)), *to = start;
  size_t column = bc->column, last_column = bc->line_length - 1;
  for (size_t i = 0; i < text.len; i++) {
    column = text.data[i] == '\n' ? 0 : column + 1;
    if (column == last_column) {
      *to++ = '\\';
      *to++ = '\n';
      column = 1;
    }
    *to++ = text.data[i];
  }
  bc->column = column;
  out->len += (size_t)(to - start);
  out_commit(bc->task);
}

// Past base 16, each digit is a decimal number of its own.
static void write_digit(Bc *bc, int64_t digit, bool spaced) {
  int width = 1;
  for (int64_t largest = bc->obase - 1; largest > 9; largest /= 10) width++;
  if (bc->obase <= 16)
    buf_byte(&bc->digits, "0123456789ABCDEF"[digit & 15]);
  else
    buf_printf(&bc->digits, "%s%0*d", spaced ? " " : "", width, (int)digit);
}

// Each division gives as many digits as fit in a billion.
static void write_whole(Bc *bc, Decimal *number) {
  Heap *heap = bc->heap;
  VEC(int64_t) digits = {0};
  int64_t power = bc->obase;
  while (power * bc->obase < 1000000000) power *= bc->obase;
  Decimal *rest = decimal_rescale(heap, number, 0), *divisor = decimal_from_int(heap, power);
  while (rest->count > 0 && !work_interrupted(1)) {
    Decimal *low = decimal_remainder(heap, rest, divisor, 0);
    decimal_replace(heap, &rest, decimal_divide(heap, rest, divisor, 0));
    int64_t group = decimal_to_int(heap, low);
    for (int64_t unit = 1; unit < power && (unit <= group || rest->count > 0); unit *= bc->obase)
      vec_push(heap, &digits, group / unit % bc->obase);
    decimal_release(heap, low);
  }
  decimal_release(heap, divisor);
  while (digits.count > 0) write_digit(bc, vec_pop(&digits), true);
  vec_free(heap, &digits);
  decimal_release(heap, rest);
}

// As many digits as it takes to be as fine as the scale.
static void write_fraction(Bc *bc, Decimal *number, Decimal *radix) {
  Heap *heap = bc->heap;
  Decimal *rest = decimal_retain(number), *fineness = decimal_from_int(heap, 1);
  buf_byte(&bc->digits, '.');
  for (bool spaced = false; decimal_digit_count(fineness) <= number->scale && !work_interrupted(1);
       spaced = true) {
    Decimal *whole = decimal_rescale(heap, rest, 0);
    decimal_replace(heap, &rest, decimal_subtract(heap, rest, whole));
    decimal_release(heap, whole);
    multiply_add(heap, &rest, radix, 0);
    multiply_add(heap, &fineness, radix, 0);
    write_digit(bc, decimal_to_int(heap, rest), spaced);
  }
  decimal_release(heap, rest);
  decimal_release(heap, fineness);
}

void bc_write_number(Bc *bc, Decimal *number) {
  bc->digits.len = 0;
  if (bc->obase == 10 || number->count == 0) {
    decimal_write(&bc->digits, number);
  } else {
    Decimal *radix = decimal_from_int(bc->heap, bc->obase);
    Decimal *size = number->negative ? decimal_negate(bc->heap, number) : decimal_retain(number);
    if (number->negative) buf_byte(&bc->digits, '-');
    write_whole(bc, size);
    if (size->scale > 0) write_fraction(bc, size, radix);
    decimal_release(bc->heap, radix);
    decimal_release(bc->heap, size);
  }
  bc_write(bc, buf_view(&bc->digits));
}
