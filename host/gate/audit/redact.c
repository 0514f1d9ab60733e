#include "gate/audit/redact.h"

// The next byte that counts, in lower case, or -1 at the end.
static int next_letter(AmlaBytes *name) {
  while (name->size) {
    int byte = (unsigned char)name->data[0];
    *name = bytes_drop(*name, 1);
    if (byte != '-' && byte != '_') return byte >= 'A' && byte <= 'Z' ? byte | 32 : byte;
  }
  return -1;
}

static bool names_match(AmlaBytes wanted, AmlaBytes name) {
  for (int letter; (letter = next_letter(&wanted)) == next_letter(&name);)
    if (letter < 0) return true;
  return false;
}

static Json *member_like(Json *object, AmlaBytes name) {
  JSON_EACH_KEY (key, object)
    if (names_match(name, json_string(key))) return key->next;
  return NULL;
}

// Headers and the like also come as lists of [name, value], or of {"name" or "key", "value"}.
static Json *value_of_pair(Json *item, AmlaBytes wanted) {
  bool is_list = yyjson_mut_arr_size(item) == 2;
  Json *name = is_list ? yyjson_mut_arr_get_first(item) : member_like(item, BYTES("name"));
  if (!name) name = member_like(item, BYTES("key"));
  if (!yyjson_mut_is_str(name) || !names_match(wanted, json_string(name))) return NULL;
  return is_list ? name->next : member_like(item, BYTES("value"));
}

static bool is_index(AmlaBytes step, size_t index) {
  char *end;
  return strtoull(step.data, &end, 10) == index && end == step.data + step.size;
}

static void follow(Json *value, AmlaBytes path) {
  AmlaBytes step = {0}, rest = path;
  while (!step.size && bytes_split(&rest, '/', &step)) {
  }
  if (!step.size) {
    yyjson_mut_set_str(value, REDACTED);
    return;
  }
  bool is_any = bytes_are(step, "*");
  size_t index = 0;
  JSON_EACH_ITEM (item, value) {
    Json *named = is_any || is_index(step, index++) ? item : value_of_pair(item, step);
    follow(named ? named : item, named ? rest : path);
  }
  JSON_EACH_KEY (key, value)
    if (is_any || names_match(step, json_string(key))) follow(key->next, rest);
}

static void search(Json *value, AmlaBytes path) {
  JSON_EACH_ITEM (item, value) search(item, path);
  JSON_EACH_KEY (key, value) redact(key->next, path);
}

void redact(Json *value, AmlaBytes path) {
  follow(value, path);
  search(value, path);
}
