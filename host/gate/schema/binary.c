// Bytes in a call's arguments. The guest sends them as {"$bytes": base 64}, since it has no
// schemas, and tools take the text alone.
#include "gate/schema/schema.h"

bool schema_wants_bytes(Schema schema) {
  AmlaBytes format = schema_format_at(schema, BYTES(""));
  if (bytes_start(format, BYTES("base64")) || bytes_are(format, "byte") ||
      bytes_are(format, "binary"))
    return true;
  Json *choices = schema_choices(schema);
  JSON_EACH_ITEM (choice, choices)
    if (json_get(choice, "contentEncoding")) return true;
  return json_get(schema.node, "contentEncoding");
}

static bool takes_bytes(Schema schema) {
  return schema_wants_bytes(schema) ||
         (schema_allows(schema, "string") && schema_allows(schema, "object"));
}

// `name` is the nearest key above the value.
static bool unwrap(Schema schema, Json *value, AmlaBytes name, AmlaError *error) {
  AmlaBytes text = json_string(json_get(value, "$bytes"));
  if (text.data && name.data && yyjson_mut_obj_size(value) == 1) {
    if (takes_bytes(schema)) return yyjson_mut_set_strn(value, text.data, text.size);
    return fail(
        error, AMLA_ERROR_INVALID,
        "'%.*s' does not take bytes; turn them into the text, base 64 or list that it takes",
        BYTES_ARG(bytes_clip(name, 80)));
  }
  JSON_EACH_KEY (key, value)
    if (yyjson_mut_is_ctn(key->next) &&
        !unwrap(schema_child(schema, json_string(key)), key->next, json_string(key), error))
      return false;
  JSON_EACH_ITEM (item, value)
    if (yyjson_mut_is_ctn(item) && !unwrap(schema_child(schema, (AmlaBytes){0}), item, name, error))
      return false;
  return true;
}

bool schema_read_bytes(Json *schema, AmlaBytes json, Json *arguments, AmlaError *error) {
  return !json.size || !memchr(json.data, '$', json.size) ||
         unwrap((Schema){schema, schema}, arguments, (AmlaBytes){0}, error);
}
