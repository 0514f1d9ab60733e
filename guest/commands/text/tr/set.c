#include "commands/text/tr/set.h"

#include "commands/kit/arguments.h"
#include "lib/text/escape.h"

// A byte that was written as an escape has this added, so that it means only itself.
enum { ESCAPED = 256 };
#define REPEAT_MAX (INT64_C(1) << 40)

typedef struct {
  Task *task;
  ByteSet *set;
  VEC(uint16_t) symbols; // ending in two 0s
  size_t at;
  bool failed;
} Parser;

// Each pair of bytes in `ranges` is a first and a last.
#define RANGES(literal) {literal, sizeof(literal) - 1}
static const struct {
  const char *name;
  Str ranges;
} classes[] = {
    {"alnum", RANGES("09AZaz")}, {"alpha", RANGES("AZaz")},
    {"blank", RANGES("\t\t  ")}, {"cntrl", RANGES("\0\37\177\177")},
    {"digit", RANGES("09")},     {"graph", RANGES("!~")},
    {"lower", RANGES("az")},     {"print", RANGES(" ~")},
    {"upper", RANGES("AZ")},     {"punct", RANGES("!/:@[`{~")},
    {"space", RANGES("\t\r  ")}, {"xdigit", RANGES("09AFaf")},
};

void byte_set_add(Heap *heap, ByteSet *set, uint8_t byte, int64_t count) {
  vec_push(heap, &set->runs, (Run){byte, CASE_NONE, count});
  set->length += count;
  set->ends_in_class = false;
}

static void add_range(Parser *parser, int first, int last) {
  for (; first <= last; first++) byte_set_add(&parser->task->heap, parser->set, (uint8_t)first, 1);
}

static int take_escape(Task *task, const char **text) {
  if (!**text) {
    command_error(task, 0, "warning: an unescaped backslash at end of string is not portable");
    return '\\';
  }
  int value = 0, digits = 0;
  for (; digits < 3 && **text >= '0' && **text <= '7' && value < 32; digits++) {
    value = value * 8 + *(*text)++ - '0';
  }
  if (digits > 0) return value;
  char letter = *(*text)++;
  return escape_letter_value(letter) >= 0 ? escape_letter_value(letter) : (unsigned char)letter;
}

static void read_symbols(Parser *parser, const char *text) {
  Heap *heap = &parser->task->heap;
  while (*text) {
    int symbol = (unsigned char)*text++;
    if (symbol == '\\') symbol = ESCAPED + take_escape(parser->task, &text);
    vec_push(heap, &parser->symbols, (uint16_t)symbol);
  }
  vec_push(heap, &parser->symbols, 0);
  vec_push(heap, &parser->symbols, 0);
}

static const char *spell(Parser *parser, const uint16_t *symbols, size_t count) {
  Buf text = {.heap = &parser->task->heap};
  for (size_t i = 0; i < count; i++) buf_byte(&text, (char)symbols[i]);
  return buf_cstr(&text);
}

static bool fail(Parser *parser, const char *before, const char *text, const char *after) {
  command_error(parser->task, 1, "%s%s%s", before, quoted_value(parser->task, text), after);
  parser->failed = true;
  return true;
}

static bool add_class(Parser *parser, const char *name) {
  ByteSet *set = parser->set;
  for (size_t i = 0; i < COUNT_OF(classes); i++) {
    if (strcmp(classes[i].name, name) != 0) continue;
    size_t first = set->runs.count;
    Str ranges = classes[i].ranges;
    for (size_t at = 0; at < ranges.len; at += 2) {
      add_range(parser, ranges.data[at], ranges.data[at + 1]);
    }
    if (strcmp(name, "lower") == 0) set->runs.items[first].opens = CASE_LOWER;
    if (strcmp(name, "upper") == 0) set->runs.items[first].opens = CASE_UPPER;
    set->has_other_class |= set->runs.items[first].opens == CASE_NONE;
    set->has_class = set->ends_in_class = true;
    return true;
  }
  return false;
}

// [c*] or [c*N]
static bool parse_repeat(Parser *parser, const uint16_t *symbols) {
  if (!symbols[1] || symbols[2] != '*') return false;
  size_t end = 3;
  while (symbols[end] && symbols[end] < ESCAPED && symbols[end] != ']') end++;
  if (symbols[end] != ']') return false;
  const char *digits = spell(parser, symbols + 3, end - 3);
  int base = digits[0] == '0' ? 8 : 10;
  int64_t count = 0;
  for (const char *at = digits; *at; at++) {
    if (*at < '0' || *at >= '0' + base || count > REPEAT_MAX) {
      return fail(parser, "invalid repeat count ", digits, " in [c*n] construct");
    }
    count = count * base + *at - '0';
  }
  byte_set_add(&parser->task->heap, parser->set, (uint8_t)symbols[1], count);
  parser->set->fills += count == 0;
  parser->at += end + 1;
  return true;
}

// [:class:] or [=c=]
static bool parse_class(Parser *parser, const uint16_t *symbols) {
  int kind = symbols[1];
  if (kind != ':' && kind != '=') return false;
  size_t end = 2;
  while (symbols[end] && !(symbols[end] == kind && symbols[end + 1] == ']')) end++;
  if (work_interrupted((uint32_t)end / 8) || !symbols[end]) return false;
  const char *name = spell(parser, symbols + 2, end - 2);
  if (kind == '=' && end == 3) {
    add_range(parser, (uint8_t)symbols[2], (uint8_t)symbols[2]);
    parser->set->has_equivalence = true;
  } else if (kind == '=' || !add_class(parser, name)) {
    if (parse_repeat(parser, symbols)) return true;
    if (kind == ':') return fail(parser, "invalid character class ", name, "");
    return fail(parser, "", name, ": equivalence class operand must be a single character");
  }
  parser->at += end + 2;
  return true;
}

static void parse_item(Parser *parser) {
  const uint16_t *symbols = parser->symbols.items + parser->at;
  if (symbols[0] == '[' && (parse_class(parser, symbols) || parse_repeat(parser, symbols))) return;
  bool is_range = symbols[1] == '-' && symbols[2];
  uint8_t first = (uint8_t)symbols[0], last = (uint8_t)symbols[is_range ? 2 : 0];
  if (last < first) {
    fail(parser, "range-endpoints of ", spell(parser, symbols, 3),
         " are in reverse collating sequence order");
  }
  add_range(parser, first, last);
  parser->at += is_range ? 3 : 1;
}

bool byte_set_parse(Task *task, const char *text, ByteSet *set) {
  Parser parser = {.task = task, .set = set};
  read_symbols(&parser, text);
  while (parser.symbols.items[parser.at] && !parser.failed && !work_interrupted(1)) {
    parse_item(&parser);
  }
  return !parser.failed;
}

void byte_set_mark(const ByteSet *set, uint8_t members[256]) {
  for (size_t i = 0; i < set->runs.count; i++) {
    if (set->runs.items[i].count > 0) members[set->runs.items[i].byte] = 1;
  }
}

void byte_set_complement(Heap *heap, ByteSet *set) {
  uint8_t members[256] = {0};
  byte_set_mark(set, members);
  set->runs.count = 0;
  set->length = 0;
  for (int byte = 0; byte < 256; byte++) {
    if (!members[byte]) byte_set_add(heap, set, (uint8_t)byte, 1);
  }
}
