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

static bool read_option(Reader *reader, AmlaBytes word, AmlaBytes *rest, Text *scratch) {
  if (word.size < 3 || !bytes_start(word, BYTES("--")))
    return fail(reader->error, AMLA_ERROR_INVALID, "expected --NAME VALUE, not '%.*s'",
                BYTES_ARG(bytes_clip(word, 80)));
  AmlaBytes value = bytes_drop(word, 2), key;
  bytes_split(&value, '=', &key);
  bool is_attached = key.size < word.size - 2;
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

uint64_t schema_words_size(AmlaBytes words) {
  uint64_t controls = 0;
  for (size_t at = 0; at < words.size; at++) {
    unsigned char byte = (unsigned char)words.data[at];
    controls += (byte > 0) & (byte < ' ') & (byte != '\n') & (byte != '\t') & (byte != '\r');
  }
  return words.size + controls * (strlen("\\u0001") - 1);
}
