// What a schema says of a place in a value.
#include "gate/schema/schema.h"

// A schema can refer to itself.
enum { REFERENCES_MAX = 32, VISITS_MAX = 500 };

// A step of a JSON Pointer in a URL's fragment, which has the escapes of both.
static void write_step(Text *out, AmlaBytes step) {
  while (step.size) {
    char byte = bytes_take_unescaped(&step);
    if (byte == '~' && step.size) byte = bytes_take_unescaped(&step) == '1' ? '/' : '~';
    text_char(out, byte);
  }
}

Json *schema_referent(Schema schema) {
  AmlaBytes pointer = json_string(json_get(schema.node, "$ref"));
  if (!bytes_start(pointer, BYTES("#"))) return NULL;
  pointer = bytes_drop(pointer, 1);
  Json *node = schema.root;
  for (AmlaBytes step; bytes_split(&pointer, '/', &step);) {
    Text plain = {0};
    if (memchr(step.data, '~', step.size) || memchr(step.data, '%', step.size))
      write_step(&plain, step);
    if (step.size) node = json_child(node, plain.size ? text_view(&plain) : step);
    text_free(&plain);
  }
  return node;
}

Schema schema_resolve(Schema schema) {
  for (int left = REFERENCES_MAX; left && schema.node; left--) {
    if (!bytes_start(json_string(json_get(schema.node, "$ref")), BYTES("#"))) return schema;
    schema.node = schema_referent(schema);
  }
  return (Schema){schema.root, NULL};
}

Json *schema_choices(Schema schema) {
  Json *choices = json_get(schema.node, "anyOf");
  return choices ? choices : json_get(schema.node, "oneOf");
}

bool schema_lists(Json *one_or_many, AmlaBytes name) {
  JSON_EACH_ITEM (item, one_or_many)
    if (bytes_equal(json_string(item), name)) return true;
  return yyjson_mut_is_str(one_or_many) && bytes_equal(json_string(one_or_many), name);
}

static bool allows(Schema schema, const char *type, int depth) {
  schema = schema_resolve(schema);
  Json *types = json_get(schema.node, "type");
  bool is_number = strcmp(type, "number") == 0;
  if (types)
    return schema_lists(types, bytes_from(type)) ||
           (is_number && schema_lists(types, BYTES("integer")));
  Json *values = json_get(schema.node, "enum"), *constant = json_get(schema.node, "const");
  Json *choices = schema_choices(schema);
  if (constant) return strcmp(json_type(constant), type) == 0;
  JSON_EACH_ITEM (value, values)
    if (strcmp(json_type(value), type) == 0) return true;
  JSON_EACH_ITEM (choice, choices)
    if (depth < 4 && allows((Schema){schema.root, choice}, type, depth + 1)) return true;
  return !values && !choices;
}

bool schema_allows(Schema schema, const char *type) { return allows(schema, type, 0); }

// Looks through `T | None`.
static Schema only_choice(Schema schema, const char *type) {
  schema = schema_resolve(schema);
  Json *choices = schema_choices(schema), *found = NULL;
  JSON_EACH_ITEM (choice, choices) {
    if (!schema_allows((Schema){schema.root, choice}, type)) continue;
    if (found) return schema;
    found = choice;
  }
  return found ? schema_resolve((Schema){schema.root, found}) : schema;
}

Schema schema_child(Schema schema, AmlaBytes key) {
  Json *node = only_choice(schema, key.data ? "object" : "array").node;
  Json *child = key.data ? json_member(json_get(node, "properties"), key) : json_get(node, "items");
  if (!child && key.data) child = json_get(node, "additionalProperties");
  return schema_resolve((Schema){schema.root, yyjson_mut_is_obj(child) ? child : NULL});
}

bool schema_forbids(Schema schema, AmlaBytes key) {
  Json *node = only_choice(schema, "object").node;
  return yyjson_mut_is_false(json_get(node, "additionalProperties")) &&
         !json_get(node, "patternProperties") && !json_member(json_get(node, "properties"), key);
}

bool schema_requires(Schema schema, AmlaBytes key) {
  return schema_lists(json_get(schema.node, "required"), key);
}

// Before 2020, a list as "items" was what "prefixItems" is, and "additionalItems" gave the rest.
Json *schema_item(Json *node, size_t index) {
  Json *items = json_get(node, "items");
  bool is_old = yyjson_mut_is_arr(items);
  Json *own = yyjson_mut_arr_get(is_old ? items : json_get(node, "prefixItems"), index);
  return own ? own : is_old ? json_get(node, "additionalItems") : items;
}

static AmlaBytes format_at(Schema schema, AmlaBytes path, int *visits) {
  if (!schema.node || ++*visits > VISITS_MAX) return (AmlaBytes){0};
  AmlaBytes rest = path, step, format;
  if (json_next_step(&rest, &step)) {
    Json *inner = json_member(json_get(schema.node, "properties"), step);
    size_t index;
    if (!inner) inner = schema_item(schema.node, json_read_index(step, &index) ? index : 0);
    if (!inner) inner = json_get(schema.node, "additionalProperties");
    format = format_at((Schema){schema.root, inner}, rest, visits);
  } else {
    format = json_string(json_get(schema.node, "format"));
    // A list has the format of its items.
    if (!format.data)
      format = format_at((Schema){schema.root, schema_item(schema.node, 0)}, path, visits);
  }
  Json *lists[] = {schema_choices(schema), json_get(schema.node, "allOf")};
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    JSON_EACH_ITEM (part, lists[i])
      if (!format.data) format = format_at((Schema){schema.root, part}, path, visits);
  return format.data ? format
                     : format_at((Schema){schema.root, schema_referent(schema)}, path, visits);
}

AmlaBytes schema_format_at(Schema schema, AmlaBytes path) {
  int visits = 0;
  return format_at(schema, path, &visits);
}
