#include "formats/yaml_comments.h"

static Str joined(Str first, const char *between, Str second) {
  if (first.len == 0) return second;
  Buf text = new_buf();
  buf_str(&text, first);
  buf_text(&text, between);
  buf_str(&text, second);
  return buf_view(&text);
}

// The comment at the end of a line that holds no scalar, or nothing.
static Str comment_in(Str line) {
  for (size_t i = 0; i < line.len; i++)
    if (line.data[i] == '#' && (i == 0 || !ascii_is_word(line.data[i - 1])))
      return text_without(str_drop(line, i), STR("\r"));
  return STR("");
}

void comments_read_block_header(Node *scalar, Str source) {
  Str line;
  if (str_split(&source, '\n', &line) && comment_in(line).len > 0)
    node_notes(scalar)->line = comment_in(line);
}

static bool is_in_block(const Node *node) {
  return node->parent && !(node->parent->style & STYLE_FLOW);
}

// The column, from 0, of the innermost block that holds the node.
static size_t block_column(const Node *node) {
  while (node->parent && !is_in_block(node)) node = node->parent;
  return node->parent ? node->parent->column - 1 : 0;
}

// A foot comment goes to the last entry of the innermost block that is not indented beyond it. For
// a mapping in a sequence, the dash counts.
static void add_foot(Node *entry, Str comment, size_t column) {
  for (Node *block; (block = entry->parent) && block->parent; entry = block)
    if (block_column(block->parent->kind == SEQUENCE && block->kind == MAPPING ? block : entry) <=
        column)
      break;
  if (entry->parent && entry->parent->kind == MAPPING) entry = node_key(entry);
  node_notes(entry)->foot = joined(entry->notes->foot, "\n", comment);
}

typedef struct {
  Buf text;
  size_t column;
  bool follows_content; // no empty line comes before it
} Block;

// As in yq, a comment after an empty line goes out to the level of what follows if it is in line
// with the last node, and otherwise stays with that node.
static void end_as_foot(Comments *comments, Block *block, size_t next_column) {
  if (block->text.len == 0) return;
  size_t column = block->column;
  if (!block->follows_content)
    column = column >= block_column(comments->last) ? next_column : SIZE_MAX;
  add_foot(comments->last, text_without(buf_view(&block->text), STR("\n")), column);
  block->text = new_buf();
  block->column = 0;
}

static void end_as_head(Str *head, Block *block) {
  if (block->text.len == 0) return;
  *head = joined(*head, "\n", buf_view(&block->text));
  *block = (Block){.text = new_buf()};
}

static const char *line_start(const Comments *comments, const char *at) {
  while (at > comments->text.data && at[-1] != '\n') at--;
  return at;
}

// Takes the rest of the line that the last node ended in.
static void read_line_comment(Comments *comments, Str *gap) {
  Str line;
  if (line_start(comments, gap->data) == gap->data || !str_split(gap, '\n', &line)) return;
  Str comment = comment_in(line);
  if (comment.len == 0) return;
  if (comments->last)
    node_notes(comments->last)->line = comment;
  else
    comments->head = comment;
}

void comments_read(Comments *comments, const char *next, bool is_end) {
  if (next <= comments->cursor) return;
  Str gap = str_span(comments->cursor, next), line;
  comments->cursor = next;
  if (!memchr(gap.data, '#', gap.len)) return;
  if (gap.data == comments->last_end) read_line_comment(comments, &gap);
  const Node *last = comments->last;
  bool may_be_foot = last && !node_is_key(last), was_empty = false, is_first_part = true;
  Str *head = &comments->head;
  size_t indent = last ? block_column(last) : 0;
  Block block = {.text = new_buf(), .follows_content = true};
  while (str_split(&gap, '\n', &line)) {
    Str content = str_trim(line), comment = comment_in(line);
    bool is_unfinished = line.data + line.len == next;
    if (content.len == 0 && !is_unfinished) {
      if (may_be_foot && is_first_part && (block.follows_content || block.column < indent))
        end_as_foot(comments, &block, 0);
      else if (block.text.len > 0 && !was_empty)
        buf_byte(&block.text, '\n');
      block.follows_content = is_first_part = false;
      was_empty = true;
      continue;
    }
    size_t column = content.len > 0 ? (size_t)(content.data - line.data) : line.len;
    if (may_be_foot && column < indent && column != block.column)
      end_as_foot(comments, &block, column);
    was_empty = false;
    if (content.len == 0 || content.data != comment.data) {
      // A dash comes between the comments of an item and those of its first key.
      end_as_head(head, &block);
      if (str_starts(content, STR("-")) && !str_starts(content, STR("---")))
        head = &comments->after_dash;
      may_be_foot = false;
      if (comment.len > 0) comments->after_dash = comment;
      continue;
    }
    if (block.text.len > 0)
      buf_byte(&block.text, '\n');
    else
      block.column = column;
    buf_str(&block.text, comment);
  }
  bool is_dedented = next[-1] == '\n' && indent > 0 && block.column > 0;
  if (may_be_foot && (is_dedented || (is_end && block.follows_content)))
    end_as_foot(comments, &block, 0);
  end_as_head(head, &block);
}

void comments_attach(Comments *comments, Node *node) {
  bool is_item = node->parent && node->parent->kind == SEQUENCE;
  bool is_block = (node->kind == MAPPING || node->kind == SEQUENCE) && !(node->style & STYLE_FLOW);
  if (!is_block && comments->after_dash.len > 0) {
    comments->head = joined(comments->head, "\n", comments->after_dash);
    comments->after_dash = STR("");
  }
  // What an empty line parts from the first key is about the whole document.
  bool is_documents = !node->parent && node->line == str_count(comments->head, '\n') + 2 &&
                      str_ends(comments->head, STR("\n"));
  if (comments->head.len == 0 || (is_block && !is_item && !is_documents)) return;
  node_notes(node)->head = comments->head;
  comments->head = STR("");
}
