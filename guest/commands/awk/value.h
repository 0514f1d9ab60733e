// awk's values: a double, or a tag and a pointer in the bits of a NaN that arithmetic never makes.
#pragma once

#include "lib/base/buf.h"

typedef uint64_t Value;

typedef enum {
  TAG_UNSET = 0xFFF9,
  // The rest are counted.
  TAG_STRING,
  TAG_INPUT, // text from outside, which compares as a number if it looks like one
  TAG_REGEX,
  TAG_ARRAY
} Tag;

#define TAGGED(tag) ((Value)(tag) << 48)
#define VALUE_UNTYPED TAGGED(TAG_UNSET)          // may still become an array
#define VALUE_UNASSIGNED (TAGGED(TAG_UNSET) | 1) // "" and 0 at once
#define VALUE_NONE (TAGGED(TAG_UNSET) | 2)       // a hole; scripts never see it

// A NUL follows the text, though the text may hold NULs too.
typedef struct {
  uint32_t refs, len;
  union {
    uint32_t cap;
    uint32_t pattern; // for TAG_REGEX: its index among the program's patterns
  };
  uint32_t ascii; // this many bytes at the start are known to be ASCII
  char data[];
} AwkString;

typedef struct AwkArray AwkArray;

void awk_array_destroy(Heap *heap, AwkArray *array);

static inline Tag tag_of(Value value) { return (Tag)(value >> 48); }
static inline bool is_number(Value value) { return value < VALUE_UNTYPED; }
static inline bool is_counted(Value value) { return value >= TAGGED(TAG_STRING); }
static inline bool is_array(Value value) { return value >= TAGGED(TAG_ARRAY); }
static inline bool is_text(Value value) { return is_counted(value) && !is_array(value); }

static inline Value from_number(double number) {
  Value value;
  memcpy(&value, &number, sizeof value);
  return value;
}
static inline double as_number(Value value) {
  double number;
  memcpy(&number, &value, sizeof number);
  return number;
}
static inline Value from_pointer(Tag tag, void *pointer) {
  return TAGGED(tag) | (uintptr_t)pointer;
}
static inline void *as_pointer(Value value) {
  return (void *)(uintptr_t)(value & (TAGGED(1) - 1)); // NOLINT(performance-no-int-to-ptr)
}
static inline AwkString *as_string(Value value) { return as_pointer(value); }
static inline AwkArray *as_array(Value value) { return as_pointer(value); }
static inline Str as_text(Value value) {
  return (Str){as_string(value)->data, as_string(value)->len};
}

static inline Value retain(Value value) {
  if (is_counted(value)) ++*(uint32_t *)as_pointer(value);
  return value;
}
static inline void release(Heap *heap, Value value) {
  if (!is_counted(value) || --*(uint32_t *)as_pointer(value) > 0) return;
  if (UNLIKELY(is_array(value)))
    awk_array_destroy(heap, as_array(value));
  else
    heap_free(heap, as_pointer(value));
}
// Takes over the count of `value`.
static inline void store(Heap *heap, Value *place, Value value) {
  Value old = *place;
  *place = value;
  release(heap, old);
}

// Its text is left to be filled.
AwkString *awk_string_create(Heap *heap, size_t len);
// For a string with one holder. It may move.
AwkString *awk_string_append(Heap *heap, AwkString *string, Str text);
Value awk_text_value(Heap *heap, Tag tag, Str text);

// The number that the text starts with, or 0.
double awk_text_to_number(Str text);
// Whether all of the text, but for blanks, is a number.
bool awk_looks_numeric(Str text, double *number);
// As a constant in a program is read: also 0x1F and 017. Returns the number of bytes used.
size_t awk_parse_constant(Str text, double *number);
// Whether the value compares as a number.
bool awk_is_numeric(Value value, double *number);
// Clamped; NaN gives 0.
int64_t awk_to_int(double number);
