#include "agent/describe.h"

#include "agent/search.h"
#include "gate/name.h"

#include <math.h>

enum { SUMMARY_SIZE = 160, RESULTS_SHOWN = 10, NAMES_SUGGESTED = 3 };

static const struct {
  const char *comment, *after_code, *reserved_words;
} dialects[] = {
    [DIALECT_TYPESCRIPT] =
        {"// ", " // ",
         "await break case catch class const continue debugger default delete do else enum export "
         "extends false finally for function if import in instanceof new null return super switch "
         "this "
         "throw true try typeof var void while with"},
    [DIALECT_PYTHON] = {
        "# ", "  # ",
        "False None True and as assert async await break class continue def del elif else except "
        "finally for from global if import in is lambda nonlocal not or pass raise return try "
        "while "
        "with yield"}};

static bool is_usable(const Capability *capability) {
  return !capability->has_budget || capability->max_calls > 0;
}

static bool applies(const Capability *capability, const Tool *tool) {
  return is_usable(capability) && pattern_matches(capability->pattern, bytes_from(tool->method));
}

// Spent budgets do not count, so that a prompt stays the same.
bool describe_offers(const Gate *gate, const Tool *tool) {
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent) {
    bool found = grant->only_registered;
    for (size_t i = 0; i < grant->count && !found; i++)
      found = applies(&grant->capabilities[i], tool);
    if (!found || grant_forbids(grant, tool)) return false;
  }
  return true;
}

static void write_capabilities(Text *out, const AmlaGrant *grant, const Tool *tool,
                               const char *before) {
  for (; grant; grant = grant->parent) {
    Text rules = {0};
    bool is_free = false;
    for (size_t i = 0; i < grant->count; i++) {
      const Capability *capability = &grant->capabilities[i];
      if (!applies(capability, tool)) continue;
      if (rules.size) text_put(&rules, "; or ");
      size_t start = rules.size;
      capability_write(&rules, capability);
      is_free |= rules.size == start;
    }
    if (rules.size && !is_free) {
      text_printf(out, "%sLimits: ", before);
      describe_text(out, text_view(&rules));
    }
    text_free(&rules);
  }
}

static void write_rule(Text *out, const Rule *rule, const char *before) {
  Text text = {0};
  rule_write(&text, rule);
  text_printf(out, "%sRule: ", before);
  describe_text(out, text_view(&text));
  text_free(&text);
}

static void write_rules(Text *out, const AmlaGrant *grant, const Tool *tool, const char *before) {
  write_capabilities(out, grant, tool, before);
  for (; grant; grant = grant->parent)
    for (size_t i = 0; i < grant->rule_count; i++)
      if (rule_matches(&grant->rules[i], tool, bytes_from(tool->method)))
        write_rule(out, &grant->rules[i], before);
}

bool describe_is_name(AmlaBytes name, Dialect dialect) {
  AmlaBytes reserved = bytes_from(dialects[dialect].reserved_words);
  for (AmlaBytes word; bytes_split(&reserved, ' ', &word);)
    if (bytes_equal(word, name)) return false;
  for (size_t at = 0; at < name.size; at++) {
    char byte = name.data[at];
    bool is_letter = ((byte | 32) >= 'a' && (byte | 32) <= 'z') || byte == '_' ||
                     (byte == '$' && dialect != DIALECT_PYTHON);
    if (!is_letter && (!at || byte < '0' || byte > '9')) return false;
  }
  return name.size;
}

static void write_python_signature(Text *out, const Tool *tool, TypeStyle style) {
  if (describe_is_name(bytes_from(tool->flat), DIALECT_PYTHON))
    text_printf(out, "%s(", tool->flat);
  else
    text_printf(out, "call_tool(\"%s\", ", tool->flat);
  describe_python_parameters(out, tool->parameters, style);
  text_put(out, ") -> ");
  describe_type(out, tool->returns, style, DIALECT_PYTHON);
}

