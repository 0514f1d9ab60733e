// JSON Schemas as TypeScript types, which models read best.
#include "agent/describe.h"
#include "gate/schema/schema.h"

enum {
  DEPTH_SHOWN = 16,
  FULL_SIZE = 16 << 10,
  BRIEF_SIZE = 240,
  BRIEF_LEVELS = 2,
  BRIEF_VALUES = 8
};

typedef struct {
  Text *out;
  Json *root;
  bool is_brief;
  size_t limit;
  Json *open[DEPTH_SHOWN]; // the schemas being written, to notice a cycle
  int depth;
  int level; // how many objects are open
} Writer;

// The size of the space, control character or line break that starts the text, or 0.
static size_t blank_size(AmlaBytes text) {
  unsigned char first = (unsigned char)text.data[0];
  if (first <= ' ' || first == 0x7F) return 1;
  if (first == 0xC2 && text.size > 1 && (unsigned char)text.data[1] < 0xA0) return 2;
  return bytes_start(text, BYTES("\u2028")) || bytes_start(text, BYTES("\u2029")) ? 3 : 0;
}

void describe_text(Text *out, AmlaBytes text) {
  bool gap = false;
  for (size_t at = 0, start = out->size; at < text.size;) {
    size_t blank = blank_size(bytes_drop(text, at));
    if (blank) {
      gap = out->size > start;
      at += blank;
      continue;
    }
    if (gap || (text.data[at] == '/' && at && text.data[at - 1] == '*')) text_char(out, ' ');
    text_char(out, text.data[at++]);
    gap = false;
  }
}

static void write_type(Writer *writer, Json *node);

static Json *resolve(const Writer *writer, Json *node) {
  return schema_resolve((Schema){writer->root, node}).node;
}

static bool is_full(const Writer *writer) { return writer->out->size > writer->limit; }

