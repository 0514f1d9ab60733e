// jq's values: 64 bits that are a double, or a tag and a pointer inside a NaN. What they point to
// is counted, and is changed in place only while it has one holder.
//
// Unless a comment says "takes", a function borrows its arguments, and its caller owns its result.
#pragma once

#include "lib/base/buf.h"

#define INLINE static inline __attribute__((always_inline))

typedef uint64_t Value;

// A literal is a number that keeps its digits, because its double would print differently.
enum { TAG_SIMPLE = 0xFFF9, TAG_LITERAL, TAG_STRING, TAG_ARRAY, TAG_OBJECT, TAG_SHIFT = 48 };

#define JQ_NULL ((Value)TAG_SIMPLE << TAG_SHIFT)
#define JQ_FALSE (JQ_NULL + 1)
#define JQ_TRUE (JQ_NULL + 2)
// Not a value: there is none, or an operation failed.
#define JQ_NONE (JQ_NULL + 3)

// In the order in which they sort.
typedef enum {
  KIND_NULL,
  KIND_FALSE,
  KIND_TRUE,
  KIND_NUMBER,
  KIND_STRING,
  KIND_ARRAY,
  KIND_OBJECT
} Kind;

// How deep reading, printing, comparing and paths go, as in jq.
enum { JQ_DEPTH_MAX = 10000, JQ_ARRAY_MAX = 1 << 29 };

// Valid UTF-8, with a NUL after it. It can be read in whole words of eight bytes.
typedef struct {
  uint32_t refs, len, cap;
  uint32_t hash, characters; // each is 0 until it is needed
  char data[];
} String;

typedef struct {
  uint32_t refs, len;
  double number;
  char text[]; // canonical: 1.50, 1E+3
} Literal;

// A long slice is a view: it has no `cap`, its items are another array's, and `own[0]` holds that.
// A store is an array that is seen only through views, so it can grow though it is shared.
typedef struct {
  uint32_t refs, count;
  uint32_t cap : 31, is_store : 1;
  Value *items;
  Value own[];
} Array;

// The keys of an object, in order. Objects of one shape share them. Every name has its hash.
typedef struct {
  uint32_t refs, count, cap;
  uint32_t mask;
  uint32_t *table; // positions plus one; made when many keys are searched
  uint32_t holes;
  Heap *heap;
  String *names[];
} Keys;

// Removing a key leaves a hole: the value JQ_NONE, beside keys that no other object has. Only
// access by key works around holes. For all else as_object closes them, which changes no meaning.
typedef struct {
  uint32_t refs, count;
  uint32_t cap : 31, has_holes : 1;
  Keys *keys; // NULL only if there are none
  Value values[];
} Object;

typedef VEC(Value) Values;

static inline unsigned jq_tag(Value v) { return (unsigned)(v >> TAG_SHIFT); }
static inline void *jq_pointer(Value v) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): values are tagged pointers
  return (void *)(uintptr_t)(v & (((Value)1 << TAG_SHIFT) - 1));
}
static inline Value jq_box(unsigned tag, const void *pointer) {
  return (Value)tag << TAG_SHIFT | (uintptr_t)pointer;
}

static inline bool is_double(Value v) { return v < JQ_NULL; }
static inline bool is_counted(Value v) { return v >= (Value)TAG_LITERAL << TAG_SHIFT; }
static inline bool is_literal(Value v) { return jq_tag(v) == TAG_LITERAL; }
static inline bool is_number(Value v) { return is_double(v) || is_literal(v); }
static inline bool is_string(Value v) { return jq_tag(v) == TAG_STRING; }
static inline bool is_array(Value v) { return jq_tag(v) == TAG_ARRAY; }
static inline bool is_object(Value v) { return jq_tag(v) == TAG_OBJECT; }
static inline bool is_container(Value v) { return jq_tag(v) >= TAG_ARRAY; }
static inline bool is_truthy(Value v) { return v - JQ_NULL > 1; }

static inline Literal *as_literal(Value v) { return jq_pointer(v); }
static inline String *as_string(Value v) { return jq_pointer(v); }
static inline Array *as_array(Value v) { return jq_pointer(v); }
static inline bool is_view(const Array *array) { return array->count > array->cap; }
static inline Object *as_object_with_holes(Value v) { return jq_pointer(v); }
void jq_object_close_holes(Object *object);
static inline Object *as_object(Value v) {
  Object *object = as_object_with_holes(v);
  if (UNLIKELY(object->has_holes)) jq_object_close_holes(object);
  return object;
}
static inline Str as_str(Value v) { return (Str){as_string(v)->data, as_string(v)->len}; }
static inline double as_double(Value v) {
  double number;
  memcpy(&number, &v, sizeof number);
  return number;
}
static inline double as_number(Value v) {
  return LIKELY(is_double(v)) ? as_double(v) : as_literal(v)->number;
}

