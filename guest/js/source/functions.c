// Parameters, functions and classes.
#include "js/source/parser.h"

static void parse_binding_element(Parser *parser) {
  parser_accept(parser, "...");
  parse_binding(parser);
  if (parser_accept(parser, "=")) parse_assignment(parser);
}

static void parse_binding_property(Parser *parser) {
  parser_accept(parser, "...");
  parse_property_name(parser);
  if (parser_accept(parser, ":")) parse_binding(parser);
  if (parser_accept(parser, "=")) parse_assignment(parser);
}

// NAME | "[" elements "]" | "{" properties "}"
void parse_binding(Parser *parser) {
  if (!parser_descend(parser)) return;
  bool is_array = parser_accept(parser, "[");
  if (is_array || parser_accept(parser, "{")) {
    const char *close = is_array ? "]" : "}";
    while (parser_until(parser, close)) {
      if (parser_accept(parser, ",")) continue;
      (is_array ? parse_binding_element : parse_binding_property)(parser);
      if (!parser_at(parser, close)) parser_expect(parser, ",");
    }
  } else {
    parser_name(parser);
  }
  parser->depth--;
}

static bool erase_modifier(Parser *parser, const char *words) {
  uint32_t start = parser->token.start;
  if (!parse_modifier(parser, words)) return false;
  edit_erase(parser, start);
  return true;
}

#define ERASED_MODIFIERS "public private protected readonly override"

// "(" ([modifiers] ["..."] binding ["?"] [":" type] ["=" assignment] ",")... ")"
void parse_parameters(Parser *parser, Strs *properties) {
  parser_expect(parser, "(");
  while (parser_until(parser, ")")) {
    uint32_t start = parser->token.start;
    if (parser_at(parser, "@")) parser_refuse(parser, "Decorators are not supported");
    bool is_this = parser_at(parser, "this"), is_property = false;
    while (properties && erase_modifier(parser, ERASED_MODIFIERS)) is_property = true;
    if (is_property) vec_push(parser->heap, properties, token_text(parser, parser->token));
    parser_accept(parser, "...");
    parse_binding(parser);
    edit_erase_token(parser, "?");
    erase_annotation(parser);
    if (parser_accept(parser, "=")) parse_assignment(parser);
    if (!parser_at(parser, ")")) parser_expect(parser, ",");
    if (is_this) edit_erase(parser, start);
  }
}

bool parse_function_rest(Parser *parser) {
  erase_type_parameters(parser);
  parse_parameters(parser, NULL);
  erase_annotation(parser);
  if (!parser_at(parser, "{")) return false;
  parse_body(parser);
  return true;
}

bool parse_function(Parser *parser, Str *name) {
  parser_expect(parser, "function");
  parser_accept(parser, "*");
  *name = parser->token.kind == TOKEN_NAME ? parser_name(parser) : STR("");
  return parse_function_rest(parser);
}

typedef struct {
  bool is_derived;
  size_t fields_edit; // at the start of the body, for the fields of parameter properties
  const char *assignments;
} Class;

// In a derived class, the properties are set after the call of `super`.
static void parse_constructor_statement(Parser *parser, void *context) {
  Class *class = context;
  bool calls_super = parser_at(parser, "super") && token_is(parser, parser_peek(parser), "(");
  if (class->assignments && !class->is_derived) {
    edit_replace(parser, parser->previous_end, "%s", class->assignments);
    class->assignments = NULL;
  }
  parse_statement(parser);
  if (class->assignments && calls_super) {
    edit_replace(parser, parser->previous_end, "%s", class->assignments);
    class->assignments = NULL;
  }
}

static bool parse_constructor(Parser *parser, Class *class) {
  Strs properties = {0};
  parse_parameters(parser, &properties);
  if (!parser_at(parser, "{")) return false;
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
  parse_block(parser, parse_constructor_statement, class);
  if (class->assignments && class->is_derived) {
    parser_refuse(parser, "With parameter properties, super() must be a statement of the constructor");
  } else if (class->assignments) {
    edit_replace(parser, parser->previous_end - 1, "%s}", class->assignments);
  }
  class->assignments = NULL;
  return true;
}

// "[" NAME ":"
static bool at_index_signature(const Parser *parser) {
  if (!parser_at(parser, "[")) return false;
  Token name = parser_peek(parser);
  return name.kind == TOKEN_NAME && token_is(parser, token_scan(parser, name.end), ":");
}

// False if the member exists only as a type.
static bool parse_member_rest(Parser *parser, Class *class) {
  if (at_index_signature(parser)) {
    skip_brackets(parser);
    erase_annotation(parser);
    return false;
  }
  parse_modifier(parser, "async get set");
  parser_accept(parser, "*");
  bool is_constructor = parser_at(parser, "constructor");
  parse_property_name(parser);
  if (!edit_erase_token(parser, "?")) edit_erase_token(parser, "!");
  if (is_constructor) return parse_constructor(parser, class);
  if (parser_at(parser, "(") || parser_at(parser, "<")) return parse_function_rest(parser);
  erase_annotation(parser);
  if (parser_accept(parser, "=")) parse_assignment(parser);
  parser_semicolon(parser);
  return true;
}

static void parse_member(Parser *parser, Class *class) {
  uint32_t start = parser->token.start;
  if (parser_at(parser, "@")) parser_refuse(parser, "Decorators are not supported");
  // Without a semicolon, `a = b` would run on into `[c]` once `private` is gone.
  if (parse_modifier(parser, ERASED_MODIFIERS)) edit_replace(parser, start, ";");
  bool is_ambient = false;
  for (;;) {
    if (parse_modifier(parser, "declare abstract")) is_ambient = true;
    else if (!parse_modifier(parser, "static") && !erase_modifier(parser, ERASED_MODIFIERS)) break;
  }
  if (parser_at(parser, "{")) parse_body(parser);
  else if (!parse_member_rest(parser, class) || is_ambient) edit_replace(parser, start, ";");
}

// class [NAME] [type parameters] [extends heritage] [implements types] "{" members "}"
void parse_class(Parser *parser, Str *name) {
  if (!parser_descend(parser)) return;
  parser_expect(parser, "class");
  bool has_name = parser->token.kind == TOKEN_NAME &&
                  !token_is_one_of(parser, parser->token, "extends implements");
  *name = has_name ? parser_name(parser) : STR("");
  erase_type_parameters(parser);
  Class class = {.is_derived = parser_accept(parser, "extends")};
  if (class.is_derived) parse_heritage(parser);
  uint32_t start = parser->token.start;
  if (parser_accept(parser, "implements")) {
    do skip_type(parser);
    while (parser_accept(parser, ","));
    edit_erase(parser, start);
  }
  parser_expect(parser, "{");
  class.fields_edit = parser->edits.count;
  edit_replace(parser, parser->previous_end, "%s", "");
  while (parser_until(parser, "}")) {
    if (!parser_accept(parser, ";")) parse_member(parser, &class);
  }
  parser->depth--;
}
