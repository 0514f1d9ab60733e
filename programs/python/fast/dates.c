// Dates with their fields at full width. The only locale is C, so the names are English.
#include "fast.h"

#define _PY_DATETIME_IMPL // NOLINT(bugprone-reserved-identifier): fast_date_api needs no import
#include "datetime.h"
#include "pycore_long.h"
#include "pycore_unicodeobject.h"

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, MICROSECOND, FIELDS };
enum { FORMAT_MAX = 64, WIDTH_MAX = 6, NAME_SIZE = 3 };

static const char directives[FIELDS] = {'Y', 'm', 'd', 'H', 'M', 'S', 'f'};
static const int widths[FIELDS] = {4, 2, 2, 2, 2, 2, WIDTH_MAX};
static const char month_names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";

// FIELDS for any other directive.
static int field_of(char directive) {
  int field = 0;
  while (field < FIELDS && directives[field] != directive) field++;
  return field;
}

static const char *ascii_of(PyObject *text) {
  if (!PyUnicode_CheckExact(text) || !PyUnicode_IS_ASCII(text)) return NULL;
  const char *data = PyUnicode_DATA(text);
  return strlen(data) == (size_t)PyUnicode_GET_LENGTH(text) ? data : NULL;
}

// These return the rest of the text, or NULL.

static const char *read_digits(const char *text, int width, bool is_fraction, int *value) {
  *value = 0;
  for (int i = 0; i < width; i++) {
    bool is_digit = Py_ISDIGIT(*text);
    if (!is_digit && !(is_fraction && i)) return NULL;
    *value = *value * 10 + (is_digit ? *text++ - '0' : 0);
  }
  return text;
}

static const char *read_month_name(const char *text, int *month) {
  for (*month = 1; *month <= 12; ++*month)
    if (memcmp(text, month_names + (*month - 1) * NAME_SIZE, NAME_SIZE) == 0)
      return text + NAME_SIZE;
  return NULL;
}

static const char *read_offset(const char *text, int *seconds) {
  if (*text == 'Z') return text + 1;
  char sign = *text;
  int hours = 0, minutes = 0;
  text = sign == '+' || sign == '-' ? read_digits(text + 1, 2, false, &hours) : NULL;
  if (text) text = read_digits(text + (*text == ':'), 2, false, &minutes);
  *seconds = (hours * 60 + minutes) * (sign == '-' ? -60 : 60);
  return minutes < 60 ? text : NULL;
}

static PyObject *new_zone(const PyDateTime_CAPI *module, int seconds) {
  PyObject *offset = module->Delta_FromDelta(0, seconds, 0, true, module->DeltaType);
  PyObject *zone = offset ? module->TimeZone_FromTimeZone(offset, NULL) : NULL;
  Py_XDECREF(offset);
  return zone;
}

PyObject *fast_date_parse(PyObject *type, PyObject *text, PyObject *format) {
  const PyDateTime_CAPI *module = fast_date_api;
  const char *at = ascii_of(text), *wanted = ascii_of(format);
  if (type != (PyObject *)module->DateTimeType || !wanted) return NULL;
  int values[FIELDS] = {[MONTH] = 1, [DAY] = 1}, offset = 0;
  unsigned seen = 0;
  for (; at && *wanted && strcmp(wanted, "%z") != 0; wanted++) {
    if (*wanted != '%') {
      at = *at == *wanted ? at + 1 : NULL;
      continue;
    }
    int field = *++wanted == 'b' ? MONTH : field_of(*wanted);
    if (field == FIELDS || seen >> field & 1) return NULL;
    seen |= 1u << field;
    at = *wanted == 'b' ? read_month_name(at, &values[MONTH])
                        : read_digits(at, widths[field], field == MICROSECOND, &values[field]);
  }
  if (at && *wanted) at = read_offset(at, &offset);
  if (!at || *at || !(seen >> YEAR & 1)) return NULL;
  PyObject *zone = *wanted ? new_zone(module, offset) : Py_NewRef(Py_None);
  if (!zone) return fast_decline();
  PyObject *date = module->DateTime_FromDateAndTime(
      values[YEAR], values[MONTH], values[DAY], values[HOUR], values[MINUTE], values[SECOND],
      values[MICROSECOND], zone, module->DateTimeType);
  Py_DECREF(zone);
  return date ? date : fast_decline();
}

