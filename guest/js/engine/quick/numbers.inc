// Numbers and dates to and from text, for everyday values.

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

// `fields` runs from a year of four digits to the milliseconds.
static JSValue new_iso_date(JSContext *ctx, const int fields[7]) {
  char text[] = "0000-00-00T00:00:00.000Z";
  static const uint8_t last_digits[] = {3, 6, 9, 12, 15, 18, 22};
  for (int i = 0; i < 7; i++) {
    char *digit = text + last_digits[i];
    for (int rest = fields[i]; rest > 0; rest /= 10) *digit-- = (char)('0' + rest % 10);
  }
  return js_new_string8_len(ctx, text, sizeof(text) - 1);
}
