// JSON values, on yyjson. Integers of any size are exact: those past 64 bits stay as their digits.
#pragma once

#include "base/text.h"
#include "yyjson.h"

typedef yyjson_mut_doc Document;
typedef yyjson_mut_val Json;

enum { JSON_DEPTH_MAX = 128, JSON_VALUES_MAX = 8 * 1000 * 1000 };

#define JSON_EACH_ITEM(item, array)                                                                \
  for (Json *item = yyjson_mut_arr_get_first(array),                                               \
            *item##_last = yyjson_mut_arr_get_last(array);                                         \
       item; item = item == item##_last ? NULL : item->next)
// The member's value is `key->next`.
#define JSON_EACH_KEY(key, object)                                                                 \
  for (Json *key##_last = yyjson_mut_obj_size(object) ? (Json *)(object)->uni.ptr : NULL,          \
            *key = key##_last ? key##_last->next->next : NULL;                                     \
       key; key = key == key##_last ? NULL : key->next->next)

// Room on the stack, which saves small texts a trip to malloc.
typedef struct {
  yyjson_alc pool;
  _Alignas(16) char bytes[4096];
} JsonSpace;

// yyjson's own reading, with none of json_parse's checks. `problem` may be NULL.
yyjson_doc *json_read(AmlaBytes text, JsonSpace *space, yyjson_read_err *problem);

Document *document_new(void);
// Refuses duplicate keys, numbers that are not finite, and nesting past JSON_DEPTH_MAX.
Json *json_parse(Document *document, AmlaBytes text, AmlaError *error);
// For more than JSON_VALUES_MAX. Returns false.
bool json_fail_too_many(AmlaError *error);
// How many values and keys it is made of.
size_t json_count(const Json *value);
void json_write(Text *out, const Json *value);
// The same text for values that are equal, and only for those.
void json_write_canonical(Text *out, const Json *value);
// For messages: cut short if it is long.
void json_show(Text *out, const Json *value);

// These accept NULL, and values of any type.
static inline Json *json_member(const Json *object, AmlaBytes key) {
  JSON_EACH_KEY (name, (Json *)object)
    if (bytes_equal((AmlaBytes){name->uni.str, unsafe_yyjson_get_len(name)}, key))
      return name->next;
  return NULL;
}
static inline Json *json_get(const Json *object, const char *key) {
  return json_member(object, bytes_from(key));
}
// No data unless it is a string.
static inline AmlaBytes json_string(const Json *value) {
  const char *data = yyjson_mut_get_str((Json *)value);
  return (AmlaBytes){data, data ? yyjson_mut_get_len((Json *)value) : 0};
}
static inline bool json_is_number(const Json *value) {
  return yyjson_mut_is_num((Json *)value) || yyjson_mut_is_raw((Json *)value);
}
// "null", "boolean", "number", "string", "array" or "object": the same pointer for the same type.
const char *json_type(const Json *value);
bool json_equal(const Json *a, const Json *b);
// For two numbers, exactly, or two strings.
int json_compare(const Json *a, const Json *b);
// Takes the first step off a path such as "a/b/0". False if there is none.
bool json_next_step(AmlaBytes *path, AmlaBytes *step);
// False, leaving `index` as it was, unless the step is a number.
bool json_read_index(AmlaBytes step, size_t *index);
// An object's member, or an array's item.
Json *json_child(const Json *value, AmlaBytes step);
// Follows "a/b/0".
Json *json_follow(const Json *value, AmlaBytes path);
void json_set(Document *document, Json *object, AmlaBytes key, Json *value);
