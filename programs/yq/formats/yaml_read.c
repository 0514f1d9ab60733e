// Builds documents from libyaml's events.
#include "formats/format.h"

#include "formats/yaml_comments.h"
#include "lib/base/map.h"
#include "lib/text/utf8.h"

#include <yaml.h>

typedef struct {
  yaml_parser_t parser;
  yaml_event_t event;
  Comments comments;
  Map anchors;
  Node *open; // the collection that is being read
  int depth;
  size_t characters, bytes; // one place in the text, since libyaml counts characters
  bool is_ascii;
  Str problem;
} Reader;

static void reader_start(Reader *reader, Str text) {
  *reader = (Reader){.comments = {.text = text, .cursor = text.data},
                     .is_ascii = utf8_ascii_prefix(text) == text.len};
  if (!yaml_parser_initialize(&reader->parser)) out_of_memory();
  yaml_parser_set_encoding(&reader->parser, YAML_UTF8_ENCODING);
  yaml_parser_set_input_string(&reader->parser, (const unsigned char *)text.data, text.len);
}

static const char *place(Reader *reader, yaml_mark_t mark) {
  Str text = reader->comments.text;
  if (reader->is_ascii) return text.data + MIN(mark.index, text.len);
  for (; reader->characters > mark.index; reader->characters--)
    while ((text.data[--reader->bytes] & 0xC0) == 0x80) continue;
  for (; reader->characters < mark.index && reader->bytes < text.len; reader->characters++)
    while (++reader->bytes < text.len && (text.data[reader->bytes] & 0xC0) == 0x80) continue;
  return text.data + reader->bytes;
}

static void note_problem(Reader *reader, yaml_mark_t mark, const char *problem) {
  reader->problem =
      text_printf("line %zu, column %zu: %s", mark.line + 1, mark.column + 1, problem);
}

static bool next_event(Reader *reader) {
  yaml_parser_t *parser = &reader->parser;
  yaml_event_delete(&reader->event);
  program_work(20);
  if (yaml_parser_parse(parser, &reader->event)) return true;
  if (parser->error == YAML_MEMORY_ERROR) out_of_memory();
  if (parser->error == YAML_READER_ERROR)
    reader->problem = text_printf("byte %zu: %s", parser->problem_offset, parser->problem);
  else
    note_problem(reader, parser->problem_mark, parser->problem);
  return false;
}

static Str kept(const yaml_char_t *text) {
  Str view = str_from((const char *)text);
  return (Str){text_terminated(view), view.len};
}

static void add_node(Reader *reader, Node *node, const yaml_char_t *anchor,
                     const yaml_char_t *tag) {
  node->line = reader->event.start_mark.line + 1;
  node->column = reader->event.start_mark.column + 1;
  if (anchor) {
    node_notes(node)->anchor = kept(anchor);
    map_put(&document_heap, &reader->anchors, node->notes->anchor)->value = node;
  }
  if (tag && strcmp((const char *)tag, "!") != 0) {
    Str name = kept(tag), standard = STR("tag:yaml.org,2002:");
    node_set_tag(node,
                 str_starts(name, standard) ? text_printf("!!%s", name.data + standard.len) : name);
    node->style |= STYLE_TAGGED;
  }
  if (reader->open) node_append(reader->open, node);
}

static void end_leaf(Reader *reader, Node *node) {
  reader->comments.cursor = MAX(reader->comments.cursor, place(reader, reader->event.end_mark));
  reader->comments.last = node;
  reader->comments.last_end = reader->comments.cursor;
}

static Node *read_scalar(Reader *reader) {
  static const uint8_t styles[] = {[YAML_SINGLE_QUOTED_SCALAR_STYLE] = STYLE_SINGLE,
                                   [YAML_DOUBLE_QUOTED_SCALAR_STYLE] = STYLE_DOUBLE,
                                   [YAML_LITERAL_SCALAR_STYLE] = STYLE_LITERAL,
                                   [YAML_FOLDED_SCALAR_STYLE] = STYLE_FOLDED};
  const yaml_event_t *event = &reader->event;
  const char *start = place(reader, event->start_mark);
  Str source = str_span(start, place(reader, event->end_mark));
  Str value = {(const char *)event->data.scalar.value, event->data.scalar.length};
  value.data = str_equal(source, value) ? source.data : text_terminated(value);
  uint8_t style = styles[event->data.scalar.style];
  Node *node = new_scalar(style ? TAG_STR : tag_of_plain(value), value);
  node->style = style;
  comments_read(&reader->comments, start, false);
  add_node(reader, node, event->data.scalar.anchor, event->data.scalar.tag);
  comments_attach(&reader->comments, node);
  end_leaf(reader, node);
  if (!(style & (STYLE_LITERAL | STYLE_FOLDED))) return node;
  comments_read_block_header(node, source);
  // libyaml has read on to the next line's first character.
  const char **cursor = &reader->comments.cursor;
  while (*cursor > start && (*cursor)[-1] == ' ') --*cursor;
  return node;
}

static Node *read_alias(Reader *reader) {
  Node *node = new_scalar(TAG_NONE, kept(reader->event.data.alias.anchor));
  node->kind = ALIAS;
  node_notes(node)->target = map_get(&reader->anchors, node->value);
  if (!node->notes->target) {
    const char *problem = text_printf("unknown anchor '%s' referenced", node->value.data).data;
    note_problem(reader, reader->event.start_mark, problem);
  }
  comments_read(&reader->comments, place(reader, reader->event.start_mark), false);
  add_node(reader, node, NULL, NULL);
  comments_attach(&reader->comments, node);
  end_leaf(reader, node);
  return node;
}

