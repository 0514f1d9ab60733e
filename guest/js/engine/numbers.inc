// Arithmetic, and numbers to and from text, for everyday values.

// Digits with an optional sign and point, few enough for one exact division.
static bool read_plain_decimal(JSString *text, JSValue *number) {
  if (text->is_wide_char || text->len == 0 || text->len > 15) return false;
  const uint8_t *at = str8(text), *end = at + text->len, *point = NULL;
  bool negative = *at == '-';
  at += negative;
  if (at == end || !is_digit(*at)) return false;
  int64_t digits = 0;
  for (; at < end; at++) {
    if (is_digit(*at))
      digits = digits * 10 + (*at - '0');
    else if (*at == '.' && !point)
      point = at;
    else
      return false;
  }
  double value = point ? (double)digits / number_powers_of_ten[end - point - 1] : (double)digits;
  *number = js_number(negative ? -value : value);
  return true;
}

// As fmod, which goes a bit at a time.
static double remainder_of(double dividend, double divisor) {
  bool is_easy = dividend > 0 && dividend < 0x1p63 && divisor >= 1 && divisor < 0x1p53 &&
                 divisor == trunc(divisor);
  if (!is_easy) return fmod(dividend, divisor);
  return (double)((int64_t)dividend % (int64_t)divisor) + (dividend - trunc(dividend));
}

// The two operands of a bitwise operator as integers, if they are numbers that fit 64 bits.
static ALWAYS_INLINE bool read_bit_operands(const JSValue *sp, uint32_t *left, uint32_t *right) {
  double first, second;
  if (!js_arith_to_float64(sp[-2], &first) || !js_arith_to_float64(sp[-1], &second)) return false;
  if (!(fabs(first) < 0x1p63 && fabs(second) < 0x1p63)) return false;
  *left = (int64_t)first;
  *right = (int64_t)second;
  return true;
}

static JSValue new_number_text(JSContext *ctx, double number) {
  char text[NUMBER_TEXT_MAX];
  return js_new_string8_len(ctx, text, number_write(text, number == 0 ? 0 : number));
}

// As toFixed. Undefined unless one multiplication leaves no doubt about the rounding.
static JSValue new_fixed_text(JSContext *ctx, double number, int decimals) {
  if (decimals > 15) return JS_UNDEFINED;
  double scaled = fabs(number) * number_powers_of_ten[decimals], rest = scaled - floor(scaled);
  if (!(fabs(rest - 0.5) > scaled * 0x1p-51)) return JS_UNDEFINED;
  char text[NUMBER_TEXT_MAX], *end = text + sizeof(text), *at = end;
  uint64_t digits = (uint64_t)scaled + (rest > 0.5);
  for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
    if (place > 0 && place == decimals) *--at = '.';
    *--at = (char)('0' + digits % 10);
  }
  if (number < 0) *--at = '-';
  return js_new_string8_len(ctx, at, end - at);
}
