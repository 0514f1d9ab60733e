// `import` and `export`. A module keeps them, less the types; a script loses them.
#include "js/source/parser.h"

static Str unquoted(const Parser *parser, Token token) {
  Str text = ts_token_text(parser, token);
  return token.kind == TOKEN_STRING ? (Str){text.data + 1, text.len - 2} : text;
}

static Str parse_export_name(Parser *parser) {
  Str name = unquoted(parser, parser->token);
  if (parser->token.kind == TOKEN_STRING)
    ts_next(parser);
  else
    ts_name(parser);
  return name;
}

static void note_binding(Parser *parser, Str exported, Str local) {
  vec_push(parser->heap, &parser->source->imports, (SourceImport){STR(""), exported, local, 0});
}

// "{" ([type] name [as name] ",")... "}"
static void parse_specifiers(Parser *parser) {
  while (ts_until(parser, "}")) {
    uint32_t start = parser->token.start;
    bool is_type = ts_at(parser, "type") && !ts_token_is_one_of(parser, ts_peek(parser), "as , }");
    if (is_type) ts_next(parser);
    Str exported = parse_export_name(parser);
    Str local = ts_accept(parser, "as") ? parse_export_name(parser) : exported;
    if (!ts_at(parser, "}")) ts_expect(parser, ",");
    if (is_type)
      ts_edit_erase(parser, start);
    else
      note_binding(parser, exported, local);
  }
}

// STRING [with attributes] ";"
static Str parse_module_name(Parser *parser) {
  Str specifier = unquoted(parser, parser->token);
  if (parser->token.kind != TOKEN_STRING) ts_fail(parser);
  ts_next(parser);
  if (!parser->token.after_newline && ts_token_is_one_of(parser, parser->token, "with assert")) {
    ts_next(parser);
    ts_skip_brackets(parser);
  }
  ts_semicolon(parser);
  return specifier;
}

// [NAME ","] ["*" as NAME | specifiers] from
static void parse_import_clause(Parser *parser) {
  if (parser->token.kind == TOKEN_NAME) {
    note_binding(parser, STR("default"), ts_name(parser));
    ts_accept(parser, ",");
  }
  if (ts_accept(parser, "*")) {
    ts_expect(parser, "as");
    note_binding(parser, STR("*"), ts_name(parser));
  } else if (ts_accept(parser, "{")) {
    parse_specifiers(parser);
  }
  ts_expect(parser, "from");
}

void ts_parse_import(Parser *parser) {
  Source *source = parser->source;
  uint32_t start = parser->token.start;
  size_t first = source->imports.count;
  ts_expect(parser, "import");
  Token next = ts_peek(parser);
  if (ts_token_is(parser, next, "=")) {
    // import fs = require("fs")
    ts_edit_replace(parser, start, "const");
    ts_parse_statement(parser);
    return;
  }
  bool is_type = ts_at(parser, "type") && !ts_token_is_one_of(parser, next, "from ,");
  if (is_type) ts_next(parser);
  if (parser->token.kind != TOKEN_STRING) parse_import_clause(parser);
  Str specifier = parse_module_name(parser);

  bool is_lifted = parser->kind == SOURCE_SCRIPT;
  if (is_lifted && !is_type && parser->depth > 1) ts_fail(parser);
  if (is_type || is_lifted) ts_edit_replace(parser, start, ";");
  if (source->imports.count == first) note_binding(parser, STR(""), STR(""));
  if (is_type || !is_lifted || parser->failed) source->imports.count = first;
  for (size_t i = first; i < source->imports.count; i++) {
    source->imports.items[i].specifier = specifier;
    source->imports.items[i].line = ts_line(parser, start);
  }
}

// After `export` or `export type`: ("*" [as name] | specifiers) [from module]
static void parse_export_list(Parser *parser) {
  size_t count = parser->source->imports.count;
  if (ts_accept(parser, "{"))
    parse_specifiers(parser);
  else if (ts_accept(parser, "*") && ts_accept(parser, "as"))
    parse_export_name(parser);
  parser->source->imports.count = count;
  if (ts_accept(parser, "from"))
    parse_module_name(parser);
  else
    ts_semicolon(parser);
}

// Whether a function or a class with a name, or a type, starts here.
static bool at_named_declaration(Parser *parser) {
  if (ts_token_is_one_of(parser, parser->token, "interface abstract"))
    return ts_precedes_name(parser);
  Mark mark = ts_mark(parser);
  ts_accept(parser, "async");
  bool found = ts_accept(parser, "function") || ts_accept(parser, "class");
  ts_accept(parser, "*");
  found = found && parser->token.kind == TOKEN_NAME && !ts_at(parser, "extends");
  ts_rewind(parser, mark);
  return found;
}

void ts_parse_export(Parser *parser) {
  uint32_t start = parser->token.start;
  bool is_script = parser->kind == SOURCE_SCRIPT;
  ts_expect(parser, "export");
  bool is_type = ts_at(parser, "type") && ts_token_is_one_of(parser, ts_peek(parser), "{ *");
  if (is_type) ts_next(parser);
  if (ts_token_is_one_of(parser, parser->token, "{ *")) {
    parse_export_list(parser);
    if (is_type || is_script) ts_edit_replace(parser, start, ";");
    return;
  }
  bool is_assigned = ts_accept(parser, "=");
  if (is_assigned || (ts_accept(parser, "default") && !at_named_declaration(parser))) {
    if (is_assigned || is_script) ts_edit_replace(parser, start, ";module.exports=");
    Str name;
    if (!ts_at(parser, "function"))
      ts_parse_assignment(parser);
    else if (!ts_parse_function(parser, &name))
      ts_edit_replace(parser, start, ";");
    return;
  }
  if (is_script) ts_edit_replace(parser, start, ";");
  Declaration declaration = {0};
  if (!ts_parse_declaration(parser, &declaration)) ts_fail(parser);
  if (declaration.is_erased) ts_edit_replace(parser, start, ";");
}
