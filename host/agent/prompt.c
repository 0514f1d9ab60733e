// The system prompt: whole declarations for a few tools, a line each for dozens, and search for
// more.
#include "agent/describe.h"
#include "sandbox/sandbox.h"

// In characters.
enum { DECLARATIONS_SHOWN = 6000, LINES_SHOWN = 8000, INDEX_SHOWN = 1500 };

#define INTRODUCTION                                                                               \
  "You can run code in a sandbox: bash (with jq, awk, sed, grep and the usual GNU commands; "      \
  "`help` lists them) or JavaScript and TypeScript (Node's fs, path and the like, top-level "      \
  "await, and `await shell(\"...\")`). It has no network, Python or package manager.\n"            \
  "\n"                                                                                             \
  "Files in /workspace and /tmp, and your variables, last from one script to the next. Only "      \
  "what a script prints comes back to you, so do many steps in one script, keep large results "    \
  "in files, and print just what you need. A script may compute for %g seconds.\n"

#define CALLING                                                                                    \
  "\n"                                                                                             \
  "Call tools with one object of named arguments. `Promise.all`, or `&` in bash, runs them at "    \
  "once:\n"                                                                                        \
  "  JavaScript: const result = await NAME({key: \"value\"});\n"                                   \
  "  bash: tool NAME --key value | jq .field    (or --json '{\"key\": \"value\"}')\n"              \
  "A call outside a tool's limits fails with a CapabilityError. Do not try to get around it.\n"

#define RULES                                                                                      \
  "Tools also have rules, which are listed with them. A call that needs approval waits for a "     \
  "person. A label stays on the sandbox for good.\n"

#define SEARCHING                                                                                  \
  "\n"                                                                                             \
  "There are %zu tools, too many to describe here. Find them, and read one's declaration, which "  \
  "has its limits, before you call it:\n"                                                          \
  "  JavaScript: console.log(await searchTools(\"words\")); "                                      \
  "console.log(await describeTool(\"NAME\"));\n"                                                   \
  "  bash: tool --search words; tool NAME --help    (or grep /tools/*.d.ts)\n"

// The tools whose names start with one word. `place` is that of the first among all tools.
typedef struct {
  AmlaBytes word;
  size_t place, count;
} Group;

static bool fits(const Text *text, size_t characters) {
  return bytes_count_characters(text_view(text)) <= characters;
}

// "get" of get_weather and of getWeather.
static AmlaBytes first_word(const char *name) {
  size_t size = 1;
  for (; name[size]; size++) {
    char before = name[size - 1], here = name[size];
    if (here == '_' && before != '_') break;
    if (before >= 'a' && before <= 'z' && here >= 'A' && here <= 'Z') break;
  }
  return (AmlaBytes){name, size};
}

static int by_place(const Group *a, const Group *b) { return a->place < b->place ? -1 : 1; }

static int by_word(const void *left, const void *right) {
  const Group *a = left, *b = right;
  if (a->word.size != b->word.size) return a->word.size < b->word.size ? -1 : 1;
  int order = memcmp(a->word.data, b->word.data, a->word.size);
  return order ? order : by_place(a, b);
}

static int largest_first(const void *left, const void *right) {
  const Group *a = left, *b = right;
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  return by_place(a, b);
}

// `tools` has a group for each tool, and is reordered.
static void write_first_words(Text *out, Group *tools, size_t tool_count) {
  qsort(tools, tool_count, sizeof *tools, by_word);
  size_t count = 0;
  for (size_t i = 0; i < tool_count; i++) {
    if (count == 0 || !bytes_equal(tools[i].word, tools[count - 1].word)) tools[count++] = tools[i];
    tools[count - 1].count++;
  }
  qsort(tools, count, sizeof *tools, largest_first);
  text_put(out, "Their names start with: ");
  size_t start = out->size;
  for (size_t i = 0; i < count; i++) {
    if (i) text_put(out, ", ");
    size_t before = out->size;
    text_printf(out, "%.*s (%zu)", BYTES_ARG(tools[i].word), tools[i].count);
    if (out->size - start > INDEX_SHOWN) {
      out->size = before;
      text_put(out, "...");
      break;
    }
  }
}

// How to search, and something to search for: the names, or else how they start.
static void write_searching(Text *out, const Gate *gate) {
  size_t count = 0, all = gate->tools ? gate->tools->count : 0;
  Group *groups = NEW_ARRAY(Group, all);
  Text names = {0};
  for (size_t i = 0; i < all; i++) {
    const Tool *tool = &gate->tools->items[i];
    if (!describe_offers(gate, tool)) continue;
    text_printf(&names, "%s%s", count ? ", " : "", tool->flat);
    groups[count++] = (Group){first_word(tool->flat), i};
  }
  if (count) {
    text_printf(out, SEARCHING, count);
    if (fits(&names, INDEX_SHOWN))
      text_printf(out, "Their names: %s", text_string(&names));
    else
      write_first_words(out, groups, count);
    text_char(out, '\n');
  }
  text_free(&names);
  free(groups);
}

// Search finds only registered tools, so the patterns of a handler's methods are listed.
static void write_patterns(Text *out, const Gate *gate) {
  Text patterns = {0};
  describe_patterns(&patterns, gate);
  if (fits(&patterns, LINES_SHOWN))
    text_bytes(out, text_view(&patterns));
  else
    text_put(out, "`tool --list` shows the patterns of the other methods that can be called.\n");
  text_free(&patterns);
}

static void write_tools(Text *out, const Gate *gate) {
  Text lines = {0}, declarations = {0};
  describe_tools(&lines, gate, AMLA_DESCRIBE_LIST, BYTES(""));
  if (lines.size) text_put(out, CALLING);
  if (lines.size && grant_has_rules(gate->grant)) text_put(out, RULES);
  if (!fits(&lines, LINES_SHOWN)) {
    write_searching(out, gate);
    write_patterns(out, gate);
  } else if (lines.size) {
    describe_tools(&declarations, gate, AMLA_DESCRIBE_FULL, BYTES(""));
    bool is_whole = fits(&declarations, DECLARATIONS_SHOWN);
    text_put(out, is_whole ? "\nTools:\n" : "\nTools (`tool NAME --help` says more):\n");
    text_bytes(out, text_view(is_whole ? &declarations : &lines));
  }
  text_free(&lines);
  text_free(&declarations);
}

static void write_mounts(Text *out, AmlaBytes paths) {
  const char *before = "The user's files are in ";
  for (AmlaBytes path; bytes_split(&paths, '\0', &path); before = ", ") {
    text_put(out, before);
    text_quoted(out, path);
  }
  text_put(out, "; your changes stay in the sandbox.\n");
}

AmlaBytes amla_system_prompt(const AmlaSandbox *sandbox) {
  const AmlaOptions *options = &sandbox->options;
  Text text = {0};
  text_printf(&text, INTRODUCTION, options->limits.timeout);
  if (options->mounts && options->mounts->paths.size) write_mounts(&text, options->mounts->paths);
  write_tools(&text, &sandbox->gate);
  return (AmlaBytes){text_string(&text), text.size};
}
