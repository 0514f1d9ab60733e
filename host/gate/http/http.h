// The rules of the http tool: what may be asked, of which addresses, and what stays secret. Each
// host brings its own client. See docs/http.md.
#pragma once

#include "base/json.h"

// Immutable once made. A tool's definition has "urls" and "methods" too.
struct AmlaHttp {
  Document *document;
  Json *settings;
  Json *urls;    // prefixes, where "*" stands for every URL
  Json *methods; // in capitals
  Json *headers; // from prefixes to the headers that the host adds under them
  Text networks; // private ones that are allowed, as addresses.c keeps them
  Text secrets;  // each has a NUL after it
};

#define HTTP_ANY_URL "*"

// settings.c
bool http_check_allowance(const Json *allowance, AmlaError *error);
// Says in `rule` why a call with these arguments may not be made. It holds none of their values.
bool http_allows(const Json *allowance, const Json *arguments, Text *rule);
// The longest of the prefixes that the URL lies under, or else "*" if they have it. No data if
// there is neither.
AmlaBytes http_find_prefix(const Json *urls, AmlaBytes url);

// headers.c
bool http_check_header(AmlaBytes name, const Json *value, AmlaError *error);
bool http_is_token(AmlaBytes text);
// Whether `names`, which has a space on both sides of each, has it in any case.
bool http_name_is_among(AmlaBytes name, const char *names);

// addresses.c
bool http_read_networks(Text *networks, const Json *allow_private, AmlaError *error);

// secrets.c
void http_note_secrets(Text *secrets, AmlaBytes name, AmlaBytes value);
// False, having written nothing, if the data holds no secret.
bool http_scrub(const AmlaHttp *http, AmlaBytes data, Text *out);
