// Parameters, functions and classes.
#include "js/source/parser.h"

static void parse_binding_element(Parser *parser) {
  ts_accept(parser, "...");
  ts_parse_binding(parser);
  if (ts_accept(parser, "=")) ts_parse_assignment(parser);
}

static void parse_binding_property(Parser *parser) {
  ts_accept(parser, "...");
  ts_parse_property_name(parser);
  if (ts_accept(parser, ":")) ts_parse_binding(parser);
  if (ts_accept(parser, "=")) ts_parse_assignment(parser);
}

// NAME | "[" elements "]" | "{" properties "}"
void ts_parse_binding(Parser *parser) {
  if (!ts_descend(parser)) return;
  bool is_array = ts_accept(parser, "[");
  if (is_array || ts_accept(parser, "{")) {
    const char *close = is_array ? "]" : "}";
    while (ts_until(parser, close)) {
      if (ts_accept(parser, ",")) continue;
      (is_array ? parse_binding_element : parse_binding_property)(parser);
      if (!ts_at(parser, close)) ts_expect(parser, ",");
    }
  } else {
    ts_name(parser);
  }
  parser->depth--;
}

static bool erase_modifier(Parser *parser, const char *words) {
  uint32_t start = parser->token.start;
  if (!ts_parse_modifier(parser, words)) return false;
  ts_edit_erase(parser, start);
  return true;
}

#define ERASED_MODIFIERS "public private protected readonly override"

// "(" ([modifiers] ["..."] binding ["?"] [":" type] ["=" assignment] ",")... ")"
void ts_parse_parameters(Parser *parser, Strs *properties) {
  ts_expect(parser, "(");
  while (ts_until(parser, ")")) {
    uint32_t start = parser->token.start;
    if (ts_at(parser, "@")) ts_refuse(parser, "Decorators are not supported");
    bool is_this = ts_at(parser, "this"), is_property = false;
    while (properties && erase_modifier(parser, ERASED_MODIFIERS)) is_property = true;
    if (is_property) vec_push(parser->heap, properties, ts_token_text(parser, parser->token));
    ts_accept(parser, "...");
    ts_parse_binding(parser);
    ts_edit_erase_token(parser, "?");
    ts_erase_annotation(parser);
    if (ts_accept(parser, "=")) ts_parse_assignment(parser);
    if (!ts_at(parser, ")")) ts_expect(parser, ",");
    if (is_this) ts_edit_erase(parser, start);
  }
}

bool ts_parse_function_rest(Parser *parser) {
  ts_erase_type_parameters(parser);
  ts_parse_parameters(parser, NULL);
  ts_erase_annotation(parser);
  if (!ts_at(parser, "{")) return false;
  ts_parse_body(parser);
  return true;
}

bool ts_parse_function(Parser *parser, Str *name) {
  ts_expect(parser, "function");
  ts_accept(parser, "*");
  *name = parser->token.kind == TOKEN_NAME ? ts_name(parser) : STR("");
  return ts_parse_function_rest(parser);
}

typedef struct {
  bool is_derived;
  size_t fields_edit; // at the start of the body, for the fields of parameter properties
  const char *assignments;
} Class;

// In a derived class, the properties are set after the call of `super`.
static void parse_constructor_statement(Parser *parser, void *context) {
  Class *class = context;
  bool calls_super = ts_at(parser, "super") && ts_token_is(parser, ts_peek(parser), "(");
  if (class->assignments && !class->is_derived) {
    ts_edit_replace(parser, parser->previous_end, "%s", class->assignments);
    class->assignments = NULL;
  }
  ts_parse_statement(parser);
  if (class->assignments && calls_super) {
    ts_edit_replace(parser, parser->previous_end, "%s", class->assignments);
    class->assignments = NULL;
  }
}

