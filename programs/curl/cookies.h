// Cookies by RFC 6265, and Netscape's file of them.
#pragma once

#include "exchange.h"

// All zero is empty.
typedef struct {
  struct Cookie *first;
} Jar;

// A file that is missing has none.
void jar_load(Jar *jar, const char *path);
// Those that have no expiry are saved only `with_session`. "-" is standard output.
bool jar_save(const Jar *jar, const char *path, bool with_session);
void jar_take(Jar *jar, const Url *url, const Response *response);
// Adds a Cookie header, if any are for that URL.
void jar_offer(const Jar *jar, const Url *url, Headers *headers);
