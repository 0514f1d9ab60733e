// Sorting strings, numbers, dates and tuples of them. Comparing those has no effects, so every
// stable sort gives the same order. This one sorts by 64 bits of each key, and then each tie by the
// next 64.
#include "fast.h"

#define _PY_DATETIME_IMPL // NOLINT(bugprone-reserved-identifier): fast_date_api needs no import
#include "datetime.h"
#include "pycore_long.h"

#include <float.h>

// A longer list would need too much more memory than CPython's sort does.
enum { COUNT_MIN = 16, COUNT_MAX = 1 << 21, FEW = 24, DEPTH_MAX = 32, BUCKETS = 256 };
// Seven characters of a string, and then how many are left. One more than that says that it goes
// on.
enum { CHUNK = 7 };

typedef struct __attribute__((packed, aligned(4))) {
  uint64_t bits;
  uint32_t index;
} Item;

typedef struct {
  PyObject **keys;
  Item *scratch;
  size_t count;
  Py_ssize_t width; // of every tuple, or 0 if the keys are not tuples
} Sort;

typedef struct {
  Py_ssize_t field, offset;
  int depth;
} Place;

static inline bool string_bits(PyObject *string, Py_ssize_t offset, uint64_t *bits) {
  if (!PyUnicode_CheckExact(string) || PyUnicode_KIND(string) != PyUnicode_1BYTE_KIND) return false;
  Py_ssize_t left = PyUnicode_GET_LENGTH(string) - offset;
  // As a vector may, this can reach past the end.
  memcpy(bits, PyUnicode_1BYTE_DATA(string) + offset, sizeof *bits);
  uint64_t kept = ~(UINT64_MAX >> 8 * Py_MIN(left, CHUNK));
  *bits = (__builtin_bswap64(*bits) & kept) | (uint64_t)Py_MIN(left, CHUNK + 1);
  return true;
}

static inline bool number_bits(PyObject *number, uint64_t *bits) {
  double value;
  if (PyFloat_CheckExact(number)) {
    value = PyFloat_AS_DOUBLE(number) + 0.0; // -0.0 becomes 0.0, which it equals
    if (isnan(value)) return false;
  } else if (PyLong_CheckExact(number) || PyBool_Check(number)) {
    PyLongObject *whole = (PyLongObject *)number;
    const digit *digits = whole->long_value.ob_digit;
    if (_PyLong_IsCompact(whole))
      value = _PyLong_CompactValue(whole);
    else if (_PyLong_DigitCount(whole) == 2 && digits[1] < 1 << (DBL_MANT_DIG - PyLong_SHIFT))
      value = _PyLong_NonCompactSign(whole) * ((double)digits[1] * PyLong_BASE + digits[0]);
    else
      return false;
  } else {
    return false;
  }
  memcpy(bits, &value, sizeof *bits);
  *bits = value < 0 ? ~*bits : *bits | UINT64_C(1) << 63;
  return true;
}

static inline bool date_bits(PyObject *date, PyTypeObject *type, uint64_t *bits) {
  if (!Py_IS_TYPE(date, type)) return false;
  *bits =
      (PyDateTime_GET_YEAR(date) * 13 + PyDateTime_GET_MONTH(date)) * 32 + PyDateTime_GET_DAY(date);
  if (type == ((const PyDateTime_CAPI *)fast_date_api)->DateType) return true;
  int minutes = PyDateTime_DATE_GET_HOUR(date) * 60 + PyDateTime_DATE_GET_MINUTE(date);
  *bits = *bits * 86400 + minutes * 60 + PyDateTime_DATE_GET_SECOND(date);
  *bits = *bits * 1000000 + PyDateTime_DATE_GET_MICROSECOND(date);
  return !_PyDateTime_HAS_TZINFO(date);
}

static inline PyObject *value_at(const Sort *sort, const Item *item, Place place) {
  PyObject *key = sort->keys[item->index];
  return sort->width ? PyTuple_GET_ITEM(key, place.field) : key;
}

// False unless all are of the same kind as `type`.
static bool read_bits(const Sort *sort, Item *items, size_t count, Place place,
                      PyTypeObject *type) {
  const PyDateTime_CAPI *dates = fast_date_api;
  bool is_date = type == dates->DateType || type == dates->DateTimeType;
  for (Item *item = items; item < items + count; item++) {
    PyObject *value = value_at(sort, item, place);
    uint64_t bits;
    bool is_read = type == &PyUnicode_Type ? string_bits(value, place.offset, &bits)
                   : is_date               ? date_bits(value, type, &bits)
                                           : number_bits(value, &bits);
    if (!is_read) return false;
    item->bits = bits;
  }
  return true;
}

