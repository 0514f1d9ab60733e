// The side of `node:sqlite` that holds the connections. guest/js/library/sqlite.js is the other.
//
// A request is a series of fields that each end in a NUL, and then an empty one. A field's first
// letter is its type: n(ull), i(nteger), f(loat), s(tring), h (a string in hexadecimal, because it
// holds a NUL) or b(lob, in hexadecimal). The first field names the operation.
//
// A reply is one line of JSON: {"value": ...}, {"error": [...]}, or {"call": [...]}
// when SQL calls a JavaScript function. Requests then go on until a "return" or "throw" answers it.
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char **fields;
  size_t count;
} Request;

// Serves standard input until it ends.
void node_serve(void);

// False at the end of the input.
bool request_read(Request *request);
void request_free(Request *request);
// A field's value. A field that is not there is empty, or 0.
const char *request_text(const Request *request, size_t index);
sqlite3_int64 request_integer(const Request *request, size_t index);
int field_bind(char *field, sqlite3_stmt *statement, int index);
void field_return(char *field, sqlite3_context *context);

// NULL is written as null.
void json_string(sqlite3_str *json, const char *text, int size);
// A blob is ["b", hexadecimal]. An integer is ["i", digits] if `as_bigint`, or if it is too large.
void json_value(sqlite3_str *json, sqlite3_value *value, bool as_bigint);
// Writes {"key": json}, and frees `json`.
void reply_send(const char *key, sqlite3_str *json);
