// The system prompt, and the shorter description of the sandbox as a tool. Each has whole
// declarations for a few tools, a line each for more, and then search.
#include "abi/packages.h"
#include "agent/describe.h"
#include "sandbox/sandbox.h"

// In characters.
enum { DECLARATIONS_SHOWN = 6000, LINES_SHOWN = 8000, INDEX_SHOWN = 1500 };
// In bytes. The heading of an index includes the ", ..." at its end.
enum { DESCRIPTION_SIZE = 2048, MOUNTS_BRIEF = 300, PATTERNS_BRIEF = 400, INDEX_HEADING = 32 };
enum { PACKAGES_SHOWN = 1000, PACKAGES_BRIEF = 160, INDEX_LEAST = 128 };

#define PANDAS "pandas, numpy, matplotlib, "

#define INTRODUCTION                                                                               \
  "You can run code in a sandbox: bash (GNU commands, jq, yq, sqlite3 and git; `help` lists "      \
  "them), Python 3.13 (with %syaml, dateutil, requests, bs4, openpyxl, pypdf, jinja2, tabulate "   \
  "and markdown%s), or JavaScript and TypeScript (Node's fs, path, sqlite "                        \
  "and the like, and `await shell(\"...\")`). Top-level await works. Nothing can be installed, "   \
  "and there is no network but through tools.\n"                                                   \
  "\n"                                                                                             \
  "Files in /workspace and /tmp, and your variables, last from one script to the next. Only "      \
  "what a script prints comes back to you, so do many steps in one script, keep large results "    \
  "in files, and print just what you need. `show FILE`, or show(path), lets you see an image or "  \
  "a PDF. A script may compute for %g seconds.\n"

#define CALLING                                                                                    \
  "\n"                                                                                             \
  "Call tools with named arguments. `asyncio.gather`, `Promise.all` or `&` runs them at once:\n"   \
  "  Python: result = NAME(key=\"value\")\n"                                                       \
  "  JavaScript: const result = await NAME({key: \"value\"});\n"                                   \
  "  bash: tool NAME --key value | jq .field    (or --json '{\"key\": \"value\"}')\n"              \
  "  --raw prints text as text; `--key@ FILE` passes a file.\n"                                    \
  "A call outside a tool's limits fails with a CapabilityError. Do not try to get around it.\n"

#define RULES                                                                                      \
  "Tools also have rules, which are listed with them. A call that needs approval waits for a "     \
  "person. A label stays on the sandbox for good.\n"

#define SEARCHING                                                                                  \
  "\n"                                                                                             \
  "There are %zu tools, too many to describe here. Find one, and read its arguments and limits "   \
  "before you call it:\n"                                                                          \
  "  Python: print(search_tools(\"words\"), describe_tool(\"NAME\"))\n"                            \
  "  JavaScript: console.log(await searchTools(\"words\"), await describeTool(\"NAME\"));\n"       \
  "  bash: tool --search words; tool NAME --help    (or grep /tools/*.d.ts)\n"

// Together these two stay under 1,024 bytes. With RULES, PACKAGES_BRIEF and MOUNTS_BRIEF they must
// leave room for an index.
#define BRIEF_INTRODUCTION                                                                         \
  "Run a script in a sandbox: bash (GNU commands, jq, yq, sqlite3, git), JavaScript or "           \
  "TypeScript (Node's fs and the like, top-level await), or Python (with %syaml, dateutil, "       \
  "requests, bs4, openpyxl, pypdf, jinja2, tabulate, markdown%s). No "                             \
  "installing, and no network but through tools. Files in /workspace and /tmp, and variables, "    \
  "last between scripts. Only what a script prints comes back, so do many steps in one, and "      \
  "print just what you need. "                                                                     \
  "`show FILE` lets you see an image. It may compute for %g seconds.\n"

