// JSON Schemas as TypeScript types, which models read best, or as Python's type hints.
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
  const char *any, *never, *null, *string, *integer, *number, *boolean;
  const char *list, *list_end, *tuple, *map, *map_end, *comment, *others, *and_more;
  char member_end;
} Words;

static const Words words_of[] = {
    [DIALECT_TYPESCRIPT] = {"any", "never", "null", "string", "number", "number", "boolean",
                            "Array<", ">", "[", "Record<string, ", ">", " // ",
                            "[more: string]: any;", "any /* and more */", ';'},
    [DIALECT_PYTHON] = {"Any", "Never", "None", "str", "int", "float", "bool", "list[", "]",
                        "tuple[", "dict[str, ", "]", "  # ", "...", "...", ','}};

typedef struct {
  Text *out;
  Json *root;
  bool is_brief;
  size_t limit;
  Json *open[DEPTH_SHOWN]; // the schemas being written, to notice a cycle
  int depth;
  int level; // how many objects are open
  bool is_python;
  const Words *words;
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
  if (note.size) text_put(writer->out, writer->words->comment);
  describe_text(writer->out, text_view(&note));
  text_free(&note);
}

static void begin_member(const Writer *writer, bool is_first) {
  if (!writer->is_brief)
    text_printf(writer->out, "\n%*s", (writer->is_python ? 4 : 2) * writer->level, "");
  else if (!is_first)
    text_put(writer->out, ", ");
}

static void write_member(Writer *writer, AmlaBytes name, Json *type, bool is_required,
                         bool is_parameter) {
  Text *out = writer->out;
  bool is_bare = writer->is_python ? is_parameter && describe_is_name(name, DIALECT_PYTHON)
                                   : is_identifier(name);
  bool is_keyed = writer->is_python && !is_bare;
  if (is_keyed && is_parameter) text_put(out, "**{");
  if (is_bare)
    text_bytes(out, name);
  else
    text_quoted(out, name);
  text_put(out, is_required || writer->is_python ? ": " : "?: ");
  if (is_keyed && !is_required) text_put(out, "NotRequired[");
  write_type(writer, type);
  if (writer->is_python && !is_required) text_put(out, is_keyed ? "]" : " = ...");
  if (is_keyed && is_parameter) text_char(out, '}');
}

static void write_members(Writer *writer, Json *node, bool are_parameters) {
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
      text_put(out, writer->words->others);
      return;
    }
    AmlaBytes name = json_string(key);
    write_member(writer, name, key->next, schema_requires((Schema){writer->root, node}, name),
                 are_parameters);
    if (writer->is_brief) continue;
    text_char(out, writer->words->member_end);
    if (!is_full(writer)) write_note(writer, key->next);
  }
}

static void write_indented(Writer *writer, Json *node, bool are_parameters) {
  writer->level++;
  write_members(writer, node, are_parameters);
  writer->level--;
  begin_member(writer, true);
}

static void write_object(Writer *writer, Json *node) {
  Text *out = writer->out;
  Json *others = json_get(node, "additionalProperties");
  if (yyjson_mut_obj_size(json_get(node, "properties"))) {
    text_char(out, '{');
    write_indented(writer, node, false);
    text_char(out, '}');
  } else if (yyjson_mut_is_false(others) || (json_get(node, "properties") && !others)) {
    text_put(out, "{}");
  } else {
    text_put(out, writer->words->map);
    write_type(writer, others);
    text_put(out, writer->words->map_end);
  }
}

typedef void WriteItem(Writer *writer, Json *item);

static void write_each(Writer *writer, Json *list, const char *separator, WriteItem *write) {
  size_t count = 0;
  JSON_EACH_ITEM (item, list) {
    if (count++) text_put(writer->out, separator);
    if (count > 2 && (is_full(writer) || (writer->is_brief && count > BRIEF_VALUES))) {
      text_put(writer->out, writer->is_brief ? "..." : writer->words->and_more);
      return;
    }
    write(writer, item);
  }
}

static void write_value(Writer *writer, Json *value) {
  if (writer->is_python && yyjson_mut_is_bool(value))
    text_put(writer->out, yyjson_mut_is_true(value) ? "True" : "False");
  else if (yyjson_mut_is_null(value))
    text_put(writer->out, writer->words->null);
  else
    json_write(writer->out, value);
}

