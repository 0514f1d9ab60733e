// XML as a tree: an element is a mapping of its attributes, text and children, or just its text.
// Children of one name become a sequence. Nothing that the document refers to is loaded.
#include "formats/format.h"

#include "lib/base/map.h"
#include "lib/text/utf8.h"

typedef struct {
  Node *mapping;
  Map keys; // the value of each name, once there are many
  Strs texts;
  Str head, line, foot;
} Element;

// Takes the text before `end`, and `end` too.
static Str take_through(Input *input, Str end) {
  const char *found = str_find(input->rest, end);
  if (!found) input_fail(input, input->rest.data, "XML syntax error: no %s follows", end.data);
  Str text = str_span(input->rest.data, found);
  input->rest = str_drop(input->rest, text.len + end.len);
  return text;
}

static void skip_space(Input *input) {
  while (input->rest.len > 0 && ascii_is_space(*input->rest.data))
    input->rest = str_drop(input->rest, 1);
}

static Str read_name(Input *input) {
  size_t size = 0;
  Str rest = input->rest;
  while (size < rest.len && (uint8_t)rest.data[size] > ' ' && !strchr("<>/=\"'", rest.data[size]))
    size++;
  if (size == 0) input_fail(input, rest.data, "XML syntax error: expected a name");
  input->rest = str_drop(rest, size);
  skip_space(input);
  return str_take(rest, size);
}

