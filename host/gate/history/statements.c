#include "gate/history/statements.h"

#include "abi/fields.h"

static AmlaBytes next_statement(Fields *fields) {
  Fields field = fields_bytes(fields);
  return (AmlaBytes){field.data, field.size};
}

static void remove_bytes(Text *text, size_t start, size_t size) {
  memmove(text->data + start, text->data + start + size, text->size - start - size);
  text->size -= size;
}

bool statements_add(Text *statements, AmlaBytes text, AmlaError *error) {
  const size_t header = sizeof(uint32_t);
  if (text.size > STATEMENTS_SIZE_MAX - header || !bytes_are_utf8(text))
    return fail(error, AMLA_ERROR_INVALID, "a trusted text is UTF-8, and less than %d bytes",
                STATEMENTS_SIZE_MAX);
  if (text.size == 0) return true;
  // An adapter may give the whole conversation again at each turn.
  for (Fields rest = {statements->data, statements->size}; rest.size;) {
    AmlaBytes earlier = next_statement(&rest);
    if (!bytes_equal(earlier, text)) continue;
    remove_bytes(statements, (size_t)(earlier.data - statements->data) - header,
                 header + text.size);
    break;
  }
  text_field(statements, text);
  Fields kept = {statements->data, statements->size};
  while (kept.size > STATEMENTS_SIZE_MAX) next_statement(&kept);
  remove_bytes(statements, 0, statements->size - kept.size);
  return true;
}

bool statements_are_sound(AmlaBytes statements) {
  Fields rest = {statements.data, statements.size};
  while (rest.size)
    if (!bytes_are_utf8(next_statement(&rest))) return false;
  return !rest.broken && statements.size <= STATEMENTS_SIZE_MAX;
}

// A joiner, such as "." or "@", is part of a longer address only if a word goes on beyond it.
typedef enum { KIND_BREAK, KIND_JOINER, KIND_WORD } Kind;

// Whatever is not known to be a space or a punctuation mark counts as a letter.
static Kind kind_of(uint32_t code) {
  static const struct {
    uint32_t first, last;
    Kind kind;
  } ranges[] = {
      {0xA0, 0xA5, KIND_BREAK},     {0xAB, 0xAB, KIND_BREAK},      {0xBB, 0xBB, KIND_BREAK},
      {0xBF, 0xBF, KIND_BREAK},     {0x2000, 0x200A, KIND_BREAK},  {0x2010, 0x2013, KIND_JOINER},
      {0x2014, 0x2014, KIND_BREAK}, {0x2018, 0x201B, KIND_JOINER}, {0x201C, 0x2022, KIND_BREAK},
      {0x2026, 0x2026, KIND_BREAK}, {0x2028, 0x2029, KIND_BREAK},  {0x202F, 0x202F, KIND_JOINER},
      {0x20A0, 0x20C0, KIND_BREAK}, {0x3000, 0x3001, KIND_BREAK},  {0x3002, 0x3002, KIND_JOINER},
      {0x3008, 0x3011, KIND_BREAK}, {0xFF01, 0xFF01, KIND_BREAK},  {0xFF08, 0xFF09, KIND_BREAK},
      {0xFF0C, 0xFF0C, KIND_BREAK}, {0xFF1A, 0xFF1B, KIND_BREAK},  {0xFF1F, 0xFF1F, KIND_BREAK}};
  if (code >= 0x80) {
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
      if (code >= ranges[i].first && code <= ranges[i].last) return ranges[i].kind;
    return KIND_WORD;
  }
  if (code <= ' ' || strchr("\"<>()[]{};,|`", (int)code)) return KIND_BREAK;
  bool is_letter = (code | 32) >= 'a' && (code | 32) <= 'z';
  return is_letter || (code >= '0' && code <= '9') || code == '_' ? KIND_WORD : KIND_JOINER;
}

