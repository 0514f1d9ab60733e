// Starting a script as a model sent it, which may be inside a Markdown fence.
#include "base/text.h"

#include <ctype.h>

enum { FENCE_SIZE_MIN = 3 };

// A line that opens or closes a code block. `size` is 0 for any other line.
typedef struct {
  size_t indent, size;
  char mark;
  AmlaBytes info; // what follows the marks, such as "bash"
} Fence;

static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

static AmlaBytes trim(AmlaBytes text) {
  while (text.size && is_space(text.data[0])) text = bytes_drop(text, 1);
  while (text.size && is_space(text.data[text.size - 1])) text.size--;
  return text;
}

static Fence read_fence(AmlaBytes line) {
  AmlaBytes text = trim(line);
  if (!text.size || (text.data[0] != '`' && text.data[0] != '~')) return (Fence){0};
  Fence fence = {.indent = (size_t)(text.data - line.data), .mark = text.data[0]};
  while (fence.size < text.size && text.data[fence.size] == fence.mark) fence.size++;
  fence.info = trim(bytes_drop(text, fence.size));
  return fence.size >= FENCE_SIZE_MIN ? fence : (Fence){0};
}

// Whether a fence after this line could be inside a string or a comment that the line opens.
static bool may_open_quote(AmlaBytes line) {
  for (size_t i = 0; i < line.size; i++) {
    bool is_in_word = i > 0 && i + 1 < line.size && isalpha((unsigned char)line.data[i - 1]) &&
                      isalpha((unsigned char)line.data[i + 1]);
    if (line.data[i] == '"' || (line.data[i] == '\'' && !is_in_word)) return true;
  }
  return bytes_contain(line, BYTES("/*"));
}

static bool ends_with_fence(AmlaBytes text) {
  size_t start = text.size;
  while (start && text.data[start - 1] != '\n') start--;
  Fence last = read_fence(bytes_drop(text, start));
  return last.size && !last.info.size;
}

// A script may write Markdown, so a fence counts only where no script could have one: at the start,
// at the end unless in a here-document, or after a sentence and outside any quotes.
static bool is_fenced(AmlaBytes script) {
  if (!bytes_contain(script, BYTES("```")) && !bytes_contain(script, BYTES("~~~"))) return false;
  AmlaBytes rest = trim(script), line;
  bool is_at_end = ends_with_fence(rest), may_be_quoted = false, follows_sentence = true;
  while (bytes_split(&rest, '\n', &line)) {
    if (read_fence(line).size) return is_at_end || (follows_sentence && !may_be_quoted);
    if (bytes_contain(line, BYTES("<<"))) return false;
    may_be_quoted |= may_open_quote(line);
    line = trim(line);
    if (line.size) follows_sentence = strchr(":.", line.data[line.size - 1]) != NULL;
  }
  return false;
}

static AmlaLanguage language_of(Fence fence) {
  char name[16];
  size_t size = 0;
  for (; size < MIN(fence.info.size, sizeof name); size++) {
    unsigned char c = (unsigned char)fence.info.data[size];
    if (!isalnum(c)) break;
    name[size] = (char)tolower(c);
  }
  return amla_language_named((AmlaBytes){name, size});
}

// Moves the block's lines from `rest` to `code`. False if it is not closed. Models do not lengthen
// the outer fence when their script writes Markdown, so inner blocks that name a language nest.
static bool read_block(AmlaBytes *rest, Fence opening, Text *code) {
  size_t depth = 0;
  for (AmlaBytes line; bytes_split(rest, '\n', &line);) {
    Fence fence = read_fence(line);
    if (fence.mark == opening.mark && fence.size >= opening.size) {
      if (!fence.info.size && depth == 0) return true;
      depth = fence.info.size ? depth + 1 : depth - 1;
    }
    for (size_t i = 0; i < opening.indent && line.size && is_space(line.data[0]); i++)
      line = bytes_drop(line, 1);
    text_bytes(code, line);
    text_char(code, '\n');
  }
  return false;
}

// Takes the code out of its fence, and leaves the prose around it. Returns why it cannot, or NULL.
static const char *unwrap(AmlaBytes rest, Text *code, AmlaLanguage *language) {
  Fence opening = {0};
  for (AmlaBytes line; !opening.size && bytes_split(&rest, '\n', &line);)
    opening = read_fence(line);
  AmlaBytes info = opening.info;
  if (info.size > opening.size && read_fence(bytes_drop(info, info.size - opening.size)).size) {
    text_add(code, info.data, info.size - opening.size); // all on one line
  } else {
    if (!read_block(&rest, opening, code))
      return "its Markdown fence is not closed, so it may have been cut short";
    AmlaLanguage named = language_of(opening);
    if (named) *language = named;
  }
  for (AmlaBytes line; bytes_split(&rest, '\n', &line);)
    if (read_fence(line).size) return "it has several Markdown code blocks";
  return NULL;
}

bool amla_start_lenient(AmlaSandbox *sandbox, AmlaLanguage language, AmlaBytes script,
                        AmlaBytes input, AmlaError *error) {
  Text code = {0};
  if (is_fenced(script)) {
    const char *problem = unwrap(script, &code, &language);
    // The model must read this, so it is a failed run rather than an error for the caller.
    if (problem) {
      text_clear(&code);
      text_printf(&code,
                  "echo 'amla: the script was not run: %s. Send one script, with no fence.' >&2; "
                  "(exit 2)",
                  problem);
      language = AMLA_LANGUAGE_SHELL;
    }
    script = text_view(&code);
  }
  bool started = amla_start(sandbox, language | AMLA_START_SHOW_VALUE, script, input, error);
  text_free(&code);
  return started;
}