// 0 for an entity that is not known, which stays as it is.
static uint32_t entity_code(Str name) {
  static const char *const names[] = {"lt", "gt", "amp", "apos", "quot"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (str_is(name, names[i])) return (uint32_t)"<>&'\""[i];
  if (!str_starts(name, STR("#"))) return 0;
  int64_t code;
  return text_to_int(text_printf("0%.*s", STR_ARG(str_drop(name, 1))), &code) && code < UTF8_STRAY
             ? (uint32_t)code
             : 0;
}

static Str unescaped(Str text) {
  if (!memchr(text.data, '&', text.len) && !memchr(text.data, '\r', text.len)) return text;
  Buf plain = new_buf();
  for (; text.len > 0; text = str_drop(text, 1)) {
    const char *end = *text.data == '&' ? memchr(text.data, ';', MIN(text.len, 12)) : NULL;
    uint32_t code = end ? entity_code(str_span(text.data + 1, end)) : 0;
    if (code) {
      buf_utf8(&plain, code);
      text = str_drop(text, (size_t)(end - text.data));
    } else if (!str_starts(text, STR("\r\n"))) {
      buf_byte(&plain, *text.data);
    }
  }
  return buf_view(&plain);
}

static void add_child(Element *element, Str name, Node *child) {
  enum { FEW = 32 };
  Node *mapping = element->mapping;
  bool is_large = mapping->children.count >= FEW;
  if (is_large && element->keys.count == 0) EACH_PAIR(key, value, mapping)
  map_put(&document_heap, &element->keys, key->value)->value = value;
  Node *earlier = is_large ? map_get(&element->keys, name) : node_get(mapping, name);
  if (!earlier) {
    node_put(mapping, new_string(name), child);
    if (is_large) map_put(&document_heap, &element->keys, name)->value = child;
    return;
  }
  if (earlier->kind != SEQUENCE) {
    Node *first = new_null();
    *first = *earlier;
    EACH(grandchild, first->children) grandchild->parent = first;
    *earlier = *in_place_of(earlier, new_collection(SEQUENCE));
    node_append(earlier, first);
  }
  node_append(earlier, child);
}

static Str with_comment(Str earlier, const char *between, Str comment) {
  return text_printf("%.*s%s%.*s", STR_ARG(earlier), earlier.len ? between : "", STR_ARG(comment));
}

static void add_comment(Element *element, Str text, bool has_children) {
  Buf comment = new_buf();
  for (Str rest = str_trim(text), line; str_split(&rest, '\n', &line);)
    buf_printf(&comment, "# %.*s%s", STR_ARG(str_trim(line)), rest.len ? "\n" : "");
  if (has_children) {
    Node *key = element->mapping->children.items[element->mapping->children.count - 2];
    node_notes(key)->foot = with_comment(key->notes->foot, "\n", buf_view(&comment));
  } else if (element->texts.count > 0) {
    element->line = with_comment(element->line, " ", buf_view(&comment));
  } else {
    element->head = with_comment(element->head, "\n", buf_view(&comment));
  }
}

static Node *element_node(const Element *element) {
  Node *text = new_scalar(TAG_NULL, STR("")), *node = element->mapping;
  if (element->texts.count == 1) text = new_string(element->texts.items[0]);
  if (element->texts.count > 1) {
    text = new_collection(SEQUENCE);
    for (size_t i = 0; i < element->texts.count; i++)
      node_append(text, new_string(element->texts.items[i]));
  }
  if (element->line.len > 0) node_notes(text)->line = element->line;
  if (node->children.count == 0) {
    node = text;
  } else if (element->texts.count > 0) {
    node = new_collection(MAPPING);
    node_put(node, new_string(str_from(options.content_name)), text);
    EACH(child, element->mapping->children) node_append(node, child);
  }
  if (element->head.len > 0)
    node_notes(node->kind == MAPPING ? node->children.items[0] : node)->head = element->head;
  return node;
}

// False if the element has no content.
static bool read_attributes(Input *input, Element *element) {
  while (!input_take(input, STR(">"))) {
    if (input_take(input, STR("/>"))) return false;
    Str name = read_name(input), value = name;
    if (input_take(input, STR("="))) {
      skip_space(input);
      value = input_take(input, STR("\""))  ? take_through(input, STR("\""))
              : input_take(input, STR("'")) ? take_through(input, STR("'"))
                                            : read_name(input);
    }
    add_child(element, text_printf("%s%.*s", options.attribute_prefix, STR_ARG(name)),
              new_string(unescaped(value)));
    skip_space(input);
  }
  return true;
}

// <!DOCTYPE ...> may hold declarations, in angle brackets of their own.
static Str read_directive(Input *input) {
  Str rest = input->rest;
  char quote = 0;
  for (size_t i = 0, depth = 1; i < rest.len; i++) {
    char byte = rest.data[i];
    if (quote)
      quote = byte == quote ? 0 : quote;
    else if (byte == '"' || byte == '\'')
      quote = byte;
    else
      depth += (size_t)((byte == '<') - (byte == '>'));
    if (depth > 0) continue;
    input->rest = str_drop(rest, i + 1);
    return str_take(rest, i);
  }
  input_fail(input, rest.data, "XML syntax error: unexpected EOF");
}

static void add_text(Element *element, Str text) {
  text = str_trim(text);
  if (text.len > 0) vec_push(&document_heap, &element->texts, text);
}

// Reads up to the end tag of `name`, or to the end of the input if that is empty.
static void read_content(Input *input, Element *element, Str name) {
  NESTED;
  for (bool has_children = false; input->rest.len > 0;) {
    const char *start = input->rest.data;
    program_work(10);
    if (input_take(input, STR("</"))) {
      Str closed = str_trim(take_through(input, STR(">")));
      if (name.len > 0 && str_equal(closed, name)) return;
      input_fail(input, start, "XML syntax error: element <%.*s> closed by </%.*s>", STR_ARG(name),
                 STR_ARG(closed));
    } else if (input_take(input, STR("<!--"))) {
      add_comment(element, take_through(input, STR("-->")), has_children);
    } else if (input_take(input, STR("<![CDATA["))) {
      add_text(element, take_through(input, STR("]]>")));
    } else if (input_take(input, STR("<!"))) {
      Node *directive = new_string(read_directive(input));
      if (!options.skips_directives)
        add_child(element, str_from(options.directive_name), directive);
    } else if (input_take(input, STR("<?"))) {
      Str target = read_name(input);
      target = text_printf("%s%.*s", options.instruction_prefix, STR_ARG(target));
      Node *instruction = new_string(take_through(input, STR("?>")));
      if (!options.skips_instructions) add_child(element, target, instruction);
    } else if (input_take(input, STR("<"))) {
      Element child = {.mapping = new_collection(MAPPING)};
      Str child_name = read_name(input);
      if (read_attributes(input, &child)) read_content(input, &child, child_name);
      add_child(element, child_name, element_node(&child));
      has_children = true;
    } else {
      const char *end = memchr(start, '<', input->rest.len) ?: start + input->rest.len;
      input->rest = str_drop(input->rest, (size_t)(end - start));
      add_text(element, unescaped(str_span(start, end)));
      if (name.len == 0 && element->texts.count > 0)
        input_fail(input, start, "invalid XML: there is text outside of any element");
    }
  }
  if (name.len > 0)
    input_fail(input, input->rest.data, "XML syntax error: <%.*s> is not closed", STR_ARG(name));
}

Node *xml_read(Input *input) {
  size_t valid = utf8_valid_prefix(input->rest);
  if (valid < input->rest.len)
    input_fail(input, input->rest.data + valid, "XML must be UTF-8 here: convert it with iconv");
  Element document = {.mapping = new_collection(MAPPING)};
  read_content(input, &document, STR(""));
  return document.mapping->children.count > 0 ? element_node(&document) : NULL;
}
