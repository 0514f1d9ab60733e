// What the operator allows, and the definition of the tool that follows from it.
#include "gate/http/http.h"

#include "gate/policy/places.h"

#define HEADER_PAIRS "{\"type\":\"array\",\"items\":{\"type\":\"array\",\"items\":" STRING "}}"
#define HEADER_MAP "{\"type\":\"object\",\"additionalProperties\":" STRING "}"
#define STRING "{\"type\":\"string\"}"

static const char PARAMETERS[] =
    "{\"type\":\"object\",\"properties\":{\"url\":" STRING ","
    "\"method\":{\"type\":\"string\",\"default\":\"GET\"},\"headers\":" HEADER_MAP ","
    "\"body\":" STRING ",\"body_base64\":{\"type\":\"string\",\"contentEncoding\":\"base64\","
    "\"description\":\"In place of body, for bytes\"}},"
    "\"required\":[\"url\"],\"additionalProperties\":false}";

static const char RETURNS[] =
    "{\"type\":\"object\",\"properties\":{\"status\":{\"type\":\"integer\"},\"reason\":" STRING ","
    "\"version\":" STRING ",\"url\":" STRING ",\"headers\":" HEADER_MAP ","
    "\"raw_headers\":" HEADER_PAIRS ",\"body\":" STRING ",\"body_base64\":{\"type\":\"string\","
    "\"description\":\"In place of body, if that is not text\"}},"
    "\"required\":[\"status\",\"reason\",\"version\",\"url\",\"headers\",\"raw_headers\"]}";

static bool is_web_url(AmlaBytes url) {
  AmlaBytes scheme = {url.data, bytes_span(url, ":")};
  Text resolved = {0};
  bool is_url = http_name_is_among(scheme, " http https ") && place_write_url(&resolved, url);
  text_free(&resolved);
  return is_url;
}

static bool check_prefix(AmlaBytes prefix, AmlaError *error) {
  if (!prefix.data) return fail(error, AMLA_ERROR_INVALID, "a URL to allow must be a string");
  // It is not quoted, since a user's name or a query may be a secret.
  return (!place_unmet_need(PLACE_URL, prefix) && is_web_url(prefix)) ||
         fail(error, AMLA_ERROR_INVALID,
              "a URL to allow must be like \"https://example.com/v1/\": http or https, with a "
              "host in ASCII and no user, query or wildcard. \"*\" alone allows every public one");
}

static bool is_method(AmlaBytes method) {
  return http_is_token(method) && bytes_span(method, "abcdefghijklmnopqrstuvwxyz") == method.size &&
         !bytes_are(method, "CONNECT");
}

bool http_check_allowance(const Json *allowance, AmlaError *error) {
  Json *urls = json_get(allowance, "urls"), *methods = json_get(allowance, "methods");
  if (!yyjson_mut_arr_size(urls) || !yyjson_mut_arr_size(methods))
    return fail(error, AMLA_ERROR_INVALID,
                "the http tool needs lists of URLs and methods to allow");
  JSON_EACH_ITEM (url, urls)
    if (!bytes_are(json_string(url), HTTP_ANY_URL) && !check_prefix(json_string(url), error))
      return false;
  JSON_EACH_ITEM (method, methods)
    if (!is_method(json_string(method)))
      return fail(error, AMLA_ERROR_INVALID, "\"%.*s\" is not a method that can be allowed",
                  BYTES_ARG(bytes_clip(json_string(method), 40)));
  return true;
}

AmlaBytes http_find_prefix(const Json *urls, AmlaBytes url) {
  AmlaBytes best = {0};
  JSON_EACH_ITEM (item, (Json *)urls) {
    AmlaBytes prefix = json_string(item);
    if (prefix.size > best.size &&
        (bytes_are(prefix, HTTP_ANY_URL) ? is_web_url(url) : place_has(PLACE_URL, prefix, url)))
      best = prefix;
  }
  return best;
}

static void write_list(Text *out, const Json *list) {
  JSON_EACH_ITEM (item, (Json *)list) {
    AmlaBytes text = json_string(item);
    text_bytes(out, bytes_are(text, HTTP_ANY_URL) ? BYTES("any public http or https host") : text);
    if (item != item_last) text_put(out, ", ");
  }
}

static bool has_method(const Json *methods, AmlaBytes method) {
  JSON_EACH_ITEM (item, (Json *)methods)
    if (bytes_equal(json_string(item), method)) return true;
  return false;
}

// Many servers take the method from one of these headers.
static bool allows_overrides(const Json *methods, const Json *headers) {
  const char *names = " x-http-method-override x-http-method x-method-override ";
  JSON_EACH_KEY (name, (Json *)headers)
    if (http_name_is_among(json_string(name), names) &&
        !has_method(methods, json_string(name->next)))
      return false;
  return true;
}

