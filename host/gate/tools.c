#include "gate/tools.h"

#include "gate/http/http.h"
#include "gate/name.h"
#include "gate/schema/schema.h"

static const char *keep(Document *document, AmlaBytes text) {
  return yyjson_mut_get_str(must(yyjson_mut_strncpy(document, text.data, text.size)));
}

static bool read_names(AmlaTools *tools, Tool *tool, AmlaBytes name, AmlaError *error) {
  Text method = {0}, flat = {0};
  bool is_name = name.data && name_normalize(&method, name, false);
  name_flatten(&flat, text_view(&method));
  tool->name = name.data;
  tool->method = keep(tools->document, text_view(&method));
  tool->flat = keep(tools->document, text_view(&flat));
  text_free(&method);
  text_free(&flat);
  return is_name || fail(error, AMLA_ERROR_INVALID,
                         "'%s' cannot name a tool: use ASCII letters, digits, '_', '-' and ':', "
                         "with '.' or '/' between parts",
                         name.data ? name.data : "");
}

static bool has_default(Json *schema) {
  JSON_EACH_KEY (key, schema)
    if (bytes_are(json_string(key), "default") || has_default(key->next)) return true;
  JSON_EACH_ITEM (item, schema)
    if (has_default(item)) return true;
  return false;
}

// Gives a tool whose JavaScript name is taken a numbered one. Its exact name still finds it.
static void number_flat_name(AmlaTools *tools, Tool *tool) {
  const Tool *other = tools_find(tools, bytes_from(tool->method));
  if (!other || !strcmp(other->method, tool->method) || !strcmp(tool->flat, tool->method)) return;
  Text flat = {0};
  for (unsigned number = 2; !flat.size || table_find(&tools->by_flat_name, text_view(&flat));) {
    flat.size = 0;
    text_printf(&flat, "%s__%u", tool->flat, number++);
  }
  tool->flat = keep(tools->document, text_view(&flat));
  text_free(&flat);
  *table_put(&tools->by_flat_name, bytes_from(tool->method)) = tools->count + 1;
  text_printf(&tools->for_guest, "T%s\n", tool->flat);
}

static bool add_tool(AmlaTools *tools, const Json *definition, AmlaError *error) {
  Tool *tool = &tools->items[tools->count];
  if (!read_names(tools, tool, json_string(json_get(definition, "name")), error)) return false;
  if (yyjson_mut_is_true(json_get(definition, "may_collide"))) number_flat_name(tools, tool);
  uint64_t *number = table_put(&tools->by_flat_name, bytes_from(tool->flat));
  if (*number)
    return fail(error, AMLA_ERROR_INVALID, "the tools '%s' and '%s' are both %s() in JavaScript",
                tools->items[*number - 1].name, tool->name, tool->flat);
  *number = ++tools->count;
  tool->description = json_string(json_get(definition, "description"));
  Json *parameters = json_get(definition, "parameters"), *returns = json_get(definition, "returns");
  tool->parameters = yyjson_mut_is_obj(parameters) ? parameters : NULL;
  tool->returns = yyjson_mut_is_obj(returns) ? returns : NULL;
  Json *http = json_get(definition, "http");
  tool->http = yyjson_mut_is_obj(http) ? http : NULL;
  if (tool->http && !http_check_allowance(http, error)) return false;
  tool->has_defaults = has_default(tool->parameters);
  tool->converts = yyjson_mut_is_true(json_get(definition, "converts"));
  text_printf(&tools->for_guest, "T%s\n", tool->name + (strncmp(tool->name, "mcp:", 4) ? 0 : 4));
  return true;
}

static bool read_tools(AmlaTools *tools, AmlaBytes json, AmlaError *error) {
  Json *list = json_parse(tools->document, json, error);
  if (!list) return false;
  if (!yyjson_mut_is_arr(list)) return fail(error, AMLA_ERROR_INVALID, "tools must be a list");
  tools->items = NEW_ARRAY(Tool, yyjson_mut_arr_size(list));
  JSON_EACH_ITEM (definition, list)
    if (!add_tool(tools, definition, error)) return false;
  return true;
}

AmlaTools *amla_tools_new(AmlaBytes json, AmlaError *error) {
  AmlaTools *tools = NEW(AmlaTools);
  tools->holders = 1;
  tools->document = document_new();
  if (read_tools(tools, json, error)) return tools;
  amla_tools_release(tools);
  return NULL;
}

AmlaTools *tools_retain(AmlaTools *tools) {
  if (tools) count_up(&tools->holders);
  return tools;
}

void amla_tools_release(AmlaTools *tools) {
  if (!tools || !count_down(&tools->holders)) return;
  yyjson_mut_doc_free(tools->document);
  table_free(&tools->by_flat_name);
  text_free(&tools->for_guest);
  free(tools->items);
  free(tools);
}

const Tool *tools_find(const AmlaTools *tools, AmlaBytes method) {
  if (!tools) return NULL;
  uint64_t *number = table_find(&tools->by_flat_name, method);
  if (number) return &tools->items[*number - 1];
  Text flat = {0};
  name_flatten(&flat, method);
  number = table_find(&tools->by_flat_name, text_view(&flat));
  text_free(&flat);
  return number ? &tools->items[*number - 1] : NULL;
}

bool tool_could_take(const Tool *tool, AmlaBytes path) {
  Schema schema = {tool->parameters, tool->parameters};
  for (AmlaBytes step; schema.node && bytes_split(&path, '/', &step);) {
    if (step.size == 0) continue;
    if (schema_allows(schema, "array")) return true;
    if (!schema_allows(schema, "object") || schema_forbids(schema, step)) return false;
    schema = schema_child(schema, step);
  }
  return true;
}