static void write_signature(Text *out, const Tool *tool, TypeStyle style) {
  if (describe_is_name(bytes_from(tool->flat), DIALECT_TYPESCRIPT))
    text_printf(out, "%s(args: ", tool->flat);
  else
    text_printf(out, "callTool(name: \"%s\", args: ", tool->flat);
  if (tool->parameters)
    describe_type(out, tool->parameters, style, DIALECT_TYPESCRIPT);
  else
    text_put(out, "Record<string, any>");
  text_put(out, "): Promise<");
  describe_type(out, tool->returns, style, DIALECT_TYPESCRIPT);
  text_char(out, '>');
}

// The first paragraph, or as many of its sentences as fit.
static AmlaBytes summary_of(AmlaBytes text) {
  while (text.size && (unsigned char)text.data[0] <= ' ') text = bytes_drop(text, 1);
  size_t sentences = 0;
  for (size_t at = 0; at < text.size; at++) {
    AmlaBytes rest = bytes_drop(text, at);
    if (bytes_start(rest, BYTES("\n\n")) || bytes_start(rest, BYTES("\n\r\n")))
      return (AmlaBytes){text.data, at};
    if (at == SUMMARY_SIZE) return bytes_clip(text, sentences ? sentences : at);
    if (bytes_start(rest, BYTES(". ")) || bytes_start(rest, BYTES(".\n"))) sentences = at + 1;
  }
  return text;
}

static void write_line(Text *out, const Gate *gate, const Tool *tool, Dialect dialect) {
  AmlaBytes summary = summary_of(tool->description);
  (dialect == DIALECT_PYTHON ? write_python_signature : write_signature)(out, tool, TYPE_BRIEF);
  if (summary.size) text_put(out, dialects[dialect].after_code);
  describe_text(out, summary);
  write_rules(out, gate->grant, tool, dialects[dialect].after_code);
  text_char(out, '\n');
}

// Others' text goes in comments, since it could close a docstring.
static void write_python_declaration(Text *out, const Gate *gate, const Tool *tool) {
  size_t start = out->size;
  text_put(out, "# ");
  describe_text(out, tool->description);
  write_rules(out, gate->grant, tool, "\n# ");
  if (out->size == start + 2)
    out->size = start;
  else
    text_char(out, '\n');
  text_put(out, "def ");
  write_python_signature(out, tool, TYPE_FULL);
  text_put(out, ": ...\n");
}

void describe_declaration(Text *out, const Gate *gate, const Tool *tool) {
  size_t start = out->size;
  text_put(out, "/** ");
  describe_text(out, tool->description);
  write_rules(out, gate->grant, tool, "\n *  ");
  if (out->size == start + 4)
    out->size = start;
  else
    text_put(out, " */\n");
  text_put(out, "declare function ");
  write_signature(out, tool, TYPE_FULL);
  text_put(out, ";\n");
}

static void write_declaration(Text *out, const Gate *gate, const Tool *tool, Dialect dialect) {
  (dialect == DIALECT_PYTHON ? write_python_declaration : describe_declaration)(out, gate, tool);
}

static void write_patterns(Text *out, const Gate *gate, const char *comment) {
  const char *form = "can be called.";
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent) {
    if (grant->inherits) continue;
    size_t start = out->size;
    for (size_t i = 0; i < grant->count; i++) {
      const Capability *capability = &grant->capabilities[i];
      if (!is_usable(capability) || tools_find(gate->tools, capability->pattern)) continue;
      Text rules = {0};
      capability_write(&rules, capability);
      text_printf(out, "%sMethods that match %s %s%s", comment, capability->pattern.data, form,
                  rules.size ? " Limits: " : "");
      describe_text(out, text_view(&rules));
      text_char(out, '\n');
      text_free(&rules);
    }
    if (out->size == start) return;
    form = "pass an outer policy, as every call must.";
  }
}

void describe_patterns(Text *out, const Gate *gate, Dialect dialect) {
  const char *comment = dialects[dialect].comment;
  if (!gate->has_handler) return;
  for (const AmlaGrant *grant = gate->grant; grant; grant = grant->parent)
    if (grant->only_registered) return;
  size_t start = out->size;
  write_patterns(out, gate, comment);
  for (const AmlaGrant *grant = gate->grant; grant && out->size > start; grant = grant->parent)
    for (size_t i = 0; i < grant->rule_count; i++) {
      if (tools_find(gate->tools, grant->rules[i].pattern)) continue;
      write_rule(out, &grant->rules[i], comment);
      text_char(out, '\n');
    }
}

