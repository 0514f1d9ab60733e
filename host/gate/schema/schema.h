// JSON Schemas: checking arguments, filling in defaults, and reading the shell's words.
#pragma once

#include "base/json.h"

// `root` is the schema that "$ref" starts from.
typedef struct {
  Json *root;
  Json *node;
} Schema;

// Follows references. A NULL node allows anything.
Schema schema_resolve(Schema schema);
// "anyOf" or "oneOf", or NULL.
Json *schema_choices(Schema schema);
// Whether some value of this JSON Schema type could pass.
bool schema_allows(Schema schema, const char *type);
// The schema of an object's member or, for a key with no data, of an array's items.
Schema schema_child(Schema schema, AmlaBytes key);
// Whether no object that passes can have this member.
bool schema_forbids(Schema schema, AmlaBytes key);
bool schema_requires(Schema schema, AmlaBytes key);

// Fills in defaults, makes 2.0 an integer where one is wanted, and checks the result.
bool schema_apply(Document *document, Json *schema, Json *arguments, AmlaError *error);
// Adds the words of AMLA_REQUEST_CALL to `arguments`.
bool schema_read_words(Document *document, Json *schema, AmlaBytes words, Json *arguments,
                       AmlaError *error);
// Their size, with rare control characters at the six bytes that each will take in JSON.
uint64_t schema_words_size(AmlaBytes words);
