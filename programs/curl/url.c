#include "url.h"

#include <ctype.h>

#define PRINTABLE "!\"#$%&'()*+,-./:;<=>?@[]^_`{|}~"

static AmlaBytes take_until(AmlaBytes *text, const char *stops) {
  AmlaBytes taken = {text->data, bytes_span(*text, stops)};
  *text = bytes_drop(*text, taken.size);
  return taken;
}

static char *copy_escaped(AmlaBytes text) {
  Text out = {0};
  write_escaped(&out, text, PRINTABLE);
  text_string(&out);
  return out.data;
}

static char *copy_or_null(const char *text) { return text ? copy_new(bytes_from(text)) : NULL; }

// `path` starts with "/".
static char *without_dots(AmlaBytes path) {
  Text out = {0};
  while (path.size) {
    path = bytes_drop(path, 1);
    AmlaBytes segment = take_until(&path, "/");
    bool goes_up = bytes_are(segment, ".."), is_dots = goes_up || bytes_are(segment, ".");
    while (goes_up && out.size && out.data[--out.size] != '/') continue;
    if (!is_dots || !path.size) text_char(&out, '/');
    if (!is_dots) write_escaped(&out, segment, PRINTABLE);
  }
  if (!out.size) text_char(&out, '/');
  text_string(&out);
  return out.data;
}

static size_t scheme_size(const char *text, bool needs_slash) {
  size_t size = 0;
  while (isalpha((uint8_t)text[size]) ||
         (size && text[size] && strchr("0123456789+-.", text[size])))
    size++;
  return text[size] == ':' && (!needs_slash || text[size + 1] == '/') ? size : 0;
}

static void read_authority(Url *url, AmlaBytes text) {
  const char *at = memrchr(text.data, '@', text.size);
  size_t user_size = at ? (size_t)(at - text.data) : 0;
  if (at) url->user = copy_new((AmlaBytes){text.data, user_size});
  url->authority = copy_new(bytes_drop(text, at ? user_size + 1 : 0));
}

bool url_parse(Url *url, const Url *base, const char *text) {
  *url = (Url){0};
  size_t size = scheme_size(text, !base);
  url->scheme =
      size ? copy_new((AmlaBytes){text, size}) : copy_or_null(base ? base->scheme : "http");
  for (char *letter = url->scheme; *letter; letter++) *letter = byte_lower(*letter);
  AmlaBytes rest = bytes_from(text + size + (size > 0));
  bool has_slashes = bytes_start(rest, BYTES("//"));
  if (has_slashes) rest = bytes_drop(rest, 2);
  if (has_slashes || size || !base) {
    read_authority(url, take_until(&rest, "/?#"));
    base = NULL;
  } else {
    url->user = copy_or_null(base->user);
    url->authority = copy_or_null(base->authority);
  }
  AmlaBytes given = take_until(&rest, "?#");
  Text path = {0};
  if (base && !bytes_start(given, BYTES("/")))
    text_add(&path, base->path, strlen(base->path) - (given.size ? strlen(url_file(base)) : 0));
  text_bytes(&path, given);
  url->path = without_dots(text_view(&path));
  text_free(&path);
  if (bytes_start(rest, BYTES("?")))
    url->query = copy_escaped(bytes_drop(take_until(&rest, "#"), 1));
  else if (base && !given.size)
    url->query = copy_or_null(base->query);
  if (rest.size) url->fragment = copy_new(bytes_drop(rest, 1));
  return !url_is_web(url) || (url_host(url).size && url_port(url) >= 0);
}

void url_free(Url *url) {
  char *parts[] = {url->scheme, url->user, url->authority, url->path, url->query, url->fragment};
  for (size_t i = 0; i < COUNT_OF(parts); i++) free(parts[i]);
  *url = (Url){0};
}

char *url_text(const Url *url) {
  return format_new("%s://%s%s%s%s", url->scheme, url->authority, url->path, url->query ? "?" : "",
                    url->query ? url->query : "");
}

void url_add_query(Url *url, AmlaBytes query) {
  if (!query.size) return;
  bool has_one = url->query && *url->query;
  char *earlier = url->query;
  url->query = format_new("%s%s%.*s", has_one ? earlier : "", has_one ? "&" : "", BYTES_ARG(query));
  free(earlier);
}

bool url_is_web(const Url *url) {
  return strcmp(url->scheme, "http") == 0 || strcmp(url->scheme, "https") == 0;
}

AmlaBytes url_host(const Url *url) {
  const char *bracket = url->authority[0] == '[' ? strchr(url->authority, ']') : NULL;
  return (AmlaBytes){url->authority, bracket ? (size_t)(bracket - url->authority) + 1
                                             : strcspn(url->authority, ":")};
}

// -1 if it is not one.
int url_port(const Url *url) {
  const char *rest = url->authority + url_host(url).size;
  if (!*rest) return strcmp(url->scheme, "https") == 0 ? 443 : 80;
  char *end;
  long port = strtol(rest + 1, &end, 10);
  return *rest == ':' && isdigit((uint8_t)rest[1]) && !*end && port <= UINT16_MAX ? (int)port : -1;
}

bool url_same_origin(const Url *a, const Url *b) {
  AmlaBytes host = url_host(a);
  return strcmp(a->scheme, b->scheme) == 0 && url_port(a) == url_port(b) &&
         host.size == url_host(b).size && strncasecmp(host.data, b->authority, host.size) == 0;
}

const char *url_file(const Url *url) { return strrchr(url->path, '/') + 1; }