bool http_allows(const Json *allowance, const Json *arguments, Text *rule) {
  Json *urls = json_get(allowance, "urls"), *methods = json_get(allowance, "methods");
  Json *method = json_get(arguments, "method");
  AmlaBytes url = json_string(json_get(arguments, "url"));
  // What is missing or of the wrong type is for the schema to refuse.
  if (url.data && !http_find_prefix(urls, url).data) {
    text_put(rule, "the URL must be a plain one under ");
    write_list(rule, urls);
    text_put(rule, "; the operator can allow others with http_tool([URL]) or --allow-url URL");
    return false;
  }
  if (has_method(methods, method ? json_string(method) : BYTES("GET")) &&
      allows_overrides(methods, json_get(arguments, "headers")))
    return true;
  text_put(rule, "the method must be one of ");
  write_list(rule, methods);
  text_put(rule, "; the operator can allow others with http_tool(methods=) or --allow-method");
  return false;
}

// Headers that are given for all prefixes are listed under each. "*" never gets any.
static bool spread_headers(AmlaHttp *http, AmlaError *error) {
  Json *given = json_get(http->settings, "headers");
  bool are_by_prefix = false;
  JSON_EACH_KEY (key, given) are_by_prefix |= yyjson_mut_is_obj(key->next);
  http->headers = given;
  if (!given || yyjson_mut_is_null(given) || are_by_prefix) return true;
  if (!yyjson_mut_is_obj(given))
    return fail(error, AMLA_ERROR_INVALID, "headers must map names to values, or URLs to those");
  http->headers = must(yyjson_mut_obj(http->document));
  JSON_EACH_ITEM (url, http->urls)
    if (!bytes_are(json_string(url), HTTP_ANY_URL))
      json_set(http->document, http->headers, json_string(url),
               must(yyjson_mut_val_mut_copy(http->document, given)));
  return yyjson_mut_obj_size(http->headers) || !yyjson_mut_obj_size(given) ||
         fail(error, AMLA_ERROR_INVALID,
              "headers would go to every host; map a URL to the headers that are for it");
}

static bool read_headers(AmlaHttp *http, AmlaError *error) {
  JSON_EACH_KEY (key, http->headers) {
    AmlaBytes prefix = json_string(key);
    if (!yyjson_mut_is_obj(key->next) || bytes_are(prefix, HTTP_ANY_URL))
      return fail(error, AMLA_ERROR_INVALID,
                  "headers must map names to values, or else only whole URLs to such mappings");
    if (!check_prefix(prefix, error)) return false;
    bool is_reachable = http_find_prefix(http->urls, prefix).data;
    JSON_EACH_ITEM (url, http->urls) is_reachable |= place_has(PLACE_URL, prefix, json_string(url));
    if (!is_reachable)
      return fail(error, AMLA_ERROR_INVALID, "there are headers for %.*s, which is not allowed",
                  BYTES_ARG(prefix));
    JSON_EACH_KEY (name, key->next) {
      if (!http_check_header(json_string(name), name->next, error)) return false;
      http_note_secrets(&http->secrets, json_string(name), json_string(name->next));
    }
  }
  return true;
}

AmlaHttp *amla_http_new(AmlaBytes settings, AmlaError *error) {
  AmlaHttp *http = NEW(AmlaHttp);
  http->document = document_new();
  http->settings = json_parse(http->document, settings, error);
  http->urls = json_get(http->settings, "urls");
  http->methods = json_get(http->settings, "methods");
  if (http->settings && http_check_allowance(http->settings, error) &&
      spread_headers(http, error) && read_headers(http, error) &&
      http_read_networks(&http->networks, json_get(http->settings, "allow_private"), error))
    return http;
  amla_http_free(http);
  return NULL;
}

void amla_http_free(AmlaHttp *http) {
  if (!http) return;
  yyjson_mut_doc_free(http->document);
  text_free(&http->networks);
  text_free(&http->secrets);
  free(http);
}

AmlaBytes amla_http_definition(const AmlaHttp *http) {
  Text description = {0}, out = {0};
  text_put(&description, "HTTP for curl, wget, fetch, urllib and requests, which work as usual: ");
  write_list(&description, http->methods);
  text_put(&description, " under ");
  write_list(&description, http->urls);
  text_put(&description, ".");
  if (http->secrets.size) text_put(&description, " Credentials are added for you.");
  text_put(&description, " Called directly, it makes one request and follows no redirect.");
  text_put(&out, "{\"name\":\"http\",\"description\":");
  text_quoted(&out, text_view(&description));
  text_printf(&out, ",\"parameters\":%s,\"returns\":%s,\"http\":{\"urls\":", PARAMETERS, RETURNS);
  json_write(&out, http->urls);
  text_put(&out, ",\"methods\":");
  json_write(&out, http->methods);
  text_put(&out, "}}");
  text_free(&description);
  return text_view(&out);
}