// One value, or a list of them.
static void write_literal(Writer *writer, Json *constant, Json *values) {
  if (writer->is_python) text_put(writer->out, "Literal[");
  if (constant)
    write_value(writer, constant);
  else
    write_each(writer, values, writer->is_python ? ", " : " | ", write_value);
  if (writer->is_python) text_char(writer->out, ']');
}

static void write_grouped(Writer *writer, Json *node) {
  text_char(writer->out, '(');
  write_type(writer, node);
  text_char(writer->out, ')');
}

static void write_array(Writer *writer, Json *node) {
  Json *items = json_get(node, "items"), *tuple = json_get(node, "prefixItems");
  if (!tuple) tuple = items; // as older drafts have it
  bool is_tuple = yyjson_mut_is_arr(tuple);
  text_put(writer->out, is_tuple ? writer->words->tuple : writer->words->list);
  if (is_tuple)
    write_each(writer, tuple, ", ", write_type);
  else
    write_type(writer, items);
  text_put(writer->out, is_tuple ? "]" : writer->words->list_end);
}

static const char *word_for(const Words *words, AmlaBytes type) {
  if (bytes_are(type, "integer")) return words->integer;
  if (bytes_are(type, "number")) return words->number;
  if (bytes_are(type, "string")) return words->string;
  if (bytes_are(type, "boolean")) return words->boolean;
  return bytes_are(type, "null") ? words->null : words->any;
}

static void write_named(Writer *writer, Json *node, AmlaBytes type) {
  if (bytes_are(type, "object") || (!type.size && json_get(node, "properties")))
    write_object(writer, node);
  else if (bytes_are(type, "array"))
    write_array(writer, node);
  else
    text_put(writer->out, word_for(writer->words, type));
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
    text_put(writer->out, writer->words->never);
  else if (constant || yyjson_mut_arr_size(values))
    write_literal(writer, constant, values);
  else if (has_types(choices))
    write_combined(writer, node, choices, false);
  else if (has_types(all))
    write_combined(writer, node, all, true);
  else if (yyjson_mut_arr_size(type))
    write_each(writer, type, " | ", write_listed_type);
  else
    write_named(writer, node, json_string(type));
  if (yyjson_mut_is_true(json_get(node, "nullable")))
    text_printf(writer->out, " | %s", writer->words->null);
}

static void write_type(Writer *writer, Json *node) {
  node = resolve(writer, node);
  bool too_much = writer->depth == DEPTH_SHOWN || writer->out->size > writer->limit + FULL_SIZE;
  for (int i = 0; i < writer->depth; i++) too_much |= writer->open[i] == node;
  if (too_much) {
    text_put(writer->out, writer->words->any);
    return;
  }
  writer->open[writer->depth++] = node;
  write_resolved(writer, node);
  writer->depth--;
}

static Writer new_writer(Text *out, Json *schema, TypeStyle style, Dialect dialect) {
  bool is_brief = style == TYPE_BRIEF;
  return (Writer){out,
                  schema,
                  is_brief,
                  out->size + (is_brief ? BRIEF_SIZE : FULL_SIZE),
                  .is_python = dialect == DIALECT_PYTHON,
                  .words = &words_of[dialect]};
}

void describe_type(Text *out, Json *schema, TypeStyle style, Dialect dialect) {
  Writer writer = new_writer(out, schema, style, dialect);
  write_type(&writer, schema);
}

void describe_python_parameters(Text *out, Json *schema, TypeStyle style) {
  Writer writer = new_writer(out, schema, style, DIALECT_PYTHON);
  Json *node = resolve(&writer, schema), *properties = json_get(node, "properties");
  bool is_plain =
      !has_types(schema_choices((Schema){schema, node})) && !has_types(json_get(node, "allOf"));
  writer.open[writer.depth++] = node;
  if (is_plain && yyjson_mut_obj_size(properties)) {
    write_indented(&writer, node, true);
  } else if (!is_plain) {
    text_put(out, "**arguments: Unpack[");
    write_resolved(&writer, node);
    text_char(out, ']');
  } else if (!properties || json_get(node, "additionalProperties")) {
    if (!yyjson_mut_is_false(json_get(node, "additionalProperties"))) text_put(out, "**arguments");
  }
}
