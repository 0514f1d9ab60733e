// Enums and namespaces: the TypeScript that leaves code behind. Each becomes an object, and a block
// that fills it.
#include "js/source/parser.h"

#define RESERVED_WORDS                                                                             \
  "arguments await break case catch class const continue debugger default delete do else enum "   \
  "eval export extends false finally for function if implements import in instanceof interface "  \
  "let new null package private protected public return static super switch this throw true try " \
  "typeof var void while with yield"

// Replaces the head with the object's declaration, unless it merges into an earlier one.
static void open_object(Parser *parser, uint32_t start, Str name) {
  if (map_find(parser->declared, name)) edit_replace(parser, start, ";");
  else edit_replace(parser, start, "let %.*s={};", STR_ARG(name));
}

// (NAME | STRING) ["=" assignment]. A member is also a constant, for those after it to use.
static void parse_enum_member(Parser *parser, Str owner) {
  Token key = parser->token;
  Str name = token_text(parser, key);
  if (key.kind != TOKEN_NAME && key.kind != TOKEN_STRING) parser_fail(parser);
  parser_next(parser);
  bool has_value = parser_accept(parser, "=");
  const char *first = has_value ? "" : "$last+1";
  if (key.kind == TOKEN_STRING) {
    edit_replace(parser, key.start, "$member(%.*s,%s", STR_ARG(name), first);
  } else if (str_equal(name, owner) || token_is_one_of(parser, key, RESERVED_WORDS)) {
    edit_replace(parser, key.start, "$member(\"%.*s\",%s", STR_ARG(name), first);
  } else {
    edit_replace(parser, key.start, "const %.*s=$member(\"%.*s\",%s", STR_ARG(name), STR_ARG(name),
                 first);
  }
  if (has_value) parse_assignment(parser);
  uint32_t end = parser->previous_end;
  if (!parser_at(parser, "}")) parser_expect(parser, ",");
  edit_replace(parser, end, ");");
}

// [const] enum NAME "{" members "}"
void parse_enum(Parser *parser, Str *name) {
  uint32_t start = parser->token.start;
  parser_accept(parser, "const");
  parser_expect(parser, "enum");
  *name = parser_name(parser);
  open_object(parser, start, *name);
  parser_expect(parser, "{");
  edit_replace(parser, parser->previous_end,
               "let $last=-1;const $enum=%.*s,$member=(key,value)=>{$enum[key]=$last=value;"
               "if(typeof value!='string')$enum[value]=key;return value};",
               STR_ARG(*name));
  while (parser_until(parser, "}")) parse_enum_member(parser, *name);
}

static void parse_namespace_statement(Parser *parser, void *context) {
  Str owner = *(Str *)context;
  uint32_t start = parser->token.start;
  if (!parser_accept(parser, "export")) {
    parse_statement(parser);
    return;
  }
  edit_replace(parser, start, ";");
  Declaration declaration = {0};
  if (!parser_descend(parser)) return;
  if (!parse_declaration(parser, &declaration)) parser_fail(parser);
  parser->depth--;
  if (declaration.has_patterns) parser_refuse(parser, "A namespace cannot export a pattern here");
  for (size_t i = 0; i < declaration.names.count; i++) {
    Str name = declaration.names.items[i];
    if (declaration.is_mutable) {
      edit_replace(parser, parser->previous_end,
                   ";Object.defineProperty(%.*s,'%.*s',{enumerable:true,get:()=>%.*s,"
                   "set:$value=>%.*s=$value});",
                   STR_ARG(owner), STR_ARG(name), STR_ARG(name), STR_ARG(name));
    } else {
      edit_replace(parser, parser->previous_end, ";%.*s.%.*s=%.*s;", STR_ARG(owner), STR_ARG(name),
                   STR_ARG(name));
    }
  }
}

// namespace NAME "{" statements "}"
void parse_namespace(Parser *parser, Str *name) {
  uint32_t start = parser->token.start;
  parser_expect(parser, "namespace");
  *name = parser_name(parser);
  if (parser_at(parser, ".")) parser_refuse(parser, "A dotted namespace is not supported: nest them");
  open_object(parser, start, *name);
  edit_replace(parser, parser->previous_end, "(()=>");
  parse_block(parser, parse_namespace_statement, name);
  edit_replace(parser, parser->previous_end, ")();");
}