// Stores the best of the offered tools, and returns how many match in all.
static size_t find_best(const Gate *gate, AmlaBytes query, const Tool **best, size_t room) {
  size_t count = 0, matching = 0, all = gate->tools ? gate->tools->count : 0;
  const Tool **offered = NEW_ARRAY(const Tool *, all);
  for (size_t i = 0; i < all; i++)
    if (describe_offers(gate, &gate->tools->items[i])) offered[count++] = &gate->tools->items[i];
  double *scores = search_score(offered, count, query);
  const Tool *named = tools_find(gate->tools, query);
  for (size_t i = 0; i < count; i++) {
    if (offered[i] == named) scores[i] = INFINITY;
    matching += scores[i] > 0;
  }
  for (size_t place = 0; place < MIN(matching, room); place++) {
    size_t top = 0;
    for (size_t i = 1; i < count; i++)
      if (scores[i] > scores[top]) top = i;
    best[place] = offered[top];
    scores[top] = 0;
  }
  free(scores);
  free((void *)offered);
  return matching;
}

static void write_best(Text *out, const Gate *gate, AmlaBytes query, Dialect dialect) {
  const char *comment = dialects[dialect].comment;
  const Tool *best[RESULTS_SHOWN];
  size_t matching = find_best(gate, query, best, RESULTS_SHOWN);
  for (size_t i = 0; i < MIN(matching, RESULTS_SHOWN); i++) write_line(out, gate, best[i], dialect);
  if (matching == 0) text_printf(out, "%sNo tool matches.\n", comment);
  if (matching > RESULTS_SHOWN)
    text_printf(out, "%sAnd %zu more. Add words to narrow it.\n", comment,
                matching - RESULTS_SHOWN);
}

static const Tool *find_offered(const Gate *gate, AmlaBytes name) {
  Text method = {0};
  const Tool *tool =
      name_normalize(&method, name, false) ? tools_find(gate->tools, text_view(&method)) : NULL;
  text_free(&method);
  return tool && describe_offers(gate, tool) ? tool : NULL;
}

void describe_schema(Text *out, const Gate *gate, AmlaBytes name) {
  const Tool *tool = find_offered(gate, name);
  if (tool && tool->parameters)
    json_write(out, tool->parameters);
  else
    text_put(out, "null");
}

static bool write_one(Text *out, const Gate *gate, AmlaBytes name, Dialect dialect) {
  const Tool *tool = find_offered(gate, name);
  if (tool) {
    write_declaration(out, gate, tool, dialect);
    return true;
  }
  text_put(out, "no tool ");
  text_quoted(out, bytes_clip(name, 80));
  text_put(out, " is described; ");
  const Tool *best[NAMES_SUGGESTED];
  size_t matching = find_best(gate, name, best, NAMES_SUGGESTED);
  for (size_t i = 0; i < MIN(matching, NAMES_SUGGESTED); i++)
    text_printf(out, "%s%s", i ? ", " : "nearest: ", best[i]->flat);
  if (matching == 0)
    text_put(out, dialect == DIALECT_PYTHON ? "list_tools() shows them"
                                            : "`tool --list` or listTools() shows them");
  return false;
}

bool describe_tools(Text *out, const Gate *gate, Dialect dialect, AmlaDescription kind,
                    AmlaBytes query) {
  if (kind == AMLA_DESCRIBE_SEARCH) {
    write_best(out, gate, query, dialect);
    return true;
  }
  if (query.size) return write_one(out, gate, query, dialect);
  for (size_t i = 0; gate->tools && i < gate->tools->count; i++) {
    const Tool *tool = &gate->tools->items[i];
    if (describe_offers(gate, tool))
      (kind == AMLA_DESCRIBE_LIST ? write_line : write_declaration)(out, gate, tool, dialect);
  }
  describe_patterns(out, gate, dialect);
  return true;
}
