// A request as it is sent, and a response's headers as the script gets them.
#include "gate/http/http.h"

#include "gate/policy/places.h"

enum { HEADERS_SIZE_MAX = 64 << 10 };

// The client frames each message and keeps its connections itself.
static const char FRAMING[] = " connection content-length expect keep-alive proxy-authorization "
                              "proxy-connection te trailer transfer-encoding upgrade ";
// A server or a proxy would serve another place than the one that was checked.
static const char REROUTING[] =
    " host forwarded x-forwarded-host x-forwarded-uri x-host x-original-url x-rewrite-url ";

bool http_is_token(AmlaBytes text) {
  for (size_t at = 0; at < text.size; at++)
    if (text.data[at] <= ' ' || text.data[at] > '~') return false;
  return text.size && bytes_span(text, "\"(),/:;<=>?@[\\]{}") == text.size;
}

// CGI and its heirs read "_" as "-".
static bool names_match(AmlaBytes a, AmlaBytes b) {
  if (a.size != b.size) return false;
  for (size_t at = 0; at < a.size; at++)
    if ((a.data[at] == '_' ? '-' : byte_lower(a.data[at])) !=
        (b.data[at] == '_' ? '-' : byte_lower(b.data[at])))
      return false;
  return true;
}

bool http_name_is_among(AmlaBytes name, const char *names) {
  for (AmlaBytes rest = bytes_from(names + 1), known; bytes_split(&rest, ' ', &known);)
    if (names_match(name, known)) return true;
  return false;
}

bool http_check_header(AmlaBytes name, const Json *value, AmlaError *error) {
  AmlaBytes text = json_string(value);
  if (!http_is_token(name))
    return fail(error, AMLA_ERROR_INVALID,
                "a header's name must be a word of ASCII, with no space or colon");
  bool is_plain = text.data != NULL;
  for (size_t at = 0; at < text.size; at++)
    is_plain &= ((uint8_t)text.data[at] >= ' ' && text.data[at] != 0x7F) || text.data[at] == '\t';
  return is_plain || fail(error, AMLA_ERROR_INVALID,
                          "the header %.*s must be a string with no line end or control character",
                          BYTES_ARG(bytes_clip(name, 80)));
}

static void write_escaped(Text *out, AmlaBytes text) {
  for (size_t at = 0; at < text.size; at++) {
    uint8_t byte = (uint8_t)text.data[at];
    if (byte <= ' ' || byte > '~')
      text_printf(out, "%%%02X", byte);
    else
      text_char(out, (char)byte);
  }
}

// The path is sent as it was judged, since a server need not resolve "..".
static void write_url(Text *out, AmlaBytes url) {
  url.size = bytes_span(url, "#");
  AmlaBytes place = {url.data, bytes_span(url, "?")};
  Text resolved = {0};
  place_write_url(&resolved, place);
  size_t slashes = 0;
  for (size_t at = 0; at < resolved.size; at++) slashes += resolved.data[at] == '/';
  bool is_folder = slashes == 3 || bytes_end(place, BYTES("/")) || bytes_end(place, BYTES("/.")) ||
                   bytes_end(place, BYTES("/.."));
  resolved.size -= !is_folder;
  write_escaped(out, text_view(&resolved));
  write_escaped(out, bytes_drop(url, place.size));
  text_free(&resolved);
}

static Json *find_header(const Json *headers, AmlaBytes name) {
  JSON_EACH_KEY (key, (Json *)headers)
    if (names_match(json_string(key), name)) return key;
  return NULL;
}

// The name in the operator's headers for the longest prefix that has it.
static Json *find_added(const AmlaHttp *http, AmlaBytes url, AmlaBytes name) {
  Json *found = NULL;
  size_t longest = 0;
  JSON_EACH_KEY (key, http->headers) {
    AmlaBytes prefix = json_string(key);
    Json *header = prefix.size > longest ? find_header(key->next, name) : NULL;
    if (!header || !place_has(PLACE_URL, prefix, url)) continue;
    found = header;
    longest = prefix.size;
  }
  return found;
}

static void write_pair(Text *list, AmlaBytes name, AmlaBytes value) {
  text_put(list, list->data[list->size - 1] == '[' ? "[" : ",[");
  text_quoted(list, name);
  text_char(list, ',');
  text_quoted(list, value);
  text_char(list, ']');
}

static bool is_own_host(AmlaBytes name, AmlaBytes value, AmlaBytes url) {
  AmlaBytes rest = bytes_drop(url, bytes_span(url, ":") + strlen("://"));
  AmlaBytes port = bytes_start(url, BYTES("https")) ? BYTES(":443") : BYTES(":80");
  if (bytes_end(value, port)) value.size -= port.size;
  return names_match(name, BYTES("host")) &&
         names_match(value, (AmlaBytes){rest.data, bytes_span(rest, "/")});
}

