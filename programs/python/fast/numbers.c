// Numbers of up to 15 digits. A double holds those and the powers of ten exactly, so one
// multiplication or division rounds just as CPython's long arithmetic does.
#include "fast.h"

enum { DIGITS_MAX = 15 };
#define DIGITS_LIMIT 1e15

static const double powers_of_ten[DIGITS_MAX + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static bool is_digit(Py_UCS1 byte) { return (unsigned)byte - '0' < 10; }

static const Py_UCS1 *add_digits(const Py_UCS1 *at, int64_t *total) {
  for (; is_digit(*at); at++) *total = *total * 10 + (*at - '0');
  return at;
}

PyObject *fast_number_read(const Py_UCS1 **text, bool is_float) {
  bool is_negative = **text == '-';
  const Py_UCS1 *start = *text + is_negative;
  int64_t total = 0;
  const Py_UCS1 *point = add_digits(start, &total), *end = point;
  if (*point == '.' && is_digit(point[1])) end = add_digits(point + 1, &total);
  ptrdiff_t places = end == point ? 0 : end - point - 1;
  if (point == start || point - start + places > DIGITS_MAX) return NULL;
  *text = end;
  PyObject *number;
  if (is_float || places) {
    double magnitude = (double)total / powers_of_ten[places];
    number = PyFloat_FromDouble(is_negative ? -magnitude : magnitude);
  } else {
    number = PyLong_FromLongLong(is_negative ? -total : total);
  }
  return number ? number : fast_decline();
}

PyObject *fast_number_from_string(PyObject *text, bool is_float) {
  if (!PyUnicode_CheckExact(text) || !PyUnicode_IS_ASCII(text)) return NULL;
  const Py_UCS1 *at = PyUnicode_1BYTE_DATA(text), *end = at + PyUnicode_GET_LENGTH(text);
  PyObject *number = fast_number_read(&at, is_float);
  if (number && (at != end || PyFloat_CheckExact(number) != is_float)) Py_CLEAR(number);
  return number;
}

// Writes `digits` with a point before the last `places` of them.
static size_t write_decimal(char *out, bool is_negative, uint64_t digits, int places) {
  char text[2 * FAST_NUMBER_MAX], *end = text + FAST_NUMBER_MAX, *at = end;
  for (int place = 0; digits || place <= places; place++, digits /= 10) {
    if (place && place == places) *--at = '.';
    *--at = (char)('0' + digits % 10);
  }
  if (is_negative) *--at = '-';
  memcpy(out, at, FAST_NUMBER_MAX);
  return (size_t)(end - at);
}

size_t fast_int_write(char out[FAST_NUMBER_MAX], Py_ssize_t value) {
  return write_decimal(out, value < 0, (uint64_t)llabs(value), 0);
}

// No two decimals of up to 15 digits are the same double, so one that reads back is the shortest.
size_t fast_float_write(char out[FAST_NUMBER_MAX], double value) {
  double magnitude = fabs(value);
  if (magnitude < 1e-4 && magnitude != 0) return 0; // repr would use an exponent
  for (int places = 2; places <= DIGITS_MAX; places += 3) {
    double digits = rint(magnitude * powers_of_ten[places]);
    if (!(digits < DIGITS_LIMIT)) return 0;
    if (digits / powers_of_ten[places] != magnitude) continue;
    size_t size = write_decimal(out, signbit(value), (uint64_t)(int64_t)digits, places);
    while (out[size - 1] == '0' && out[size - 2] != '.') size--;
    return size;
  }
  return 0;
}

// The magnitude, rounded and without its point, or -1. The product is rounded too, but that cannot
// carry it across a half, only on to one.
static double round_digits(double value, int places) {
  if (places < 0 || places > DIGITS_MAX) return -1;
  double scaled = fabs(value) * powers_of_ten[places], digits = rint(scaled);
  return scaled < DIGITS_LIMIT && fabs(digits - scaled) != 0.5 ? digits : -1;
}

char *fast_float_format(double value, char code, int precision, int flags) {
  char text[FAST_NUMBER_MAX];
  size_t size = 0;
  if (code == 'r' && !precision && flags == Py_DTSF_ADD_DOT_0) size = fast_float_write(text, value);
  double digits = code == 'f' && !flags ? round_digits(value, precision) : -1;
  if (digits >= 0) size = write_decimal(text, signbit(value), (uint64_t)(int64_t)digits, precision);
  char *copy = size ? PyMem_Malloc(sizeof text) : NULL;
  if (!copy) return NULL;
  memcpy(copy, text, sizeof text);
  copy[size] = '\0';
  return copy;
}

PyObject *fast_float_round(double value, int places) {
  double digits = round_digits(value, places);
  if (digits < 0) return NULL;
  PyObject *rounded = PyFloat_FromDouble(copysign(digits / powers_of_ten[places], value));
  return rounded ? rounded : fast_decline();
}