static bool parse_constructor(Parser *parser, Class *class) {
  Strs properties = {0};
  ts_parse_parameters(parser, &properties);
  if (!ts_at(parser, "{")) return false;
  Buf fields = {.heap = parser->heap}, assignments = fields;
  for (size_t i = 0; i < properties.count; i++) {
    Str name = properties.items[i];
    buf_printf(&fields, "%.*s;", STR_ARG(name));
    buf_printf(&assignments, ";this.%.*s=%.*s;", STR_ARG(name), STR_ARG(name));
  }
  if (properties.count > 0) {
    parser->edits.items[class->fields_edit].text = buf_cstr(&fields);
    class->assignments = buf_cstr(&assignments);
  }
  ts_parse_block(parser, parse_constructor_statement, class);
  if (class->assignments && class->is_derived) {
    ts_refuse(parser, "With parameter properties, super() must be a statement of the constructor");
  } else if (class->assignments) {
    ts_edit_replace(parser, parser->previous_end - 1, "%s}", class->assignments);
  }
  class->assignments = NULL;
  return true;
}

// "[" NAME ":"
static bool at_index_signature(const Parser *parser) {
  if (!ts_at(parser, "[")) return false;
  Token name = ts_peek(parser);
  return name.kind == TOKEN_NAME && ts_token_is(parser, ts_token_scan(parser, name.end), ":");
}

// False if the member exists only as a type.
static bool parse_member_rest(Parser *parser, Class *class) {
  if (at_index_signature(parser)) {
    ts_skip_brackets(parser);
    ts_erase_annotation(parser);
    return false;
  }
  ts_parse_modifier(parser, "async get set");
  ts_accept(parser, "*");
  bool is_constructor = ts_at(parser, "constructor");
  ts_parse_property_name(parser);
  if (!ts_edit_erase_token(parser, "?")) ts_edit_erase_token(parser, "!");
  if (is_constructor) return parse_constructor(parser, class);
  if (ts_at(parser, "(") || ts_at(parser, "<")) return ts_parse_function_rest(parser);
  ts_erase_annotation(parser);
  if (ts_accept(parser, "=")) ts_parse_assignment(parser);
  ts_semicolon(parser);
  return true;
}

static void parse_member(Parser *parser, Class *class) {
  uint32_t start = parser->token.start;
  if (ts_at(parser, "@")) ts_refuse(parser, "Decorators are not supported");
  // Without a semicolon, `a = b` would run on into `[c]` once `private` is gone.
  if (ts_parse_modifier(parser, ERASED_MODIFIERS)) ts_edit_replace(parser, start, ";");
  bool is_ambient = false;
  for (;;) {
    if (ts_parse_modifier(parser, "declare abstract"))
      is_ambient = true;
    else if (!ts_parse_modifier(parser, "static") && !erase_modifier(parser, ERASED_MODIFIERS))
      break;
  }
  if (ts_at(parser, "{"))
    ts_parse_body(parser);
  else if (!parse_member_rest(parser, class) || is_ambient)
    ts_edit_replace(parser, start, ";");
}

// class [NAME] [type parameters] [extends heritage] [implements types] "{" members "}"
void ts_parse_class(Parser *parser, Str *name) {
  if (!ts_descend(parser)) return;
  ts_expect(parser, "class");
  bool has_name = parser->token.kind == TOKEN_NAME &&
                  !ts_token_is_one_of(parser, parser->token, "extends implements");
  *name = has_name ? ts_name(parser) : STR("");
  ts_erase_type_parameters(parser);
  Class class = {.is_derived = ts_accept(parser, "extends")};
  if (class.is_derived) ts_parse_heritage(parser);
  uint32_t start = parser->token.start;
  if (ts_accept(parser, "implements")) {
    do ts_skip_type(parser);
    while (ts_accept(parser, ","));
    ts_edit_erase(parser, start);
  }
  ts_expect(parser, "{");
  class.fields_edit = parser->edits.count;
  ts_edit_replace(parser, parser->previous_end, "%s", "");
  while (ts_until(parser, "}")) {
    if (!ts_accept(parser, ";")) parse_member(parser, &class);
  }
  parser->depth--;
}