static PyObject *write_date(PyObject *date, bool has_time, const char *format) {
  int values[FIELDS] = {PyDateTime_GET_YEAR(date), PyDateTime_GET_MONTH(date),
                        PyDateTime_GET_DAY(date)};
  if (has_time) {
    values[HOUR] = PyDateTime_DATE_GET_HOUR(date);
    values[MINUTE] = PyDateTime_DATE_GET_MINUTE(date);
    values[SECOND] = PyDateTime_DATE_GET_SECOND(date);
    values[MICROSECOND] = PyDateTime_DATE_GET_MICROSECOND(date);
  }
  char text[FORMAT_MAX * WIDTH_MAX / 2], *at = text;
  for (; *format; format++) {
    if (*format != '%') {
      *at++ = *format;
      continue;
    }
    int field = field_of(*++format);
    if (field == FIELDS) return NULL;
    unsigned value = (unsigned)values[field];
    for (int i = widths[field]; i--; value /= 10) at[i] = (char)('0' + value % 10);
    at += widths[field];
  }
  PyObject *written = _PyUnicode_FromASCII(text, at - text);
  return written ? written : fast_decline();
}

PyObject *fast_date_format(PyObject *date, PyObject *format) {
  const PyDateTime_CAPI *module = fast_date_api;
  bool has_time = Py_IS_TYPE(date, module->DateTimeType);
  if (!has_time && !Py_IS_TYPE(date, module->DateType)) return NULL;
  // CPython asks the zone about summer time, which may run a script's code.
  PyObject *zone = has_time ? PyDateTime_DATE_GET_TZINFO(date) : Py_None;
  if (zone != Py_None && !Py_IS_TYPE(zone, Py_TYPE(module->TimeZone_UTC))) return NULL;
  const char *wanted = PyUnicode_GET_LENGTH(format) <= FORMAT_MAX ? ascii_of(format) : NULL;
  return wanted && PyDateTime_GET_YEAR(date) >= 1000 ? write_date(date, has_time, wanted) : NULL;
}

PyObject *fast_date_iso(PyObject *date, int separator) {
  if (!separator) return write_date(date, false, "%Y-%m-%d");
  char format[] = "%Y-%m-%d_%H:%M:%S.%f";
  format[sizeof "%Y-%m-%d" - 1] = (char)separator;
  if (!PyDateTime_DATE_GET_MICROSECOND(date)) format[sizeof format - sizeof ".%f"] = '\0';
  return write_date(date, true, format);
}

// 0 for any other keyword.
static int64_t seconds_in(PyObject *unit) {
  static const struct {
    const char *name;
    int seconds;
  } units[] = {
      {"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}, {"weeks", 604800}};
  const char *name = ascii_of(unit);
  for (size_t i = 0; name && i < Py_ARRAY_LENGTH(units); i++)
    if (strcmp(name, units[i].name) == 0) return units[i].seconds;
  return 0;
}

PyObject *fast_delta_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
  enum { DAY_SECONDS = 86400 };
  const PyDateTime_CAPI *module = fast_date_api;
  if (type != module->DeltaType || PyTuple_GET_SIZE(arguments) || !keywords) return NULL;
  int64_t total = 0;
  PyObject *unit, *count;
  for (Py_ssize_t place = 0; PyDict_Next(keywords, &place, &unit, &count);) {
    int64_t seconds = seconds_in(unit);
    if (!seconds || !PyLong_CheckExact(count) || !_PyLong_IsCompact((PyLongObject *)count))
      return NULL;
    total += seconds * _PyLong_CompactValue((PyLongObject *)count);
  }
  if (llabs(total / DAY_SECONDS) >= INT32_MAX) return NULL;
  PyObject *delta = module->Delta_FromDelta((int)(total / DAY_SECONDS), (int)(total % DAY_SECONDS),
                                            0, true, type);
  return delta ? delta : fast_decline();
}