#define BRIEF_CALLING                                                                              \
  "Scripts can call tools. Search for one that is not declared below, and read its help:\n"        \
  "  bash: tool --search WORDS; tool NAME --help; tool NAME --key value | jq .field\n"             \
  "  JavaScript: console.log(await searchTools(\"words\"), await describeTool(\"NAME\")); "        \
  "await NAME({key: \"value\"})\n"                                                                 \
  "  Python: print(search_tools(\"words\"), describe_tool(\"NAME\")); NAME(key=\"value\")\n"       \
  "`&`, Promise.all and asyncio.gather overlap calls. A call outside its limits fails with a "     \
  "CapabilityError; do not try to get around it.\n"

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
static void write_first_words(Text *out, Group *tools, size_t tool_count, size_t room) {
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
    if (out->size - start > room) {
      out->size = before;
      text_put(out, "...");
      break;
    }
  }
}

static size_t count_offered(const Gate *gate) {
  size_t count = 0;
  for (size_t i = 0; gate->tools && i < gate->tools->count; i++)
    count += describe_offers(gate, &gate->tools->items[i]);
  return count;
}

// Something to search for: the names, or else how they start, in `room` bytes and a heading.
static void write_index(Text *out, const Gate *gate, size_t room) {
  size_t count = 0;
  Group *groups = NEW_ARRAY(Group, gate->tools->count);
  Text names = {0};
  for (size_t i = 0; i < gate->tools->count; i++) {
    const Tool *tool = &gate->tools->items[i];
    if (!describe_offers(gate, tool)) continue;
    text_printf(&names, "%s%s", count ? ", " : "", tool->flat);
    groups[count++] = (Group){first_word(tool->flat), i};
  }
  if (names.size <= room)
    text_printf(out, "Their names: %s", text_string(&names));
  else
    write_first_words(out, groups, count, room);
  text_char(out, '\n');
  text_free(&names);
  free(groups);
}

// Search finds only registered tools, so the patterns of a handler's methods are listed.
static void write_patterns(Text *out, const Gate *gate, size_t room) {
  Text patterns = {0};
  describe_patterns(&patterns, gate, DIALECT_TYPESCRIPT);
  if (patterns.size <= room)
    text_bytes(out, text_view(&patterns));
  else
    text_put(out, "`tool --list` shows the patterns of the other methods that can be called.\n");
  text_free(&patterns);
}

static void write_tools(Text *out, const Gate *gate) {
  Text lines = {0}, declarations = {0};
  describe_tools(&lines, gate, DIALECT_TYPESCRIPT, AMLA_DESCRIBE_LIST, BYTES(""));
  if (lines.size) text_put(out, CALLING);
  if (lines.size && grant_has_rules(gate->grant)) text_put(out, RULES);
  if (!fits(&lines, LINES_SHOWN)) {
    size_t count = count_offered(gate);
    if (count) {
      text_printf(out, SEARCHING, count);
      write_index(out, gate, INDEX_SHOWN);
    }
    write_patterns(out, gate, LINES_SHOWN);
  } else if (lines.size) {
    describe_tools(&declarations, gate, DIALECT_TYPESCRIPT, AMLA_DESCRIBE_FULL, BYTES(""));
    bool is_whole = fits(&declarations, DECLARATIONS_SHOWN);
    text_put(out, is_whole ? "\nTools:\n" : "\nTools (`tool NAME --help` says more):\n");
    text_bytes(out, text_view(is_whole ? &declarations : &lines));
  }
  text_free(&lines);
  text_free(&declarations);
}

static void write_mounts(Text *out, const AmlaMounts *mounts) {
  size_t start = out->size, index = 0;
  for (AmlaBytes rest = mounts->paths, path; bytes_split(&rest, '\0', &path); index++) {
    if (!mount_is_users(mounts, path)) continue;
    text_put(out, out->size == start ? "The user's files are in " : ", ");
    text_quoted(out, path);
    if (mounts->read_only && mounts->read_only[index]) text_put(out, " (read-only)");
  }
  if (out->size > start) text_put(out, "; your changes stay in the sandbox.\n");
}

