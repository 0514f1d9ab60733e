#include "gate/describe.h"

#include "gate/constraint.h"
#include "gate/name.h"

#include <math.h>
#include <strings.h>

enum { SUMMARY_SIZE = 160, RESULTS_SHOWN = 10, QUERY_WORDS = 16, STEM = 5 };

static void write_limits(Text *out, const Capability *capability) {
  const char *separator = "";
  JSON_EACH_ITEM (constraint, capability->constraints) {
    text_put(out, separator);
    constraint_write(out, constraint);
    separator = " and ";
  }
  if (capability->has_budget)
    text_printf(out, "%sat most %llu calls", *separator ? ", " : "",
                (unsigned long long)capability->max_calls);
}

static void write_rules(Text *out, const AmlaGrant *grant, const Tool *tool, const char *before) {
  for (; grant; grant = grant->parent) {
    Text rules = {0};
    for (size_t i = 0; i < grant->count; i++) {
      const Capability *capability = &grant->capabilities[i];
      if (!pattern_matches(capability->pattern, bytes_from(tool->method))) continue;
      if (rules.size) text_put(&rules, "; or ");
      write_limits(&rules, capability);
    }
    if (rules.size) text_printf(out, "%sLimits: ", before);
    describe_text(out, text_view(&rules));
    text_free(&rules);
  }
}

static void write_signature(Text *out, const Tool *tool, int indent) {
  text_printf(out, "%s(args: ", tool->flat);
  describe_type(out, tool->parameters, tool->parameters, indent);
  text_put(out, "): Promise<");
  describe_type(out, tool->returns, tool->returns, indent);
  text_char(out, '>');
}

static void write_line(Text *out, const Gate *gate, const Tool *tool) {
  AmlaBytes rest = tool->description, summary = {0};
  bytes_split(&rest, '\n', &summary);
  write_signature(out, tool, -1);
  if (summary.size) text_put(out, " // ");
  describe_text(out, bytes_clip(summary, SUMMARY_SIZE));
  write_rules(out, gate->grant, tool, " // ");
  text_char(out, '\n');
}

static void write_declaration(Text *out, const Gate *gate, const Tool *tool) {
  size_t start = out->size;
  text_put(out, "/** ");
  describe_text(out, tool->description);
  write_rules(out, gate->grant, tool, "\n *  ");
  if (out->size == start + 4)
    out->size = start;
  else
    text_put(out, " */\n");
  text_put(out, "declare function ");
  write_signature(out, tool, 0);
  text_put(out, ";\n");
}

// The methods that only the handler knows.
static void write_patterns(Text *out, const Gate *gate) {
  const AmlaGrant *grant = gate->has_handler ? gate->grant : NULL;
  for (size_t i = 0; grant && i < grant->count; i++) {
    const Capability *capability = &grant->capabilities[i];
    if (tools_find(gate->tools, capability->pattern)) continue;
    Text rules = {0};
    write_limits(&rules, capability);
    text_printf(out, "// Methods that match %s can be called.%s", capability->pattern.data,
                rules.size ? " Limits: " : "");
    describe_text(out, text_view(&rules));
    text_char(out, '\n');
    text_free(&rules);
  }
}

static bool is_letter(char byte) {
  return ((byte | 32) >= 'a' && (byte | 32) <= 'z') || (byte >= '0' && byte <= '9') ||
         (byte & 0x80);
}

// Splits at what is not a letter, and inside camelCase.
static bool next_word(AmlaBytes *text, AmlaBytes *word) {
  while (text->size && !is_letter(text->data[0])) *text = bytes_drop(*text, 1);
  size_t size = text->size > 0;
  while (size < text->size && is_letter(text->data[size]) &&
         !(text->data[size - 1] >= 'a' && text->data[size] >= 'A' && text->data[size] <= 'Z'))
    size++;
  *word = (AmlaBytes){text->data, size};
  if (size) *text = bytes_drop(*text, size);
  return size > 0;
}

// 1 for the same word, less for another form of it.
static double best_match(AmlaBytes text, AmlaBytes wanted) {
  double best = 0;
  for (AmlaBytes word; next_word(&text, &word);) {
    size_t shared = MIN(MIN(word.size, wanted.size), STEM);
    if (word.size == wanted.size && strncasecmp(word.data, wanted.data, word.size) == 0) return 1;
    if (shared >= 3 && strncasecmp(word.data, wanted.data, shared) == 0) best = 0.6;
  }
  return best;
}

static double relevance(const Tool *tool, AmlaBytes word) {
  double in_parameters = 0;
  Json *properties = json_get(tool->parameters, "properties");
  JSON_EACH_KEY (key, properties)
    in_parameters = fmax(in_parameters, best_match(json_string(key), word));
  return 3 * best_match(bytes_from(tool->name), word) + best_match(tool->description, word) +
         in_parameters / 2;
}

// A word counts for more the fewer tools have it.
static double *score_tools(const Gate *gate, AmlaBytes query) {
  size_t count = gate->tools->count;
  double *scores = NEW_ARRAY(double, 2 * count), *parts = scores + count;
  AmlaBytes word;
  for (int left = QUERY_WORDS; left && next_word(&query, &word); left--) {
    double having = 0;
    for (size_t i = 0; i < count; i++)
      having += (parts[i] = relevance(&gate->tools->items[i], word)) > 0;
    for (size_t i = 0; i < count; i++)
      scores[i] += parts[i] * log(1 + (double)count / (1 + having));
  }
  return scores;
}

static void write_best(Text *out, const Gate *gate, AmlaBytes query) {
  size_t start = out->size, count = gate->tools ? gate->tools->count : 0;
  double *scores = count ? score_tools(gate, query) : NULL;
  for (int shown = 0; count && shown < RESULTS_SHOWN;) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
      if (scores[i] > scores[best]) best = i;
    if (scores[best] == 0) break;
    scores[best] = 0;
    if (!grant_mentions(gate->grant, gate->tools->items[best].method)) continue;
    write_line(out, gate, &gate->tools->items[best]);
    shown++;
  }
  free(scores);
  if (out->size == start) text_put(out, "// No tool matches.\n");
}

static bool write_one(Text *out, const Gate *gate, AmlaBytes name) {
  Text method = {0};
  const Tool *tool =
      name_normalize(&method, name, false) ? tools_find(gate->tools, text_view(&method)) : NULL;
  text_free(&method);
  if (tool && grant_mentions(gate->grant, tool->method)) {
    write_declaration(out, gate, tool);
    return true;
  }
  text_put(out, "no tool ");
  text_quoted(out, bytes_clip(name, 80));
  text_put(out, " is described; `tool --list` or listTools() shows them");
  return false;
}

bool describe_tools(Text *out, const Gate *gate, AmlaDescription kind, AmlaBytes query) {
  if (kind == AMLA_DESCRIBE_SEARCH) {
    write_best(out, gate, query);
    return true;
  }
  if (query.size) return write_one(out, gate, query);
  for (size_t i = 0; gate->tools && i < gate->tools->count; i++) {
    const Tool *tool = &gate->tools->items[i];
    if (grant_mentions(gate->grant, tool->method))
      (kind == AMLA_DESCRIBE_LIST ? write_line : write_declaration)(out, gate, tool);
  }
  write_patterns(out, gate);
  return true;
}
