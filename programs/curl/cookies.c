#include "cookies.h"

#include "program.h"

#include <time.h>

#define HTTP_ONLY "#HttpOnly_"

// The jar has those with the longest paths first.
typedef struct Cookie {
  struct Cookie *next;
  char *domain, *path, *name, *value;
  bool has_subdomains, is_secure, is_http_only;
  long long expires; // 0 for the session's end
} Cookie;

static void cookie_free(Cookie *cookie) {
  free(cookie->domain);
  free(cookie->path);
  free(cookie->name);
  free(cookie->value);
}

static bool is_live(const Cookie *cookie) {
  return !cookie->expires || cookie->expires > time(NULL);
}

static void store(Jar *jar, Cookie cookie) {
  Cookie **link = &jar->first;
  for (; *link && strlen((*link)->path) >= strlen(cookie.path); link = &(*link)->next) {
    Cookie *old = *link;
    program_work(1);
    if (strcmp(old->name, cookie.name) != 0 || strcmp(old->path, cookie.path) != 0 ||
        strcasecmp(old->domain, cookie.domain) != 0)
      continue;
    cookie.next = old->next;
    cookie_free(old);
    *old = cookie;
    return;
  }
  cookie.next = *link;
  *(*link = NEW(Cookie)) = cookie;
}

static bool domain_has(const char *domain, AmlaBytes host, bool has_subdomains) {
  size_t size = strlen(domain);
  if (has_subdomains && host.size > size && host.data[host.size - size - 1] == '.')
    host = bytes_drop(host, host.size - size);
  return equal_in_any_case(host, domain);
}

static bool path_has(const char *outer, const char *path) {
  size_t size = strlen(outer);
  return size && strncmp(outer, path, size) == 0 &&
         (outer[size - 1] == '/' || path[size] == '/' || !path[size]);
}

static AmlaBytes without_dot(AmlaBytes domain) {
  return bytes_drop(domain, bytes_start(domain, BYTES(".")));
}

static long long read_date(const char *text) {
  static const char *const formats[] = {"%a, %d %b %Y %T", "%a, %d-%b-%y %T", "%a, %d-%b-%Y %T"};
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    struct tm parts = {0};
    if (strptime(text, formats[i], &parts)) return MAX(timegm(&parts), 1);
  }
  return 0;
}

static void replace(char **field, AmlaBytes value) {
  free(*field);
  *field = copy_new(value);
}

static void read_attributes(Cookie *cookie, AmlaBytes rest) {
  bool has_age = false;
  for (AmlaBytes value, name; bytes_split(&rest, ';', &value);) {
    if (!bytes_split(&value, '=', &name)) continue;
    name = trim(name);
    value = trim(value);
    char *text = copy_new(value);
    cookie->is_secure |= equal_in_any_case(name, "secure");
    cookie->is_http_only |= equal_in_any_case(name, "httponly");
    if (equal_in_any_case(name, "path") && *text == '/') replace(&cookie->path, value);
    if (equal_in_any_case(name, "expires") && !has_age) cookie->expires = read_date(text);
    if (equal_in_any_case(name, "max-age")) {
      long age = strtol(text, NULL, 10);
      cookie->expires = age > 0 ? time(NULL) + age : 1;
      has_age = true;
    }
    if (equal_in_any_case(name, "domain") && *text) {
      replace(&cookie->domain, without_dot(value));
      cookie->has_subdomains = strchr(cookie->domain, '.');
    }
    free(text);
  }
}

void jar_take(Jar *jar, const Url *url, const Response *response) {
  for (size_t i = 0; i < response->headers.count; i++) {
    const Header *header = &response->headers.items[i];
    AmlaBytes rest = bytes_from(header->value), value, name;
    if (strcasecmp(header->name, "set-cookie") != 0 || !bytes_split(&rest, ';', &value) ||
        !bytes_contain(value, BYTES("=")) || !bytes_split(&value, '=', &name))
      continue;
    AmlaBytes folder = {url->path, MAX((size_t)(url_file(url) - url->path) - 1, 1)};
    Cookie cookie = {NULL, copy_new(url_host(url)), copy_new(folder), copy_new(trim(name)),
                     copy_new(trim(value))};
    read_attributes(&cookie, rest);
    if (domain_has(cookie.domain, url_host(url), cookie.has_subdomains))
      store(jar, cookie);
    else
      cookie_free(&cookie);
  }
}

void jar_offer(const Jar *jar, const Url *url, Headers *headers) {
  Text line = {0};
  for (const Cookie *cookie = jar->first; cookie; cookie = cookie->next)
    if (is_live(cookie) && domain_has(cookie->domain, url_host(url), cookie->has_subdomains) &&
        path_has(cookie->path, url->path) &&
        (!cookie->is_secure || strcmp(url->scheme, "https") == 0))
      text_printf(&line, "%s%s=%s", line.size ? "; " : "", cookie->name, cookie->value);
  if (line.size) headers_add(headers, BYTES("Cookie"), text_view(&line));
  text_free(&line);
}

void jar_load(Jar *jar, const char *path) {
  enum { DOMAIN, SUBDOMAINS, PATH, SECURE, EXPIRES, NAME, FIELDS };
  Text file = {0};
  read_whole(path, &file);
  text_string(&file);
  for (AmlaBytes rest = text_view(&file), line; bytes_split(&rest, '\n', &line);) {
    bool is_http_only = bytes_start(line, BYTES(HTTP_ONLY));
    if (is_http_only) line = bytes_drop(line, strlen(HTTP_ONLY));
    AmlaBytes fields[FIELDS];
    int count = 0;
    while (count < FIELDS && bytes_split(&line, '\t', &fields[count])) count++;
    if (count < FIELDS || bytes_start(fields[DOMAIN], BYTES("#"))) continue;
    // wget writes a port after the domain.
    fields[DOMAIN].size = bytes_span(fields[DOMAIN], ":");
    store(jar, (Cookie){NULL, copy_new(without_dot(fields[DOMAIN])), copy_new(fields[PATH]),
                        copy_new(fields[NAME]), copy_new(trim(line)),
                        bytes_are(fields[SUBDOMAINS], "TRUE"), bytes_are(fields[SECURE], "TRUE"),
                        is_http_only, strtoll(fields[EXPIRES].data, NULL, 10)});
  }
  text_free(&file);
}

bool jar_save(const Jar *jar, const char *path, bool with_session) {
  FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
  if (!file) return false;
  fputs("# Netscape HTTP Cookie File\n\n", file);
  for (const Cookie *cookie = jar->first; cookie; cookie = cookie->next)
    if (is_live(cookie) && (with_session || cookie->expires))
      fprintf(file, "%s%s%s\t%s\t%s\t%s\t%lld\t%s\t%s\n", cookie->is_http_only ? HTTP_ONLY : "",
              cookie->has_subdomains ? "." : "", cookie->domain,
              cookie->has_subdomains ? "TRUE" : "FALSE", cookie->path,
              cookie->is_secure ? "TRUE" : "FALSE", cookie->expires, cookie->name, cookie->value);
  return (file == stdout ? fflush(file) : fclose(file)) == 0;
}
