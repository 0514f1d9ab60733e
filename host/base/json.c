#include "base/json.h"

#include <math.h>

enum { FEW_KEYS = 16, SHOWN = 120 };

Document *document_new(void) { return must(yyjson_mut_doc_new(NULL)); }

static AmlaBytes string_of(yyjson_val *value) {
  return (AmlaBytes){unsafe_yyjson_get_str(value), unsafe_yyjson_get_len(value)};
}

static int compare_keys(const void *a, const void *b) {
  return bytes_compare(string_of(*(yyjson_val *const *)a), string_of(*(yyjson_val *const *)b));
}

// Many keys are sorted rather than hashed, since a script could pick keys whose hashes collide.
static yyjson_val *repeated_key(yyjson_val *object) {
  yyjson_val *few[FEW_KEYS], *key, *value, *repeated = NULL;
  size_t index, count = yyjson_obj_size(object);
  bool is_sorted = count > FEW_KEYS;
  yyjson_val **keys = is_sorted ? NEW_ARRAY(yyjson_val *, count) : few;
  yyjson_obj_foreach (object, index, count, key, value) keys[index] = key;
  if (is_sorted) qsort((void *)keys, count, sizeof(yyjson_val *), compare_keys);
  for (size_t later = 1; later < count; later++)
    for (size_t earlier = is_sorted ? later - 1 : 0; earlier < later; earlier++)
      if (bytes_equal(string_of(keys[earlier]), string_of(keys[later]))) repeated = keys[later];
  if (is_sorted) free((void *)keys);
  return repeated;
}

static bool check(yyjson_val *value, int depth, AmlaError *error) {
  if (yyjson_is_raw(value) && strpbrk(yyjson_get_raw(value), ".eE"))
    return fail(error, AMLA_ERROR_INVALID, "the number %.40s is too large", yyjson_get_raw(value));
  if (!yyjson_is_ctn(value)) return true;
  if (depth == JSON_DEPTH_MAX)
    return fail(error, AMLA_ERROR_INVALID, "JSON is nested more than %d deep", JSON_DEPTH_MAX);
  yyjson_val *repeated = yyjson_is_obj(value) ? repeated_key(value) : NULL;
  if (repeated)
    return fail(error, AMLA_ERROR_INVALID, "the key \"%.*s\" is given twice",
                BYTES_ARG(bytes_clip(string_of(repeated), SHOWN)));
  yyjson_val *end = unsafe_yyjson_get_next(value);
  for (yyjson_val *child = value + 1; child < end; child = unsafe_yyjson_get_next(child))
    if (!check(child, depth + 1, error)) return false;
  return true;
}

yyjson_doc *json_read(AmlaBytes text, JsonSpace *space, yyjson_read_err *problem) {
  bool is_small = yyjson_read_max_memory_usage(text.size, 0) < sizeof space->bytes &&
                  yyjson_alc_pool_init(&space->pool, space->bytes, sizeof space->bytes);
  return yyjson_read_opts((char *)text.data, text.size, YYJSON_READ_BIGNUM_AS_RAW,
                          is_small ? &space->pool : NULL, problem);
}

bool json_fail_too_many(AmlaError *error) {
  return fail(error, AMLA_ERROR_INVALID, "JSON has more than %d values and keys", JSON_VALUES_MAX);
}

Json *json_parse(Document *document, AmlaBytes text, AmlaError *error) {
  JsonSpace space;
  yyjson_read_err problem;
  yyjson_doc *read = json_read(text, &space, &problem);
  if (!read) {
    fail(error, AMLA_ERROR_INVALID, "invalid JSON at byte %zu: %s", problem.pos, problem.msg);
    return NULL;
  }
  // Two bytes of text can be a value, which takes dozens in memory.
  bool is_sound = yyjson_doc_get_val_count(read) <= JSON_VALUES_MAX ? check(read->root, 0, error)
                                                                    : json_fail_too_many(error);
  Json *value = is_sound ? must(yyjson_val_mut_copy(document, read->root)) : NULL;
  yyjson_doc_free(read);
  return value;
}

size_t json_count(const Json *value) {
  size_t count = 1;
  JSON_EACH_ITEM (item, (Json *)value) count += json_count(item);
  JSON_EACH_KEY (key, (Json *)value) count += 1 + json_count(key->next);
  return count;
}

void json_write(Text *out, const Json *value) {
  JsonSpace space;
  yyjson_alc_pool_init(&space.pool, space.bytes, sizeof space.bytes);
  size_t size;
  yyjson_write_flag flags = YYJSON_WRITE_ALLOW_INVALID_UNICODE;
  char *small = yyjson_mut_val_write_opts(value, flags, &space.pool, &size, NULL);
  char *large = small ? NULL : must(yyjson_mut_val_write(value, flags, &size));
  text_add(out, small ? small : large, size);
  free(large);
}

void json_show(Text *out, const Json *value) {
  size_t start = out->size;
  json_write(out, value);
  size_t kept = bytes_clip(bytes_drop(text_view(out), start), SHOWN).size;
  if (start + kept == out->size) return;
  out->size = start + kept;
  text_put(out, "...");
}

