// Enums and namespaces: the TypeScript that leaves code behind. Each becomes an object, and a block
// that fills it.
#include "js/source/parser.h"

#define RESERVED_WORDS                                                                             \
  "arguments await break case catch class const continue debugger default delete do else enum "    \
  "eval export extends false finally for function if implements import in instanceof interface "   \
  "let new null package private protected public return static super switch this throw true try "  \
  "typeof var void while with yield"

// Replaces the head with the object's declaration, unless it merges into an earlier one.
static void open_object(Parser *parser, uint32_t start, Str name) {
  if (map_find(parser->declared, name))
    ts_edit_replace(parser, start, ";");
  else
    ts_edit_replace(parser, start, "let %.*s={};", STR_ARG(name));
}

// (NAME | STRING) ["=" assignment]. A member is also a constant, for those after it to use.
static void parse_enum_member(Parser *parser, Str owner) {
  Token key = parser->token;
  Str name = ts_token_text(parser, key);
  if (key.kind != TOKEN_NAME && key.kind != TOKEN_STRING) ts_fail(parser);
  ts_next(parser);
  bool has_value = ts_accept(parser, "=");
  const char *first = has_value ? "" : "$last+1";
  if (key.kind == TOKEN_STRING) {
    ts_edit_replace(parser, key.start, "$member(%.*s,%s", STR_ARG(name), first);
  } else if (str_equal(name, owner) || ts_token_is_one_of(parser, key, RESERVED_WORDS)) {
    ts_edit_replace(parser, key.start, "$member(\"%.*s\",%s", STR_ARG(name), first);
  } else {
    ts_edit_replace(parser, key.start, "const %.*s=$member(\"%.*s\",%s", STR_ARG(name),
                    STR_ARG(name), first);
  }
  if (has_value) ts_parse_assignment(parser);
  uint32_t end = parser->previous_end;
  if (!ts_at(parser, "}")) ts_expect(parser, ",");
  ts_edit_replace(parser, end, ");");
}

// [const] enum NAME "{" members "}"
void ts_parse_enum(Parser *parser, Str *name) {
  uint32_t start = parser->token.start;
  ts_accept(parser, "const");
  ts_expect(parser, "enum");
  *name = ts_name(parser);
  open_object(parser, start, *name);
  ts_expect(parser, "{");
  ts_edit_replace(parser, parser->previous_end,
                  "let $last=-1;const $enum=%.*s,$member=(key,value)=>{$enum[key]=$last=value;"
                  "if(typeof value!='string')$enum[value]=key;return value};",
                  STR_ARG(*name));
  while (ts_until(parser, "}")) parse_enum_member(parser, *name);
}

typedef struct {
  Str name;
  bool has_code;
} Namespace;

static void parse_namespace_statement(Parser *parser, void *context) {
  Namespace *namespace = context;
  Str owner = namespace->name;
  uint32_t start = parser->token.start;
  bool is_exported = ts_accept(parser, "export");
  if (is_exported) ts_edit_replace(parser, start, ";");
  Declaration declaration = {0};
  if (!ts_descend(parser)) return;
  if (!ts_parse_declaration(parser, &declaration)) ts_parse_statement(parser);
  parser->depth--;
  namespace->has_code |= !declaration.is_erased;
  if (!is_exported) return;
  if (declaration.has_patterns) ts_refuse(parser, "A namespace cannot export a pattern here");
  for (size_t i = 0; i < declaration.names.count; i++) {
    Str name = declaration.names.items[i];
    if (declaration.is_mutable) {
      ts_edit_replace(parser, parser->previous_end,
                      ";Object.defineProperty(%.*s,'%.*s',{enumerable:true,get:()=>%.*s,"
                      "set:$value=>%.*s=$value});",
                      STR_ARG(owner), STR_ARG(name), STR_ARG(name), STR_ARG(name));
    } else {
      ts_edit_replace(parser, parser->previous_end, ";%.*s.%.*s=%.*s;", STR_ARG(owner),
                      STR_ARG(name), STR_ARG(name));
    }
  }
}

// namespace NAME "{" statements "}"
bool ts_parse_namespace(Parser *parser, Str *name) {
  uint32_t start = parser->token.start;
  ts_expect(parser, "namespace");
  *name = ts_name(parser);
  if (ts_at(parser, ".")) ts_refuse(parser, "A dotted namespace is not supported: nest them");
  open_object(parser, start, *name);
  ts_edit_replace(parser, parser->previous_end, "(()=>");
  Namespace namespace = {*name, false};
  ts_parse_block(parser, parse_namespace_statement, &namespace);
  ts_edit_replace(parser, parser->previous_end, ")();");
  return namespace.has_code;
}