static void sort_few(Item *items, size_t count) {
  for (Item *next = items + 1; next < items + count; next++) {
    Item moved = *next, *hole = next;
    for (; hole > items && hole[-1].bits > moved.bits; hole--) *hole = hole[-1];
    *hole = moved;
  }
}

// A radix sort, on the highest eight bits in which they differ.
static void sort_by_bits(Item *items, size_t count, Item *scratch) {
  uint64_t differing = 0;
  for (size_t i = 1; i < count; i++) differing |= items[i].bits ^ items[0].bits;
  if (!differing) return;
  int shift = Py_MAX(56 - __builtin_clzll(differing), 0);
  uint32_t ends[BUCKETS] = {0};
  for (size_t i = 0; i < count; i++) ends[(uint8_t)(items[i].bits >> shift)]++;
  for (uint32_t bucket = 0, start = 0; bucket < BUCKETS; bucket++) {
    uint32_t size = ends[bucket];
    ends[bucket] = start;
    start += size;
  }
  for (size_t i = 0; i < count; i++) scratch[ends[(uint8_t)(items[i].bits >> shift)]++] = items[i];
  memcpy(items, scratch, count * sizeof *items);
  for (uint32_t bucket = 0, start = 0; shift && bucket < BUCKETS; start = ends[bucket++]) {
    uint32_t size = ends[bucket] - start;
    if (size > FEW)
      sort_by_bits(items + start, size, scratch);
    else if (size > 1)
      sort_few(items + start, size);
  }
}

static bool sort_from(const Sort *sort, Item *items, size_t count, Place place) {
  PyTypeObject *type = Py_TYPE(value_at(sort, items, place));
  if (place.depth > DEPTH_MAX || !read_bits(sort, items, count, place, type)) return false;
  size_t descents = 0;
  for (size_t i = 1; i < count; i++) descents += items[i].bits < items[i - 1].bits;
  // CPython merges a few runs more quickly.
  if (descents && count == sort->count && descents < count / 256) return false;
  if (count <= FEW)
    sort_few(items, count);
  else if (descents)
    sort_by_bits(items, count, sort->scratch);

  if (type != &PyUnicode_Type && place.field + 1 >= sort->width) return true;
  for (size_t first = 0, end = 0; first < count; first = end) {
    uint64_t bits = items[first].bits;
    while (end < count && items[end].bits == bits) end++;
    bool goes_on = type == &PyUnicode_Type && (uint8_t)bits > CHUNK;
    Place next = {place.field + !goes_on, goes_on ? place.offset + CHUNK : 0, place.depth + 1};
    bool is_tied = end - first > 1 && (goes_on || next.field < sort->width);
    if (is_tied && !sort_from(sort, items + first, end - first, next)) return false;
  }
  return true;
}

static void rearrange(PyObject **objects, const Item *items, size_t count, PyObject **scratch) {
  for (size_t i = 0; i < count; i++) scratch[i] = objects[items[i].index];
  memcpy((void *)objects, (void *)scratch, count * sizeof *objects);
}

Py_NO_INLINE bool fast_sort(PyObject **keys, PyObject **values, Py_ssize_t size) {
  if (size < COUNT_MIN || size > COUNT_MAX) return false;
  size_t count = (size_t)size;
  Py_ssize_t width = PyTuple_CheckExact(keys[0]) ? PyTuple_GET_SIZE(keys[0]) : 0;
  for (size_t i = 1; width && i < count; i++)
    if (!PyTuple_CheckExact(keys[i]) || PyTuple_GET_SIZE(keys[i]) != width) return false;
  Item *items = PyMem_Malloc(2 * count * sizeof *items);
  if (!items) return false;
  for (size_t i = 0; i < count; i++) items[i].index = i;
  Sort sort = {keys, items + count, count, width};
  bool is_sorted = sort_from(&sort, items, count, (Place){0});
  if (is_sorted) rearrange(values ? values : keys, items, count, (PyObject **)sort.scratch);
  PyMem_Free(items);
  return is_sorted;
}
