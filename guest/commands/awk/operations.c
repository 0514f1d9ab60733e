#include "commands/awk/operations.h"

#include "lib/text/utf8.h"

// Whole powers are repeated products, which is what gawk's results show in their last digit.
double awk_power(double base, double exponent) {
  if (!(fabs(exponent) < 0x1p63) || exponent != trunc(exponent)) return pow(base, exponent);
  double result = 1;
  for (int64_t left = (int64_t)fabs(exponent); left > 0; left /= 2, base *= base)
    if (left % 2) result *= base;
  return exponent < 0 ? 1 / result : result;
}

static Str global_name(const Awk *awk, const Value *place, Value value) {
  MAP_EACH (entry, &awk->program.global_names) {
    const Value *global = &awk->globals[(size_t)entry->value - 1];
    if (place ? global == place : *global == value) return map_key(entry);
  }
  return STR("");
}

void awk_fail_as_scalar(Awk *awk, Value array) {
  Str name = global_name(awk, NULL, array);
  if (name.len)
    awk_fail(awk, "attempt to use array `%s' in a scalar context", name.data);
  else
    awk_fail(awk, "attempt to use a subarray or an array parameter in a scalar context");
}

static AwkArray *become_array(Awk *awk, Value *place) {
  if (*place == VALUE_UNTYPED) {
    *place = from_pointer(TAG_ARRAY, awk_array_create(awk->heap));
    return as_array(*place);
  }
  Str name = global_name(awk, place, 0);
  if (name.len)
    awk_fail(awk, "attempt to use scalar `%s' as an array", name.data);
  else
    awk_fail(awk, "attempt to use a scalar element or parameter as an array");
  return awk_array_create(awk->heap);
}

static inline AwkArray *array_at(Awk *awk, Value *place) {
  if (UNLIKELY(!is_array(*place))) return become_array(awk, place);
  as_array(*place)->undecided = false;
  return as_array(*place);
}

static inline Value to_key(Awk *awk, Value *value) {
  int32_t index;
  if (is_number(*value) && fabs(as_number(*value)) < 0x1p31) {
    index = (int32_t)as_number(*value);
    if (index == as_number(*value)) return from_number(index);
  }
  Str text = to_text(awk, value);
  if (UNLIKELY(text.len > 256)) work_spend(text.len / 16);
  if ((unsigned char)text.data[0] <= '9' && awk_text_is_index(text, &index))
    return from_number(index);
  return from_pointer(TAG_STRING, as_string(*value));
}

Value *awk_take_element(Awk *awk, Value *place, Value *keys, size_t count) {
  for (size_t i = 0; i < count; i++) {
    place = awk_array_put(awk->heap, array_at(awk, place), to_key(awk, &keys[i]));
    release(awk->heap, keys[i]);
  }
  return place;
}

bool awk_take_membership(Awk *awk, Value *place, Value *keys, size_t count) {
  AwkArray *array = array_at(awk, awk_take_element(awk, place, keys, count - 1));
  bool found = awk_array_find(array, to_key(awk, &keys[count - 1])) != NULL;
  release(awk->heap, keys[count - 1]);
  return found;
}

void awk_take_deletion(Awk *awk, Value *place, Value *keys, size_t count) {
  if (count == 0) awk_array_clear(awk->heap, array_at(awk, place));
  for (size_t i = 0; i < count; i++) {
    if (place && i + 1 < count)
      place = awk_array_find(array_at(awk, place), to_key(awk, &keys[i]));
    else if (place)
      awk_array_remove(awk->heap, array_at(awk, place), to_key(awk, &keys[i]));
    release(awk->heap, keys[i]);
  }
}

Value awk_take_joined_keys(Awk *awk, Value *keys, size_t count) {
  Buf *joined = &awk->scratch;
  joined->len = 0;
  for (size_t i = 0; i < count; i++) {
    if (i > 0) awk_write_value(awk, joined, awk->globals[VAR_SUBSEP], VAR_CONVFMT);
    awk_write_value(awk, joined, keys[i], VAR_CONVFMT);
    release(awk->heap, keys[i]);
  }
  return awk_text_value(awk->heap, TAG_STRING, buf_view(joined));
}

static Value take_appended(Awk *awk, AwkString *string, Value *parts, size_t count) {
  for (size_t i = 0; i < count; i++) {
    string = awk_string_append(awk->heap, string, to_text(awk, &parts[i]));
    release(awk->heap, parts[i]);
  }
  return from_pointer(TAG_STRING, string);
}

Value awk_take_concatenation(Awk *awk, Value *parts, size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total = size_add(total, to_text(awk, &parts[i]).len);
  AwkString *string = awk_string_create(awk->heap, total);
  string->len = 0;
  return take_appended(awk, string, parts, count);
}

// The cursor has given up its count of a string, which has since grown.
static void follow_growth(AwkCursor *cursor, Value string, size_t old_size) {
  Str added = str_drop(as_text(string), old_size);
  bool may_join_character = (added.data[0] & 0xC0) == 0x80;
  cursor->string = may_join_character ? VALUE_NONE : retain(string);
  cursor->length += utf8_length(added);
}

void awk_store_concatenation(Awk *awk, Value *place, Value *parts, size_t count) {
  Value first = parts[0];
  while (parts[count - 1] == VALUE_NONE) count--;
  if (count == 1) {
    store_scalar(awk, place, first);
  } else if (first == *place && is_text(first) && tag_of(first) != TAG_REGEX &&
             as_string(first)->refs == 2u + (first == awk->cursor.string)) {
    size_t old_size = as_text(first).len;
    as_string(first)->refs = 1;
    *place = take_appended(awk, as_string(first), parts + 1, count - 1);
    if (first == awk->cursor.string) follow_growth(&awk->cursor, *place, old_size);
  } else {
    store_scalar(awk, place, awk_take_concatenation(awk, parts, count));
  }
}

Value awk_share_array(Awk *awk, Value *place) {
  return retain(from_pointer(TAG_ARRAY, array_at(awk, place)));
}

Value awk_share_argument(Heap *heap, Value *place) {
  if (*place == VALUE_UNTYPED) {
    *place = from_pointer(TAG_ARRAY, awk_array_create(heap));
    as_array(*place)->undecided = true;
  }
  return retain(*place);
}