// `lister` is the command that shows them all.
static void write_names(Text *out, const char *before, AmlaBytes names, const char *lister,
                        size_t room) {
  if (!names.size) return;
  size_t start = out->size;
  for (AmlaBytes name; bytes_split(&names, '\0', &name); before = ", ") {
    text_put(out, before);
    if (out->size - start + name.size > room) {
      text_printf(out, "more (`%s`)", lister);
      break;
    }
    text_bytes(out, name);
  }
  text_put(out, ".\n");
}

static void write_packages(Text *out, const AmlaMounts *mounts, size_t room) {
  if (mounts->python_packages.size && mounts->node_packages.size) room /= 2;
  write_names(out, "Python also has ", mounts->python_packages, "pip list", room);
  write_names(out, "JavaScript can import ", mounts->node_packages, "ls " AMLA_NODE_PACKAGES, room);
}

AmlaBytes amla_system_prompt(const AmlaSandbox *sandbox) {
  const AmlaOptions *options = &sandbox->options;
  Text text = {0};
  bool has_pandas = machine_has_pandas(sandbox->machine);
  text_printf(&text, INTRODUCTION, has_pandas ? PANDAS : "",
              has_pandas ? "" : ", but no pandas or numpy", options->limits.timeout);
  if (options->mounts) write_packages(&text, options->mounts, PACKAGES_SHOWN);
  if (options->mounts) write_mounts(&text, options->mounts);
  write_tools(&text, &sandbox->gate);
  return (AmlaBytes){text_string(&text), text.size};
}

// Adds the text if the description has room for it.
static bool add_if_room(Text *out, const char *heading, const Text *text) {
  if (out->size + strlen(heading) + text->size > DESCRIPTION_SIZE) return false;
  text_put(out, heading);
  text_bytes(out, text_view(text));
  return true;
}

static void write_tools_briefly(Text *out, const Gate *gate, const Text *lines) {
  Text declarations = {0};
  if (lines->size < DESCRIPTION_SIZE)
    describe_tools(&declarations, gate, DIALECT_TYPESCRIPT, AMLA_DESCRIBE_FULL, BYTES(""));
  bool is_whole = declarations.size && add_if_room(out, "\nTools:\n", &declarations);
  text_free(&declarations);
  if (is_whole || add_if_room(out, "\nTools:\n", lines)) return;
  write_patterns(out, gate, MIN(PATTERNS_BRIEF, DESCRIPTION_SIZE - out->size - INDEX_LEAST));
  size_t count = count_offered(gate);
  if (!count) return;
  text_printf(out, "\nThere are %zu tools. ", count);
  write_index(out, gate, DESCRIPTION_SIZE - out->size - INDEX_HEADING);
}

AmlaBytes amla_tool_description(const AmlaSandbox *sandbox) {
  const AmlaOptions *options = &sandbox->options;
  Text text = {0}, lines = {0}, mounts = {0};
  describe_tools(&lines, &sandbox->gate, DIALECT_TYPESCRIPT, AMLA_DESCRIBE_LIST, BYTES(""));
  bool has_pandas = machine_has_pandas(sandbox->machine);
  text_printf(&text, BRIEF_INTRODUCTION, has_pandas ? PANDAS : "",
              has_pandas ? "" : "; no pandas or numpy", options->limits.timeout);
  if (lines.size) text_put(&text, BRIEF_CALLING);
  if (lines.size && grant_has_rules(sandbox->gate.grant)) text_put(&text, RULES);
  if (options->mounts) write_packages(&text, options->mounts, PACKAGES_BRIEF);
  if (options->mounts) write_mounts(&mounts, options->mounts);
  if (mounts.size <= MOUNTS_BRIEF)
    text_bytes(&text, text_view(&mounts));
  else
    text_put(&text, "The user's files are in several folders; your changes stay in the sandbox.\n");
  if (lines.size) write_tools_briefly(&text, &sandbox->gate, &lines);
  text_free(&lines);
  text_free(&mounts);
  return (AmlaBytes){text_string(&text), text.size};
}
