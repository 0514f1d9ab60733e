// `import` and `export`. A module keeps them, less the types; a script loses them.
#include "js/source/parser.h"

static Str unquoted(const Parser *parser, Token token) {
  Str text = token_text(parser, token);
  return token.kind == TOKEN_STRING ? (Str){text.data + 1, text.len - 2} : text;
}

static Str parse_export_name(Parser *parser) {
  Str name = unquoted(parser, parser->token);
  if (parser->token.kind == TOKEN_STRING) parser_next(parser);
  else parser_name(parser);
  return name;
}

static void note_binding(Parser *parser, Str exported, Str local) {
  vec_push(parser->heap, &parser->source->imports, (SourceImport){STR(""), exported, local, 0});
}

// "{" ([type] name [as name] ",")... "}"
static void parse_specifiers(Parser *parser) {
  while (parser_until(parser, "}")) {
    uint32_t start = parser->token.start;
    bool is_type = parser_at(parser, "type") && !token_is_one_of(parser, parser_peek(parser), "as , }");
    if (is_type) parser_next(parser);
    Str exported = parse_export_name(parser);
    Str local = parser_accept(parser, "as") ? parse_export_name(parser) : exported;
    if (!parser_at(parser, "}")) parser_expect(parser, ",");
    if (is_type) edit_erase(parser, start);
    else note_binding(parser, exported, local);
  }
}

// STRING [with attributes] ";"
static Str parse_module_name(Parser *parser) {
  Str specifier = unquoted(parser, parser->token);
  if (parser->token.kind != TOKEN_STRING) parser_fail(parser);
  parser_next(parser);
  if (!parser->token.after_newline && token_is_one_of(parser, parser->token, "with assert")) {
    parser_next(parser);
    skip_brackets(parser);
  }
  parser_semicolon(parser);
  return specifier;
}

// [NAME ","] ["*" as NAME | specifiers] from
static void parse_import_clause(Parser *parser) {
  if (parser->token.kind == TOKEN_NAME) {
    note_binding(parser, STR("default"), parser_name(parser));
    parser_accept(parser, ",");
  }
  if (parser_accept(parser, "*")) {
    parser_expect(parser, "as");
    note_binding(parser, STR("*"), parser_name(parser));
  } else if (parser_accept(parser, "{")) {
    parse_specifiers(parser);
  }
  parser_expect(parser, "from");
}

void parse_import(Parser *parser) {
  Source *source = parser->source;
  uint32_t start = parser->token.start;
  size_t first = source->imports.count;
  parser_expect(parser, "import");
  Token next = parser_peek(parser);
  if (token_is(parser, next, "=")) {
    // import fs = require("fs")
    edit_replace(parser, start, "const");
    parse_statement(parser);
    return;
  }
  bool is_type = parser_at(parser, "type") && !token_is_one_of(parser, next, "from ,");
  if (is_type) parser_next(parser);
  if (parser->token.kind != TOKEN_STRING) parse_import_clause(parser);
  Str specifier = parse_module_name(parser);

  bool is_lifted = parser->kind == SOURCE_SCRIPT;
  if (is_lifted && !is_type && parser->depth > 1) parser_fail(parser);
  if (is_type || is_lifted) edit_replace(parser, start, ";");
  if (source->imports.count == first) note_binding(parser, STR(""), STR(""));
  if (is_type || !is_lifted || parser->failed) source->imports.count = first;
  for (size_t i = first; i < source->imports.count; i++) {
    source->imports.items[i].specifier = specifier;
    source->imports.items[i].line = parser_line(parser, start);
  }
}

// After `export` or `export type`: ("*" [as name] | specifiers) [from module]
static void parse_export_list(Parser *parser) {
  size_t count = parser->source->imports.count;
  if (parser_accept(parser, "{")) parse_specifiers(parser);
  else if (parser_accept(parser, "*") && parser_accept(parser, "as")) parse_export_name(parser);
  parser->source->imports.count = count;
  if (parser_accept(parser, "from")) parse_module_name(parser);
  else parser_semicolon(parser);
}

// Whether a function or a class with a name, or a type, starts here.
static bool at_named_declaration(Parser *parser) {
  if (token_is_one_of(parser, parser->token, "interface abstract")) return parser_precedes_name(parser);
  Mark mark = parser_mark(parser);
  parser_accept(parser, "async");
  bool found = parser_accept(parser, "function") || parser_accept(parser, "class");
  parser_accept(parser, "*");
  found = found && parser->token.kind == TOKEN_NAME && !parser_at(parser, "extends");
  parser_rewind(parser, mark);
  return found;
}

void parse_export(Parser *parser) {
  uint32_t start = parser->token.start;
  bool is_script = parser->kind == SOURCE_SCRIPT;
  parser_expect(parser, "export");
  bool is_type = parser_at(parser, "type") && token_is_one_of(parser, parser_peek(parser), "{ *");
  if (is_type) parser_next(parser);
  if (token_is_one_of(parser, parser->token, "{ *")) {
    parse_export_list(parser);
    if (is_type || is_script) edit_replace(parser, start, ";");
    return;
  }
  bool is_assigned = parser_accept(parser, "=");
  if (is_assigned || (parser_accept(parser, "default") && !at_named_declaration(parser))) {
    if (is_assigned || is_script) edit_replace(parser, start, ";module.exports=");
    parse_assignment(parser);
    return;
  }
  if (is_script) edit_replace(parser, start, ";");
  Declaration declaration = {0};
  if (!parse_declaration(parser, &declaration)) parser_fail(parser);
  if (declaration.is_erased) edit_replace(parser, start, ";");
}
