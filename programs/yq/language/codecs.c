// The operators that turn nodes into text of some format and back, and that load files.
#include "language/expression.h"

#include "formats/format.h"

enum { YAML, JSON, PROPERTIES, CSV, TSV, XML, BASE64, URI, SH, TEXT };

static const Format *format_for(int variant) {
  static const char *const names[] = {"yaml", "json",   "props", "csv", "tsv",
                                      "xml",  "base64", "uri",   "sh"};
  return format_named(str_from(names[variant]));
}

static Str encoded(int variant, const Node *node, int indent) {
  Options how = options;
  how.indent = indent;
  how.unwraps_scalars = variant != JSON;
  return format_encode(format_for(variant), node_copy(node), &how);
}

Str node_to_text(Node *node) {
  return node->kind == SCALAR ? node->value
                              : text_without(encoded(YAML, node, options.indent), STR("\n"));
}

static Node *op_encode(const Expr *expr, Scope scope, Node *node) {
  int64_t indent = str_is(expr->text, "@json") || str_is(expr->text, "@xml") ? 0 : 2;
  if (argument(expr, 0)) indent = node_int(new_string(argument_text(expr, 0, scope, node)));
  if (indent < 0 || indent > INT16_MAX) fail("cannot indent by %lld", indent);
  Str text = encoded(expr->variant, node, (int)indent);
  // What was decoded from one line goes back to one line.
  const Node *parent = node->parent;
  const Node *original =
      parent && node->index < parent->children.count ? parent->children.items[node->index] : node;
  bool was_one_line = node->notes->is_decoded && !str_ends(original->value, STR("\n")) &&
                      str_count(text, '\n') == 1;
  if (was_one_line || expr->variant == CSV || expr->variant == TSV ||
      (expr->variant == JSON && indent == 0))
    text = text_without(text, STR("\n"));
  return in_place_of(node, new_string(text));
}

static Nodes documents_in(int variant, const char *name, Str text) {
  if (variant == TEXT) return nodes_of(new_string(text));
  Input input = input_open(name, text);
  Nodes documents = {0};
  for (Node *document; (document = input_next(format_for(variant), &input));)
    nodes_add(&documents, document);
  return documents.count > 0 ? documents : nodes_of(new_scalar(TAG_NULL, STR("")));
}

static Node *op_decode(const Expr *expr, Scope scope, Node *node) {
  (void)scope;
  Node *result = documents_in(expr->variant, node_path_text(node), node->value).items[0];
  node_notes(result)->is_decoded = true;
  return in_place_of(node, result);
}

static Node *op_load(const Expr *expr, Scope scope, Node *node) {
  if (options.forbids_files) fail("file operations have been disabled");
  const char *path = text_terminated(argument_text(expr, 0, scope, node));
  Nodes documents = documents_in(expr->variant, path, read_file(&document_heap, path));
  return documents.count == 1 ? documents.items[0] : collected(documents);
}

const Operator codec_operators[] = {
    {"to_yaml @yaml", 0, 1, op_encode, .variant = YAML},
    {"to_json @json", 0, 1, op_encode, .variant = JSON},
    {"to_props @props", 0, 0, op_encode, .variant = PROPERTIES},
    {"to_csv @csv", 0, 0, op_encode, .variant = CSV},
    {"to_tsv @tsv", 0, 0, op_encode, .variant = TSV},
    {"to_xml @xml", 0, 1, op_encode, .variant = XML},
    {"@base64", 0, 0, op_encode, .variant = BASE64},
    {"@uri", 0, 0, op_encode, .variant = URI},
    {"@sh", 0, 0, op_encode, .variant = SH},
    {"from_yaml @yamld from_json @jsond", 0, 0, op_decode, .variant = YAML},
    {"from_props @propsd", 0, 0, op_decode, .variant = PROPERTIES},
    {"from_csv @csvd", 0, 0, op_decode, .variant = CSV},
    {"from_tsv @tsvd", 0, 0, op_decode, .variant = TSV},
    {"from_xml @xmld", 0, 0, op_decode, .variant = XML},
    {"@base64d", 0, 0, op_decode, .variant = BASE64},
    {"@urid", 0, 0, op_decode, .variant = URI},
    {"load", 1, 1, op_load, .variant = YAML},
    {"load_props", 1, 1, op_load, .variant = PROPERTIES},
    {"load_xml xml_load", 1, 1, op_load, .variant = XML},
    {"load_base64", 1, 1, op_load, .variant = BASE64},
    {"load_str str_load", 1, 1, op_load, .variant = TEXT},
    {0},
};
