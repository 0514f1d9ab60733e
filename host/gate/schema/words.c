// From the shell's `--key value` to JSON, by the tool's schema.
#include "gate/schema/schema.h"

enum { WORDS_MAX = 10000 };

typedef struct {
  Document *document;
  Schema schema;
  Json *arguments;
  AmlaError *error;
  size_t values; // in the document, whether or not they were kept
} Reader;

// A word stays text wherever the schema asks for text. Otherwise it is JSON if it reads as such.
static Json *read_value(Reader *reader, Schema schema, AmlaBytes word) {
  bool wants_text = schema_allows(schema, "string") &&
                    !(schema_allows(schema, "number") || schema_allows(schema, "boolean"));
  bool may_be_json = !wants_text || bytes_start(word, BYTES("[")) || bytes_start(word, BYTES("{"));
  AmlaError ignored;
  Json *value = may_be_json ? json_parse(reader->document, word, &ignored) : NULL;
  reader->values += json_count(value);
  if (value && !yyjson_mut_is_str(value) && schema_allows(schema, json_type(value))) return value;
  return must(yyjson_mut_strncpy(reader->document, word.data, word.size));
}

static bool add(Reader *reader, AmlaBytes key, AmlaBytes word) {
  Schema schema = schema_child(reader->schema, key);
  Json *earlier = json_member(reader->arguments, key);
  Json *value = read_value(reader, schema, word);
  bool is_list = schema_allows(schema, "array") && !schema_allows(schema, "string");
  if (is_list && !yyjson_mut_is_arr(value) && !yyjson_mut_is_null(value)) {
    // `--tag a --tag b`
    Json *item = read_value(reader, schema_child(schema, (AmlaBytes){0}), word);
    if (yyjson_mut_arr_append(earlier, item)) return true;
    value = must(yyjson_mut_arr(reader->document));
    yyjson_mut_arr_append(value, item);
  }
  if (earlier)
    return fail(reader->error, AMLA_ERROR_INVALID, "'%.*s' is given twice",
                BYTES_ARG(bytes_clip(key, 80)));
  json_set(reader->document, reader->arguments, key, value);
  return true;
}

// `--max-rows` means max_rows, if only that is a parameter.
static AmlaBytes choose_key(const Reader *reader, AmlaBytes written, Text *scratch) {
  Json *properties = json_get(reader->schema.node, "properties");
  if (!memchr(written.data, '-', written.size) || json_member(properties, written)) return written;
  scratch->size = 0;
  for (size_t at = 0; at < written.size; at++)
    text_char(scratch, written.data[at] == '-' ? '_' : written.data[at]);
  return json_member(properties, text_view(scratch)) ? text_view(scratch) : written;
}

static void decode_base64(Text *out, AmlaBytes text) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  uint8_t values[256] = {0};
  for (uint8_t i = 0; i < 64; i++) values[(uint8_t)digits[i]] = i;
  uint32_t bits = 0;
  for (size_t at = 0; at < text.size && text.data[at] != '='; at++) {
    bits = bits << 6 | values[(uint8_t)text.data[at]];
    if (at % 4) text_char(out, (char)(bits >> (6 - at % 4 * 2)));
  }
}

// A file is passed whole as text or as bytes, and is read as JSON only where it can be neither.
static bool add_file(Reader *reader, AmlaBytes key, AmlaBytes base64) {
  Schema schema = schema_child(reader->schema, key);
  Text contents = {0};
  bool wants_bytes = schema_wants_bytes(schema), is_added = true;
  if (!wants_bytes) decode_base64(&contents, base64);
  AmlaBytes text = wants_bytes ? base64 : text_view(&contents);
  if (!bytes_are_utf8(text))
    is_added = fail(reader->error, AMLA_ERROR_INVALID,
                    "'%.*s' takes text, and its file is not UTF-8; convert it with iconv or base64",
                    BYTES_ARG(bytes_clip(key, 80)));
  else if (schema_allows(schema, "string") && !json_member(reader->arguments, key))
    json_set(reader->document, reader->arguments, key,
             must(yyjson_mut_strncpy(reader->document, text.data, text.size)));
  else
    is_added = add(reader, key, text);
  text_free(&contents);
  return is_added;
}