static inline Value jq_bool(bool truth) { return JQ_FALSE + truth; }
static inline Value jq_number(double number) {
  Value v;
  memcpy(&v, &number, sizeof v);
  return UNLIKELY(number != number) ? UINT64_C(0x7FF8) << TAG_SHIFT : v;
}

static inline Kind jq_kind(Value v) {
  if (is_double(v)) return KIND_NUMBER;
  if (!is_counted(v)) return (Kind)(v - JQ_NULL);
  return (Kind)(KIND_NUMBER + (jq_tag(v) - TAG_LITERAL));
}
const char *jq_type_name(Value v);

void jq_destroy(Heap *heap, Value v);

static inline Value jq_retain(Value v) {
  if (is_counted(v)) ++*(uint32_t *)jq_pointer(v);
  return v;
}
static inline void jq_release(Heap *heap, Value v) {
  if (is_counted(v) && --*(uint32_t *)jq_pointer(v) == 0) jq_destroy(heap, v);
}
// Takes `v`, and releases what was there.
static inline void jq_store(Heap *heap, Value *place, Value v) {
  Value old = *place;
  *place = v;
  jq_release(heap, old);
}
static inline Value jq_move(Value *place) {
  Value v = *place;
  *place = JQ_NULL;
  return v;
}

// The elements of an array, or the values of an object.
static inline uint32_t jq_count(Value v) {
  return is_array(v) ? as_array(v)->count : as_object(v)->count;
}
static inline Value *jq_items(Value v) {
  return is_array(v) ? as_array(v)->items : as_object(v)->values;
}

// Strings. The caller of jq_string_allocate fills in the bytes.
static inline size_t jq_string_size(size_t cap) {
  return size_add(sizeof(String) + 8, cap / 8 * 8);
}
static inline String *jq_string_allocate(Heap *heap, size_t len) {
  String *string = heap_alloc(heap, jq_string_size(len));
  *string = (String){.refs = 1, .len = (uint32_t)len, .cap = (uint32_t)len};
  string->data[len] = '\0';
  return string;
}
// In characters.
size_t jq_string_length(Value string);
Value jq_string(Heap *heap, Str valid);
// Each malformed sequence becomes U+FFFD.
Value jq_string_repaired(Heap *heap, Str bytes);
void jq_string_append(Heap *heap, Value *string, Str valid);

// Arrays. Functions that get a `Value *` change it, copying it first if it is shared.
Value jq_array(Heap *heap, size_t cap);
// Takes the items.
Value jq_array_of(Heap *heap, const Value *items, size_t count);
Value jq_array_part(Heap *heap, Value array, size_t start, size_t end);
Array *jq_array_edit_slow(Heap *heap, Value *array, size_t extra);
static inline Array *jq_array_edit(Heap *heap, Value *array, size_t extra) {
  Array *own = as_array(*array);
  if (LIKELY(own->refs == 1 && own->count + extra <= own->cap)) return own;
  return jq_array_edit_slow(heap, array, extra);
}
// Takes `item`.
static inline void jq_array_push(Heap *heap, Value *array, Value item) {
  Array *own = jq_array_edit(heap, array, 1);
  own->items[own->count++] = item;
}
void jq_array_extend(Heap *heap, Value *array, const Value *items, size_t count);
// The same for `+`, where adding again and again at either end must not copy it each time.
void jq_array_add(Heap *heap, Value *array, const Array *more);
// Takes both.
static inline Value jq_pair(Heap *heap, Value first, Value second) {
  return jq_array_of(heap, (Value[]){first, second}, 2);
}

// Objects.
Value jq_object(Heap *heap);
// Takes the values, which are `stride` apart.
Value jq_object_shaped(Heap *heap, Keys *keys, const Value *values, size_t stride);
// These three lend their results. The last two give JQ_NONE for a missing key.
static inline Value jq_key_at(Value object, size_t position) {
  return jq_box(TAG_STRING, as_object(object)->keys->names[position]);
}
Value jq_object_get(Heap *heap, Value object, Value key);
Value jq_object_field(Value object, const char *name);
// -1 for a missing key.
int32_t jq_object_find(Heap *heap, Value object, Value key);
Object *jq_object_edit(Heap *heap, Value *object, size_t extra);
// Where the key's value is, to be changed. A new key gets null.
Value *jq_object_place(Heap *heap, Value *object, Value key);
// These two take `item`.
void jq_object_set(Heap *heap, Value *object, Value key, Value item);
void jq_object_put(Heap *heap, Value *object, const char *name, Value item);
void jq_object_remove(Heap *heap, Value *object, Value key);
// The positions in the order of their keys. The caller frees the result.
uint32_t *jq_object_order(Heap *heap, Value object);
void jq_keys_release(Heap *heap, Keys *keys);

// Numbers. Gives JQ_NONE if `text` is not one.
Value jq_number_parse(Heap *heap, Str text);
void jq_number_write(Buf *out, Value number);
Value jq_number_negate(Heap *heap, Value number);
Value jq_number_absolute(Heap *heap, Value number);
// NaN is below everything, itself included.
int jq_number_compare(Value a, Value b);