const char *json_type(const Json *value) {
  static const char *const names[] = {"null", "boolean", "number", "string", "array", "object"};
  if (json_is_number(value)) return names[2];
  switch (yyjson_mut_get_type((Json *)value)) {
  case YYJSON_TYPE_BOOL: return names[1];
  case YYJSON_TYPE_STR: return names[3];
  case YYJSON_TYPE_ARR: return names[4];
  case YYJSON_TYPE_OBJ: return names[5];
  default: return names[0];
  }
}

static double approximate(Json *number) {
  return yyjson_mut_is_raw(number) ? strtod(yyjson_mut_get_raw(number), NULL)
                                   : yyjson_mut_get_num(number);
}

static void write_digits(Text *out, Json *number) {
  if (yyjson_mut_is_real(number))
    text_printf(out, "%.0f", yyjson_mut_get_real(number));
  else
    json_write(out, number);
}

int json_compare(const Json *a, const Json *b) {
  if (!json_is_number(a)) return bytes_compare(json_string(a), json_string(b));
  double x = approximate((Json *)a), y = approximate((Json *)b);
  // Rounding keeps order. A tie hides a difference only where doubles are all whole numbers.
  if (x != y || fabs(x) < 0x1p53) return (x > y) - (x < y);
  Text first = {0}, second = {0};
  write_digits(&first, (Json *)a);
  write_digits(&second, (Json *)b);
  int order = first.size == second.size ? bytes_compare(text_view(&first), text_view(&second))
                                        : (first.size > second.size) - (first.size < second.size);
  text_free(&first);
  text_free(&second);
  return x < 0 ? -order : order;
}

bool json_equal(const Json *a, const Json *b) {
  Json *first = (Json *)a, *second = (Json *)b;
  if (!a || !b || json_type(a) != json_type(b)) return a == b;
  if (json_is_number(a) || yyjson_mut_is_str(first)) return json_compare(a, b) == 0;
  if (!yyjson_mut_is_ctn(first)) return yyjson_mut_is_true(first) == yyjson_mut_is_true(second);
  if (yyjson_mut_get_len(first) != yyjson_mut_get_len(second)) return false;
  Json *other = yyjson_mut_arr_get_first(second);
  JSON_EACH_ITEM (item, first) {
    if (!json_equal(item, other)) return false;
    other = other->next;
  }
  JSON_EACH_KEY (key, first)
    if (!json_equal(key->next, json_member(second, json_string(key)))) return false;
  return true;
}

static int compare_members(const void *a, const void *b) {
  return bytes_compare(json_string(*(Json *const *)a), json_string(*(Json *const *)b));
}

static void write_sorted_members(Text *out, Json *object) {
  size_t count = 0;
  Json **keys = NEW_ARRAY(Json *, yyjson_mut_obj_size(object));
  JSON_EACH_KEY (key, object) keys[count++] = key;
  qsort((void *)keys, count, sizeof(Json *), compare_members);
  for (size_t i = 0; i < count; i++) {
    text_char(out, i ? ',' : '{');
    json_write(out, keys[i]);
    text_char(out, ':');
    json_write_canonical(out, keys[i]->next);
  }
  text_char(out, '}');
  free((void *)keys);
}

void json_write_canonical(Text *out, const Json *value) {
  Json *own = (Json *)value;
  double real = yyjson_mut_get_real(own);
  if (yyjson_mut_obj_size(own)) {
    write_sorted_members(out, own);
  } else if (yyjson_mut_arr_size(own)) {
    JSON_EACH_ITEM (item, own) {
      text_char(out, item == yyjson_mut_arr_get_first(own) ? '[' : ',');
      json_write_canonical(out, item);
    }
    text_char(out, ']');
  } else if (yyjson_mut_is_real(own) && real == floor(real)) {
    text_printf(out, "%.0f", real == 0 ? 0 : real);
  } else {
    json_write(out, own);
  }
}

bool json_next_step(AmlaBytes *path, AmlaBytes *step) {
  while (bytes_split(path, '/', step))
    if (step->size) return true;
  return false;
}

bool json_read_index(AmlaBytes step, size_t *index) {
  size_t number = 0;
  for (size_t at = 0; at < step.size; at++) {
    if (step.data[at] < '0' || step.data[at] > '9' || at > 8) return false;
    number = 10 * number + (size_t)(step.data[at] - '0');
  }
  *index = number;
  return true;
}

Json *json_child(const Json *value, AmlaBytes step) {
  size_t index;
  if (!yyjson_mut_is_arr((Json *)value)) return json_member(value, step);
  return json_read_index(step, &index) ? yyjson_mut_arr_get((Json *)value, index) : NULL;
}

Json *json_follow(const Json *value, AmlaBytes path) {
  for (AmlaBytes step; value && json_next_step(&path, &step);) value = json_child(value, step);
  return (Json *)value;
}

void json_set(Document *document, Json *object, AmlaBytes key, Json *value) {
  yyjson_mut_obj_put(object, must(yyjson_mut_strncpy(document, key.data, key.size)), must(value));
}
