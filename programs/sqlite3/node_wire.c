// Requests and replies, as node_server.h describes them.
#include "node_server.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SAFE_INTEGER 9007199254740991LL

bool request_read(Request *request) {
  *request = (Request){0};
  for (size_t room = 0;;) {
    char *field = NULL;
    size_t size = 0;
    ssize_t length = getdelim(&field, &size, '\0', stdin);
    if (length <= 1) {
      free(field);
      return length == 1;
    }
    if (request->count == room) {
      room = room * 2 + 16;
      request->fields = (char **)reallocarray((void *)request->fields, room, sizeof(char *));
      if (!request->fields) errx(1, "out of memory");
    }
    request->fields[request->count++] = field;
  }
}

void request_free(Request *request) {
  for (size_t i = 0; i < request->count; i++) free(request->fields[i]);
  free((void *)request->fields);
}

const char *request_text(const Request *request, size_t index) {
  return index < request->count ? request->fields[index] + 1 : "";
}

sqlite3_int64 request_integer(const Request *request, size_t index) {
  return strtoll(request_text(request, index), NULL, 10);
}

static int hex_digit(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

// Leaves a string's or a blob's bytes after the field's type, and returns their size.
static int decode(char *field) {
  char *data = field + 1;
  int size = (int)strlen(data);
  if (*field == 's') return size;
  for (int i = 0; i + 1 < size; i += 2)
    data[i / 2] = (char)(hex_digit(data[i]) * 16 + hex_digit(data[i + 1]));
  return size / 2;
}

int field_bind(char *field, sqlite3_stmt *statement, int index) {
  switch (*field) {
  case 'n': return sqlite3_bind_null(statement, index);
  case 'i': return sqlite3_bind_int64(statement, index, strtoll(field + 1, NULL, 10));
  case 'f': return sqlite3_bind_double(statement, index, strtod(field + 1, NULL));
  case 'b': return sqlite3_bind_blob(statement, index, field + 1, decode(field), SQLITE_TRANSIENT);
  default: return sqlite3_bind_text(statement, index, field + 1, decode(field), SQLITE_TRANSIENT);
  }
}

void field_return(char *field, sqlite3_context *context) {
  switch (*field) {
  case 'n': sqlite3_result_null(context); break;
  case 'i': sqlite3_result_int64(context, strtoll(field + 1, NULL, 10)); break;
  case 'f': sqlite3_result_double(context, strtod(field + 1, NULL)); break;
  case 'b': sqlite3_result_blob(context, field + 1, decode(field), SQLITE_TRANSIENT); break;
  default: sqlite3_result_text(context, field + 1, decode(field), SQLITE_TRANSIENT);
  }
}

void json_string(sqlite3_str *json, const char *text, int size) {
  if (!text) {
    sqlite3_str_appendall(json, "null");
    return;
  }
  const char *end = text + (size < 0 ? strlen(text) : (size_t)size);
  sqlite3_str_appendchar(json, 1, '"');
  while (text < end) {
    const char *start = text;
    while (text < end && (unsigned char)*text >= ' ' && *text != '"' && *text != '\\') text++;
    sqlite3_str_append(json, start, (int)(text - start));
    if (text < end) sqlite3_str_appendf(json, "\\u%04x", *text++);
  }
  sqlite3_str_appendchar(json, 1, '"');
}

static void json_blob(sqlite3_str *json, const unsigned char *bytes, int size) {
  static const char digits[] = "0123456789abcdef";
  sqlite3_str_appendall(json, "[\"b\",\"");
  for (int i = 0; i < size; i++)
    sqlite3_str_append(json, (char[]){digits[bytes[i] >> 4], digits[bytes[i] & 15]}, 2);
  sqlite3_str_appendall(json, "\"]");
}

static void json_float(sqlite3_str *json, double number) {
  // SQLite's own printf does not always give digits that read back as the same number.
  char text[32];
  snprintf(text, sizeof text, "%.17g", number);
  sqlite3_str_appendall(json, !isinf(number) ? text : number > 0 ? "1e999" : "-1e999");
}

void json_value(sqlite3_str *json, sqlite3_value *value, bool as_bigint) {
  int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) {
    sqlite3_int64 number = sqlite3_value_int64(value);
    bool is_plain = !as_bigint && number >= -MAX_SAFE_INTEGER && number <= MAX_SAFE_INTEGER;
    sqlite3_str_appendf(json, is_plain ? "%lld" : "[\"i\",\"%lld\"]", number);
  } else if (type == SQLITE_FLOAT) {
    json_float(json, sqlite3_value_double(value));
  } else if (type == SQLITE_BLOB) {
    const unsigned char *bytes = sqlite3_value_blob(value);
    json_blob(json, bytes, sqlite3_value_bytes(value));
  } else {
    const char *text = (const char *)sqlite3_value_text(value);
    json_string(json, text, sqlite3_value_bytes(value));
  }
}

void reply_send(const char *key, sqlite3_str *json) {
  if (sqlite3_str_errcode(json)) errx(1, "the result is too large");
  printf("{\"%s\":%s}\n", key, sqlite3_str_length(json) ? sqlite3_str_value(json) : "null");
  fflush(stdout);
  sqlite3_free(sqlite3_str_finish(json));
}
