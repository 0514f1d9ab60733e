// One request and its response, which is one call of the http tool.
#pragma once

#include "options.h"
#include "url.h"

typedef struct {
  char *name, *value;
} Header;

typedef struct {
  Header *items;
  size_t count;
} Headers;

void headers_add(Headers *headers, AmlaBytes name, AmlaBytes value);
// The first with that name, or NULL.
const char *headers_get(const Headers *headers, const char *name);
void headers_remove(Headers *headers, const char *name);
// Unless the value is NULL. The others take the place of those with the same name.
void headers_set(Headers *headers, const char *name, const char *value);
void headers_set_basic(Headers *headers, AmlaBytes user_and_password);
// Lines such as "Name: value". "Name:" takes a header away, and "Name;" sends an empty one.
void headers_override(Headers *headers, const Words *lines);
void headers_free(Headers *headers);

typedef struct {
  const char *method;
  const Url *url;
  Headers headers;
  AmlaBytes body; // no data if there is none
} Request;

typedef enum {
  FAILURE_NONE,
  FAILURE_NOT_ALLOWED,
  FAILURE_NOT_FOUND,
  FAILURE_REFUSED,
  FAILURE_TIMEOUT,
  FAILURE_RESET,
  FAILURE_PROTOCOL,
  FAILURE_CERTIFICATE,
  FAILURE_TLS,
  FAILURE_TOO_LARGE,
  FAILURE_INVALID,
  FAILURE_OTHER,
  FAILURE_COUNT
} Failure;

// All zero is empty.
typedef struct {
  Failure failure;
  const char *message; // about a failure
  int status;
  const char *version, *reason;
  Headers headers;
  AmlaBytes body;
  char *answer; // what the texts above lie in
} Response;

// Returns an id for exchange_finish.
int exchange_start(const Request *request);
// Gives up after `seconds`, unless that is 0.
void exchange_finish(int id, double seconds, Response *response);
void response_free(Response *response);

// Where it redirects to, or NULL.
const char *response_location(const Response *response);
// Whether its body is the part of a file that starts there.
bool response_starts_at(const Response *response, long long offset);
// The status line and the headers, with `before` and `after` around each, and then an empty line
// if `after` is "\r\n".
void response_write_head(Text *out, const Response *response, const char *before,
                         const char *after);
// The name in Content-Disposition, without any folder. The caller's, or NULL.
char *response_file_name(const Response *response);