static Node *open_collection(Reader *reader, Kind kind, bool is_flow, const yaml_char_t *anchor,
                             const yaml_char_t *tag) {
  const yaml_event_t *event = &reader->event;
  Node *node = new_collection(kind);
  node->style = is_flow ? STYLE_FLOW : 0;
  const char *start = place(reader, event->start_mark), *end = place(reader, event->end_mark);
  // The event of a sequence that is not indented takes in its first dash.
  size_t dash = !is_flow && end > start && end[-1] == '-';
  comments_read(&reader->comments, is_flow ? start : end - dash, false);
  add_node(reader, node, anchor, tag);
  if (!is_flow) node->column = event->end_mark.column + 1 - dash;
  comments_attach(&reader->comments, node);
  if (is_flow) end_leaf(reader, NULL);
  if (++reader->depth > DEPTH_MAX / 2)
    note_problem(reader, event->start_mark,
                 text_printf("exceeded max depth of %d", DEPTH_MAX / 2).data);
  return reader->open = node;
}

static void close_collection(Reader *reader) {
  Node *node = reader->open;
  if (node->style & STYLE_FLOW) {
    comments_read(&reader->comments, place(reader, reader->event.start_mark), true);
    end_leaf(reader, node);
  }
  reader->open = node->parent;
  reader->depth--;
}

static void end_document(Reader *reader, Node *root) {
  Comments *comments = &reader->comments;
  comments_read(comments, place(reader, reader->event.start_mark), true);
  if (comments->head.len > 0) node_notes(root)->foot = text_without(comments->head, STR("\n"));
  comments->head = STR("");
  end_leaf(reader, NULL);
  reader->anchors = (Map){0};
}

// NULL at the end, or if there is a problem.
static Node *read_document(Reader *reader) {
  const yaml_event_t *event = &reader->event;
  Node *root = NULL;
  while (reader->problem.len == 0 && next_event(reader)) {
    Node *node = NULL;
    switch (event->type) {
    case YAML_SCALAR_EVENT: node = read_scalar(reader); break;
    case YAML_ALIAS_EVENT: node = read_alias(reader); break;
    case YAML_SEQUENCE_START_EVENT:
      node = open_collection(reader, SEQUENCE,
                             event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE,
                             event->data.sequence_start.anchor, event->data.sequence_start.tag);
      break;
    case YAML_MAPPING_START_EVENT:
      node = open_collection(reader, MAPPING,
                             event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE,
                             event->data.mapping_start.anchor, event->data.mapping_start.tag);
      break;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT: close_collection(reader); break;
    case YAML_DOCUMENT_END_EVENT: end_document(reader, root); return root;
    case YAML_STREAM_END_EVENT:
    case YAML_NO_EVENT: return NULL;
    default: break;
    }
    if (!root) root = node;
  }
  return NULL;
}

static void reader_end(Reader *reader) {
  yaml_event_delete(&reader->event);
  yaml_parser_delete(&reader->parser);
}

// The comments, directives and markers at the top of a file stay there, whatever is edited.
static Str take_header(Str *text) {
  Buf header = new_buf();
  for (Str rest = *text, line; str_split(&rest, '\n', &line); *text = rest) {
    Str content = str_trim(line);
    if (str_starts(line, STR("---")) && (line.len == 3 || ascii_is_space(line.data[3]))) {
      if (content.len > 3) rest = str_drop(*text, 4);
      line = STR("---");
    } else if (content.len > 0 && *content.data != '#' && !str_starts(line, STR("%YAML"))) {
      break;
    }
    buf_str(&header, text_without(line, STR("\r")));
    buf_byte(&header, '\n');
  }
  return buf_view(&header);
}

Node *yaml_read(Input *input) {
  Str header = STR("");
  if (!input->state) {
    if (str_starts(input->rest, STR("\xFF\xFE")) || str_starts(input->rest, STR("\xFE\xFF")))
      fail("bad file '%s': it is UTF-16; convert it with iconv -f UTF-16 -t UTF-8", input->name);
    if (input->has_header) header = take_header(&input->rest);
    input->state = heap_alloc(&lasting_heap, sizeof(Reader));
    reader_start(input->state, input->rest);
  }
  Reader *reader = input->state;
  Node *root = read_document(reader);
  if (reader->problem.len > 0) fail("bad file '%s': yaml: %s", input->name, reader->problem.data);
  if (!root && header.len > 0) root = new_scalar(TAG_NULL, STR(""));
  if (header.len > 0) node_notes(root)->header = header;
  if (root) return root;
  reader_end(reader);
  heap_free(&lasting_heap, reader);
  return NULL;
}

// Most values are one word, which needs no parser.
static bool is_simple(Str text) {
  if (!ascii_is_word(*text.data) || text.data[text.len - 1] == ' ') return false;
  for (size_t i = 0; i < text.len; i++)
    if (text.data[i] < ' ' || text.data[i] == ':' || text.data[i] == '#') return false;
  return true;
}

Node *yaml_read_value(Str text) {
  if (text.len == 0 || is_simple(text)) return new_scalar(tag_of_plain(text), text);
  Reader reader;
  reader_start(&reader, text);
  Node *root = read_document(&reader);
  reader_end(&reader);
  return root;
}