static bool is_identifier(AmlaBytes name) {
  return name.size && (name.data[0] < '0' || name.data[0] > '9') &&
         strspn(name.data, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$") ==
             name.size;
}

// The rules that a type cannot say.
static void write_bounds(const Writer *writer, Text *note, Json *node) {
  static const char *const keywords[] = {
      "format",    "minimum",   "exclusiveMinimum", "maximum",  "exclusiveMaximum", "multipleOf",
      "minLength", "maxLength", "pattern",          "minItems", "maxItems",         "deprecated"};
  node = resolve(writer, node);
  for (size_t i = 0; i < COUNT_OF(keywords); i++) {
    Json *value = json_get(node, keywords[i]);
    if (!value || yyjson_mut_is_false(value)) continue;
    text_printf(note, " (%s ", keywords[i]);
    if (yyjson_mut_is_str(value))
      text_bytes(note, json_string(value));
    else
      json_show(note, value);
    text_char(note, ')');
  }
}

static void write_note(const Writer *writer, Json *property) {
  Text note = {0};
  Json *target = resolve(writer, property), *description = json_get(property, "description");
  text_bytes(&note, json_string(description ? description : json_get(target, "description")));
  write_bounds(writer, &note, target);
  Json *choices = schema_choices((Schema){writer->root, target});
  if (yyjson_mut_arr_size(choices) == 2)
    JSON_EACH_ITEM (choice, choices) write_bounds(writer, &note, choice);
  Json *preset = json_get(property, "default");
  if (preset && !yyjson_mut_is_null(preset)) {
    text_put(&note, " Default: ");
    json_show(&note, preset);
  }
  if (note.size) text_put(writer->out, " // ");
  describe_text(writer->out, text_view(&note));
  text_free(&note);
}

static void begin_member(const Writer *writer, bool is_first) {
  if (!writer->is_brief)
    text_printf(writer->out, "\n%*s", 2 * writer->level, "");
  else if (!is_first)
    text_put(writer->out, ", ");
}

static void write_members(Writer *writer, Json *node) {
  Text *out = writer->out;
  Json *properties = json_get(node, "properties");
  bool is_first = true;
  JSON_EACH_KEY (key, properties) {
    begin_member(writer, is_first);
    is_first = false;
    if (writer->is_brief && (is_full(writer) || writer->level > BRIEF_LEVELS)) {
      text_put(out, "...");
      return;
    }
    if (is_full(writer) && writer->level > 1) {
      text_put(out, "[more: string]: any;");
      return;
    }
    AmlaBytes name = json_string(key);
    if (is_identifier(name))
      text_bytes(out, name);
    else
      text_quoted(out, name);
    text_put(out, schema_requires((Schema){writer->root, node}, name) ? ": " : "?: ");
    write_type(writer, key->next);
    if (writer->is_brief) continue;
    text_char(out, ';');
    if (!is_full(writer)) write_note(writer, key->next);
  }
}

static void write_object(Writer *writer, Json *node) {
  Text *out = writer->out;
  Json *others = json_get(node, "additionalProperties");
  if (yyjson_mut_obj_size(json_get(node, "properties"))) {
    text_char(out, '{');
    writer->level++;
    write_members(writer, node);
    writer->level--;
    begin_member(writer, true);
    text_char(out, '}');
  } else if (yyjson_mut_is_false(others) || (json_get(node, "properties") && !others)) {
    text_put(out, "{}");
  } else {
    text_put(out, "Record<string, ");
    write_type(writer, others);
    text_char(out, '>');
  }
}

typedef void WriteItem(Writer *writer, Json *item);

static void write_each(Writer *writer, Json *list, const char *separator, WriteItem *write) {
  size_t count = 0;
  JSON_EACH_ITEM (item, list) {
    if (count++) text_put(writer->out, separator);
    if (count > 2 && (is_full(writer) || (writer->is_brief && count > BRIEF_VALUES))) {
      text_put(writer->out, writer->is_brief ? "..." : "any /* and more */");
      return;
    }
    write(writer, item);
  }
}

static void write_value(Writer *writer, Json *value) { json_write(writer->out, value); }

static void write_grouped(Writer *writer, Json *node) {
  text_char(writer->out, '(');
  write_type(writer, node);
  text_char(writer->out, ')');
}

static void write_array(Writer *writer, Json *node) {
  Json *items = json_get(node, "items"), *tuple = json_get(node, "prefixItems");
  if (!tuple) tuple = items; // as older drafts have it
  bool is_tuple = yyjson_mut_is_arr(tuple);
  text_put(writer->out, is_tuple ? "[" : "Array<");
  if (is_tuple)
    write_each(writer, tuple, ", ", write_type);
  else
    write_type(writer, items);
  text_char(writer->out, is_tuple ? ']' : '>');
}

static void write_named(Writer *writer, Json *node, AmlaBytes type) {
  if (bytes_are(type, "object") || (!type.size && json_get(node, "properties")))
    write_object(writer, node);
  else if (bytes_are(type, "array"))
    write_array(writer, node);
  else if (bytes_are(type, "integer") || bytes_are(type, "number"))
    text_put(writer->out, "number");
  else if (bytes_are(type, "string") || bytes_are(type, "boolean") || bytes_are(type, "null"))
    text_bytes(writer->out, type);
  else
    text_put(writer->out, "any");
}

static void write_listed_type(Writer *writer, Json *type) {
  write_named(writer, writer->open[writer->depth - 1], json_string(type));
}

// Choices such as {"required": ["id"]} only add rules to the schema around them.
static bool has_types(Json *parts) {
  static const char *const keywords[] = {"type",  "properties", "$ref",  "enum",
                                         "const", "anyOf",      "oneOf", "allOf"};
  JSON_EACH_ITEM (part, parts)
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
      if (json_get(part, keywords[i])) return true;
  return false;
}

static void write_combined(Writer *writer, Json *node, Json *parts, bool is_all) {
  bool has_own = yyjson_mut_obj_size(json_get(node, "properties")) > 0;
  if (has_own) {
    write_object(writer, node);
    text_put(writer->out, " & (");
  }
  bool is_product = is_all && yyjson_mut_arr_size(parts) > 1;
  write_each(writer, parts, is_all ? " & " : " | ", is_product ? write_grouped : write_type);
  if (has_own) text_char(writer->out, ')');
}

static void write_resolved(Writer *writer, Json *node) {
  Json *type = json_get(node, "type"), *constant = json_get(node, "const");
  Json *values = json_get(node, "enum"), *all = json_get(node, "allOf");
  Json *choices = schema_choices((Schema){writer->root, node});
  if (yyjson_mut_is_false(node))
    text_put(writer->out, "never");
  else if (constant)
    write_value(writer, constant);
  else if (yyjson_mut_arr_size(values))
    write_each(writer, values, " | ", write_value);
  else if (has_types(choices))
    write_combined(writer, node, choices, false);
  else if (has_types(all))
    write_combined(writer, node, all, true);
  else if (yyjson_mut_arr_size(type))
    write_each(writer, type, " | ", write_listed_type);
  else
    write_named(writer, node, json_string(type));
  if (yyjson_mut_is_true(json_get(node, "nullable"))) text_put(writer->out, " | null");
}

static void write_type(Writer *writer, Json *node) {
  node = resolve(writer, node);
  bool too_much = writer->depth == DEPTH_SHOWN || writer->out->size > writer->limit + FULL_SIZE;
  for (int i = 0; i < writer->depth; i++) too_much |= writer->open[i] == node;
  if (too_much) {
    text_put(writer->out, "any");
    return;
  }
  writer->open[writer->depth++] = node;
  write_resolved(writer, node);
  writer->depth--;
}

void describe_type(Text *out, Json *schema, TypeStyle style) {
  bool is_brief = style == TYPE_BRIEF;
  Writer writer = {out, schema, is_brief, out->size + (is_brief ? BRIEF_SIZE : FULL_SIZE)};
  write_type(&writer, schema);
}