static bool read_option(Reader *reader, AmlaBytes word, AmlaBytes *rest, Text *scratch) {
  if (word.size < 3 || !bytes_start(word, BYTES("--")))
    return fail(reader->error, AMLA_ERROR_INVALID, "expected --NAME VALUE, not '%.*s'",
                BYTES_ARG(bytes_clip(word, 80)));
  AmlaBytes value = bytes_drop(word, 2), key;
  bytes_split(&value, '=', &key);
  bool is_attached = key.size < word.size - 2;
  if (is_attached && bytes_end(key, BYTES("@")))
    return add_file(reader, choose_key(reader, (AmlaBytes){key.data, key.size - 1}, scratch),
                    value);
  key = choose_key(reader, key, scratch);
  if (is_attached) return add(reader, key, value);
  bool looks_bare = rest->size == 0 || bytes_start(*rest, BYTES("--"));
  if (looks_bare && schema_allows(schema_child(reader->schema, key), "boolean"))
    return add(reader, key, BYTES("true"));
  if (bytes_split(rest, '\0', &value)) return add(reader, key, value);
  return fail(reader->error, AMLA_ERROR_INVALID, "--%.*s needs a value",
              BYTES_ARG(bytes_clip(key, 80)));
}

bool schema_read_words(Document *document, Json *schema, AmlaBytes words, Json *arguments,
                       AmlaError *error) {
  if (words.size == 0) return true;
  if (!bytes_are_utf8(words))
    return fail(error, AMLA_ERROR_INVALID, "an argument is not valid UTF-8");
  Reader reader = {document, schema_resolve((Schema){schema, schema}), arguments, error,
                   json_count(arguments)};
  Text scratch = {0};
  bool good = true;
  int count = 0;
  for (AmlaBytes word; good && bytes_split(&words, '\0', &word);) {
    good = ++count > WORDS_MAX
               ? fail(error, AMLA_ERROR_INVALID, "more than %d options; use --json", WORDS_MAX)
               : read_option(&reader, word, &words, &scratch);
    if (good && reader.values > JSON_VALUES_MAX) good = json_fail_too_many(error);
  }
  text_free(&scratch);
  return good;
}

bool schema_leaves_raw(Json *schema, AmlaBytes words) {
  Reader reader = {.schema = schema_resolve((Schema){schema, schema})};
  Json *properties = json_get(reader.schema.node, "properties");
  Json *others = json_get(reader.schema.node, "additionalProperties");
  if (!properties || json_get(properties, "raw") || (others && !yyjson_mut_is_false(others)))
    return false;
  Text scratch = {0};
  bool found = false, is_value = false;
  for (AmlaBytes word, before = BYTES(""); !is_value && bytes_split(&words, '\0', &word);
       before = word) {
    if (!bytes_are(word, "--raw")) continue;
    found = true;
    if (!bytes_start(before, BYTES("--")) || memchr(before.data, '=', before.size)) continue;
    AmlaBytes key = choose_key(&reader, bytes_drop(before, 2), &scratch);
    is_value = !schema_allows(schema_child(reader.schema, key), "boolean");
  }
  text_free(&scratch);
  return found && !is_value;
}

uint64_t schema_words_size(AmlaBytes words) {
  uint64_t controls = 0;
  for (size_t at = 0; at < words.size; at++) {
    unsigned char byte = (unsigned char)words.data[at];
    controls += (byte > 0) & (byte < ' ') & (byte != '\n') & (byte != '\t') & (byte != '\r');
  }
  return words.size + controls * (strlen("\\u0001") - 1);
}