// A place in valid UTF-8, and a way to go from it.
typedef struct {
  AmlaBytes text;
  size_t at;
  bool goes_back;
} Walk;

// 0 at the text's end.
static uint32_t next_character(Walk *walk) {
  const unsigned char *bytes = (const unsigned char *)walk->text.data;
  size_t start = walk->at;
  if (start == (walk->goes_back ? 0 : walk->text.size)) return 0;
  if (walk->goes_back) do
      start--;
    while (start && (bytes[start] & 0xC0) == 0x80);
  uint32_t first = bytes[start];
  size_t size = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : first >= 0xC0 ? 2 : 1;
  uint32_t code = size == 1 ? first : first & (0xFFu >> (size + 1));
  for (size_t i = 1; i < size; i++) code = code << 6 | (bytes[start + i] & 0x3F);
  walk->at = walk->goes_back ? start : start + size;
  return code;
}

static bool is_digit(uint32_t code) { return code >= '0' && code <= '9'; }

// Whether a value ends here. `edge` is its own last byte on this side.
static bool ends_at(Walk walk, char edge) {
  enum { JOINERS_MAX = 16 };
  uint32_t code = next_character(&walk);
  // These change what they touch even with nothing beyond: -5, .5, /etc/passwd, bob@.
  if (code && code < 0x80 && strchr(walk.goes_back ? "-+./\\@~" : "-+/\\@", (int)code))
    return false;
  if (code == ',' && is_digit((uint32_t)edge)) return !is_digit(next_character(&walk));
  for (int count = 0; kind_of(code) == KIND_JOINER && count < JOINERS_MAX; count++)
    code = next_character(&walk);
  return kind_of(code) == KIND_BREAK;
}

static bool spend(size_t *effort, size_t size) {
  *effort -= MIN(*effort, size);
  return *effort > 0;
}

static bool stands_in(AmlaBytes text, AmlaBytes value, size_t *effort) {
  enum { COST_OF_A_SEARCH = 64 };
  for (AmlaBytes rest = text;;) {
    const char *found = memmem(rest.data, rest.size, value.data, value.size);
    size_t searched = found ? (size_t)(found - rest.data) + value.size : rest.size;
    if (!spend(effort, searched + COST_OF_A_SEARCH) || !found) return false;
    size_t start = (size_t)(found - text.data);
    if (ends_at((Walk){text, start, true}, value.data[0]) &&
        ends_at((Walk){text, start + value.size}, value.data[value.size - 1]))
      return true;
    rest = bytes_drop(text, start + 1);
  }
}

static bool has_text(AmlaBytes statements, AmlaBytes value, size_t *effort) {
  if (value.size > statements.size || !bytes_are_utf8(value)) return false;
  bool has_word = false;
  for (Walk walk = {value}; walk.at < value.size && !has_word;)
    has_word = kind_of(next_character(&walk)) == KIND_WORD;
  for (Fields rest = {statements.data, statements.size}; has_word && rest.size && *effort;)
    if (stands_in(next_statement(&rest), value, effort)) return true;
  return false;
}

// People write 98.7 as 98.70, and 100 as 100.00. With three zeroes it could be a thousand.
static bool has_number(AmlaBytes statements, Json *number, size_t *effort) {
  Text text = {0};
  json_write_canonical(&text, number);
  bool is_found = has_text(statements, text_view(&text), effort);
  size_t point = strcspn(text_string(&text), ".");
  if (strpbrk(text.data, "eE")) point = 0;
  while (!is_found && point && text.size < point + 3) {
    text_put(&text, text.size == point ? ".0" : "0");
    is_found = has_text(statements, text_view(&text), effort);
  }
  text_free(&text);
  return is_found;
}

bool statements_have(AmlaBytes statements, const Json *value, size_t *effort) {
  return json_is_number(value) ? has_number(statements, (Json *)value, effort)
                               : has_text(statements, json_string(value), effort);
}