static bool write_headers(Text *out, const AmlaHttp *http, AmlaBytes url, const Json *given,
                          AmlaError *error) {
  size_t size = 0;
  JSON_EACH_KEY (key, (Json *)given) {
    AmlaBytes name = json_string(key), value = json_string(key->next);
    if ((size += name.size + value.size) > HEADERS_SIZE_MAX)
      return fail(error, AMLA_ERROR_INVALID, "the headers are over their limit of %d bytes",
                  HEADERS_SIZE_MAX);
    if (!http_check_header(name, key->next, error)) return false;
    if (http_name_is_among(name, FRAMING) || is_own_host(name, value, url) ||
        find_added(http, url, name))
      continue;
    if (http_name_is_among(name, REROUTING))
      return fail(error, AMLA_ERROR_INVALID,
                  "the header %.*s cannot be set: the URL alone says where a request goes",
                  BYTES_ARG(name));
    // These are the codings that every host's client can undo.
    if (names_match(name, BYTES("accept-encoding")) && !bytes_are(value, "identity"))
      value = BYTES("gzip, deflate");
    write_pair(out, name, value);
  }
  JSON_EACH_KEY (prefix, http->headers)
    JSON_EACH_KEY (name, prefix->next)
      if (find_added(http, url, json_string(name)) == name)
        write_pair(out, json_string(name), json_string(name->next));
  return true;
}

static bool write_request(Text *out, const AmlaHttp *http, const Json *call, AmlaError *error) {
  AmlaBytes given = json_string(json_get(call, "url"));
  Json *headers = json_get(call, "headers");
  Text text = {0};
  bool is_allowed = given.data && http_allows(http->settings, call, &text);
  if (!is_allowed) {
    fail(error, AMLA_ERROR_INVALID, "%s", given.data ? text_string(&text) : "there is no URL");
  } else {
    write_url(&text, given);
    Json *coding = find_header(headers, BYTES("accept-encoding"));
    // A secret could not be found in a body that stayed compressed.
    bool decodes =
        http->secrets.size || (coding && !yyjson_mut_equals_str(coding->next, "identity"));
    text_printf(out, "{\"decodes\":%s,\"prefix\":", decodes ? "true" : "false");
    text_quoted(out, http_find_prefix(http->urls, given));
    text_put(out, ",\"url\":");
    text_quoted(out, text_view(&text));
    text_put(out, ",\"headers\":[");
    is_allowed = write_headers(out, http, text_view(&text), headers, error);
    text_put(out, "]}");
  }
  text_free(&text);
  return is_allowed;
}

AmlaBytes amla_http_prepare(const AmlaHttp *http, AmlaBytes call, AmlaError *error) {
  Document *document = document_new();
  Json *arguments = json_parse(document, call, error);
  Text out = {0};
  if (!arguments || !write_request(&out, http, arguments, error)) text_free(&out);
  yyjson_mut_doc_free(document);
  return (AmlaBytes){out.data, out.size};
}

// Without secrets. What is not UTF-8 is Latin-1.
static void write_field(Text *out, const AmlaHttp *http, AmlaBytes field) {
  Text scrubbed = {0};
  if (http_scrub(http, field, &scrubbed)) field = text_view(&scrubbed);
  bool is_utf8 = bytes_are_utf8(field);
  for (size_t at = 0; at < field.size; at++) {
    uint8_t byte = (uint8_t)field.data[at];
    if (is_utf8 || byte < 0x80)
      text_char(out, (char)byte);
    else
      text_add(out, (uint8_t[]){0xC0 | byte >> 6, 0x80 | (byte & 0x3F)}, 2);
  }
  text_free(&scrubbed);
}

// By the name in lower case, with the values of a repeated header joined.
static void add_to_map(Document *document, Json *map, AmlaBytes name, AmlaBytes value) {
  Text key = {0}, joined = {0};
  text_lower(&key, name);
  Json *earlier = json_member(map, text_view(&key));
  if (earlier) text_printf(&joined, "%.*s, ", BYTES_ARG(json_string(earlier)));
  text_bytes(&joined, value);
  yyjson_mut_obj_put(map, must(yyjson_mut_strncpy(document, text_string(&key), key.size)),
                     must(yyjson_mut_strncpy(document, text_string(&joined), joined.size)));
  text_free(&key);
  text_free(&joined);
}

AmlaBytes amla_http_headers(const AmlaHttp *http, AmlaBytes fields, int64_t size, bool decodes) {
  Document *document = document_new();
  Json *map = must(yyjson_mut_obj(document));
  Text out = {0}, name = {0}, value = {0};
  text_put(&out, "{\"raw_headers\":[");
  for (AmlaBytes given_name, given; bytes_split(&fields, '\n', &given_name);) {
    if (!bytes_split(&fields, '\n', &given)) given = BYTES("");
    if (decodes && size >= 0 && names_match(given_name, BYTES("content-encoding")) &&
        http_name_is_among(given, " gzip deflate br zstd "))
      continue;
    name.size = value.size = 0;
    write_field(&name, http, given_name);
    if (size >= 0 && names_match(given_name, BYTES("content-length")))
      text_decimal(&value, (uint64_t)size);
    else
      write_field(&value, http, given);
    write_pair(&out, text_view(&name), text_view(&value));
    add_to_map(document, map, text_view(&name), text_view(&value));
  }
  text_put(&out, "],\"headers\":");
  json_write(&out, map);
  text_char(&out, '}');
  text_free(&name);
  text_free(&value);
  yyjson_mut_doc_free(document);
  return text_view(&out);
}
