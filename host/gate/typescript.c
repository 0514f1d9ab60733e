// JSON Schemas as TypeScript types, which models read best.
#include "gate/describe.h"
#include "gate/schema.h"

enum { DEPTH_SHOWN = 8, SIZE_SHOWN = 16 << 10 };

typedef struct {
  Text *out;
  size_t limit;
  const Json *open[DEPTH_SHOWN]; // the schemas being written, to notice a cycle
  int depth;
} Writer;

void describe_text(Text *out, AmlaBytes text) {
  bool gap = false;
  for (size_t at = 0, start = out->size; at < text.size; at++) {
    char byte = text.data[at];
    if ((unsigned char)byte <= ' ') {
      gap = out->size > start;
      continue;
    }
    if (gap || (byte == '/' && at && text.data[at - 1] == '*')) text_char(out, ' ');
    text_char(out, byte);
    gap = false;
  }
}

static void write_type(Writer *writer, Schema schema, int indent);

static bool is_identifier(AmlaBytes name) {
  return name.size && (name.data[0] < '0' || name.data[0] > '9') &&
         strspn(name.data, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$") ==
             name.size;
}

static void write_note(Text *out, Json *property) {
  AmlaBytes description = json_string(json_get(property, "description"));
  AmlaBytes format = json_string(json_get(property, "format"));
  Json *preset = json_get(property, "default");
  if (yyjson_mut_is_null(preset)) preset = NULL;
  if (!description.size && !format.size && !preset) return;
  Text note = {0};
  text_bytes(&note, description);
  if (format.size) text_printf(&note, " (%s)", format.data);
  if (preset) text_put(&note, " Default: ");
  if (preset) json_show(&note, preset);
  text_put(out, " // ");
  describe_text(out, text_view(&note));
  text_free(&note);
}

static void write_object(Writer *writer, Schema schema, int indent) {
  Text *out = writer->out;
  Json *properties = json_get(schema.node, "properties");
  Json *others = json_get(schema.node, "additionalProperties");
  if (!yyjson_mut_obj_size(properties) && !yyjson_mut_is_false(others)) {
    text_put(out, "Record<string, ");
    write_type(writer, (Schema){schema.root, others}, -1);
    text_char(out, '>');
    return;
  }
  const char *separator = "";
  text_char(out, '{');
  JSON_EACH_KEY (key, properties) {
    AmlaBytes name = json_string(key);
    if (indent < 0)
      text_put(out, separator);
    else
      text_printf(out, "\n%*s", indent + 2, "");
    separator = ", ";
    if (is_identifier(name))
      text_bytes(out, name);
    else
      text_quoted(out, name);
    text_put(out, schema_requires(schema, name) ? ": " : "?: ");
    write_type(writer, (Schema){schema.root, key->next}, indent < 0 ? indent : indent + 2);
    if (indent < 0) continue;
    text_char(out, ';');
    write_note(out, key->next);
  }
  if (indent >= 0 && *separator) text_printf(out, "\n%*s", indent, "");
  text_char(out, '}');
}

static void write_named(Writer *writer, Schema schema, AmlaBytes type, int indent) {
  Text *out = writer->out;
  if (bytes_are(type, "object")) {
    write_object(writer, schema, indent);
  } else if (bytes_are(type, "array")) {
    text_put(out, "Array<");
    write_type(writer, (Schema){schema.root, json_get(schema.node, "items")}, indent);
    text_char(out, '>');
  } else if (bytes_are(type, "integer") || bytes_are(type, "number")) {
    text_put(out, "number");
  } else {
    bool is_known =
        bytes_are(type, "string") || bytes_are(type, "boolean") || bytes_are(type, "null");
    text_bytes(out, is_known ? type : BYTES("any"));
  }
}

static void write_resolved(Writer *writer, Schema schema, int indent) {
  Json *type = json_get(schema.node, "type"), *constant = json_get(schema.node, "const");
  Json *values = json_get(schema.node, "enum"), *choices = schema_choices(schema);
  Json *all = json_get(schema.node, "allOf");
  Json *list = values ? values : choices ? choices : all && !type ? all : type;
  if (constant) {
    json_write(writer->out, constant);
  } else if (!yyjson_mut_arr_size(list)) {
    write_named(writer, schema,
                json_get(schema.node, "properties") ? BYTES("object") : json_string(type), indent);
  }
  const char *separator = "";
  JSON_EACH_ITEM (item, constant ? NULL : list) {
    text_put(writer->out, separator);
    separator = list == all ? " & " : " | ";
    if (list == values)
      json_write(writer->out, item);
    else if (list == type)
      write_named(writer, schema, json_string(item), indent);
    else
      write_type(writer, (Schema){schema.root, item}, indent);
  }
}

static void write_type(Writer *writer, Schema schema, int indent) {
  schema = schema_resolve(schema);
  bool too_much = writer->depth == DEPTH_SHOWN || writer->out->size > writer->limit;
  for (int i = 0; i < writer->depth; i++) too_much |= writer->open[i] == schema.node;
  if (too_much) {
    text_put(writer->out, "any");
    return;
  }
  writer->open[writer->depth++] = schema.node;
  write_resolved(writer, schema, indent);
  writer->depth--;
}

void describe_type(Text *out, Json *root, Json *node, int indent) {
  write_type(&(Writer){out, out->size + SIZE_SHOWN}, (Schema){root, node}, indent);
}
