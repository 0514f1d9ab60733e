// JSON Schemas: what they say of a place in a value, checking arguments, filling in defaults, and
// reading the shell's words.
#pragma once

#include "base/json.h"

// `root` is the schema that "$ref" starts from.
typedef struct {
  Json *root;
  Json *node;
} Schema;

// What the node's own "$ref" names. NULL for none, and for one in another document.
Json *schema_referent(Schema schema);
// Follows references. A NULL node allows anything.
Schema schema_resolve(Schema schema);
// "anyOf" or "oneOf", or NULL.
Json *schema_choices(Schema schema);
// Whether the value of "type" or "required" has this name.
bool schema_lists(Json *one_or_many, AmlaBytes name);
// Whether some value of this JSON Schema type could pass.
bool schema_allows(Schema schema, const char *type);
// The schema of an object's member or, for a key with no data, of an array's items.
Schema schema_child(Schema schema, AmlaBytes key);
// The schema that the node itself gives the item at `index`.
Json *schema_item(Json *node, size_t index);
// Whether no object that passes can have this member.
bool schema_forbids(Schema schema, AmlaBytes key);
bool schema_requires(Schema schema, AmlaBytes key);
// The first "format" that some choice gives the place "a/b/0". It may have no data.
AmlaBytes schema_format_at(Schema schema, AmlaBytes path);

// Checks a value, and makes 2.0 an integer where one is wanted.
bool schema_check(Json *schema, Json *value, AmlaError *error);

// Which defaults to write into arguments that have passed their check.
typedef struct {
  AmlaBytes path;  // those at this place, and on the way to it
  bool with_null;  // also if that is null
  bool with_inner; // and all within it
} Defaults;

// False if that takes too long, and the call must then be refused.
bool schema_fill_defaults(Document *document, Json *schema, Json *arguments, Defaults wanted);

// Turns each {"$bytes"} in `arguments`, which were parsed from `json`, into its text in base 64.
bool schema_read_bytes(Json *schema, AmlaBytes json, Json *arguments, AmlaError *error);
// Whether it asks for bytes, in base 64.
bool schema_wants_bytes(Schema schema);
// Whether the words have a "--raw" that is neither a parameter nor a parameter's value.
bool schema_leaves_raw(Json *schema, AmlaBytes words);
// Adds the words of AMLA_REQUEST_CALL to `arguments`.
bool schema_read_words(Document *document, Json *schema, AmlaBytes words, Json *arguments,
                       AmlaError *error);
// Their size, with rare control characters at the six bytes that each will take in JSON.
uint64_t schema_words_size(AmlaBytes words);
