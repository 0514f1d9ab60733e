// What curl sends: -d and its kin, and the multipart forms of -F.
#include "curl.h"

#include <sys/random.h>

static int read_data(const Curl *curl, const char *path, Text *out) {
  if (read_whole(path, out)) return CURL_OK;
  return curl_complain(curl, CURL_READ, "Failed to open/read local data from %s", path);
}

// TEXT, =TEXT, NAME=TEXT, @FILE or NAME@FILE.
static int add_encoded(const Curl *curl, const char *given, Text *out) {
  const char *mark = strchr(given, '=');
  if (!mark) mark = strchr(given, '@');
  Text content = {0}, escaped = {0};
  int code = mark && *mark == '@' ? read_data(curl, mark + 1, &content) : CURL_OK;
  if (!mark || *mark == '=') text_put(&content, mark ? mark + 1 : given);
  if (mark && mark > given) text_printf(out, "%.*s=", (int)(mark - given), given);
  write_escaped(&escaped, text_view(&content), "-._~ ");
  for (size_t at = 0; at < escaped.size; at++)
    text_char(out, escaped.data[at] == ' ' ? '+' : escaped.data[at]);
  text_free(&content);
  text_free(&escaped);
  return code;
}

static int add_data(Curl *curl, Word word, Text *out) {
  bool is_json = strcmp(word.option, "json") == 0;
  curl->is_json |= is_json;
  if (out->size && !is_json) text_char(out, '&');
  if (strcmp(word.option, "data-urlencode") == 0) return add_encoded(curl, word.text, out);
  if (*word.text != '@' || strcmp(word.option, "data-raw") == 0) {
    text_put(out, word.text);
    return CURL_OK;
  }
  size_t kept = out->size;
  int code = read_data(curl, word.text + 1, out);
  if (is_json || strcmp(word.option, "data-binary") == 0) return code;
  for (size_t at = kept; at < out->size; at++)
    if (!strchr("\r\n", out->data[at])) out->data[kept++] = out->data[at];
  out->size = kept;
  return code;
}

static const char *type_of(AmlaBytes name) {
  static const char *const types[][2] = {{".gif", "image/gif"},       {".jpg", "image/jpeg"},
                                         {".jpeg", "image/jpeg"},     {".png", "image/png"},
                                         {".svg", "image/svg+xml"},   {".txt", "text/plain"},
                                         {".htm", "text/html"},       {".html", "text/html"},
                                         {".pdf", "application/pdf"}, {".xml", "application/xml"}};
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    size_t size = strlen(types[i][0]);
    if (name.size >= size && equal_in_any_case(bytes_drop(name, name.size - size), types[i][0]))
      return types[i][1];
  }
  return NULL;
}

// Up to a ";", or in double quotes.
static void take_word(AmlaBytes *rest, Text *out) {
  out->size = 0;
  if (bytes_start(*rest, BYTES("\""))) {
    size_t at = 1;
    for (; at < rest->size && rest->data[at] != '"'; at++) {
      at += rest->data[at] == '\\' && at + 1 < rest->size && strchr("\"\\", rest->data[at + 1]);
      text_char(out, rest->data[at]);
    }
    if (at < rest->size) {
      *rest = bytes_drop(*rest, at + 1);
      text_string(out);
      return;
    }
    out->size = 0;
  }
  size_t size = bytes_span(*rest, ";");
  text_bytes(out, trim((AmlaBytes){rest->data, size}));
  text_string(out);
  *rest = bytes_drop(*rest, size);
}

static void write_quoted(Text *out, const char *key, AmlaBytes text) {
  text_printf(out, "; %s=\"", key);
  for (size_t at = 0; at < text.size; at++) {
    if (strchr("\"\r\n", text.data[at]))
      text_printf(out, "%%%02X", text.data[at]);
    else
      text_char(out, text.data[at]);
  }
  text_char(out, '"');
}

typedef struct {
  char source; // '@', '<' or 0
  Text content, type, file_name;
} Field;

static int read_field(const Curl *curl, AmlaBytes rest, Field *field) {
  if (rest.size && strchr("@<", *rest.data)) field->source = *rest.data;
  rest = bytes_drop(rest, field->source != 0);
  take_word(&rest, &field->content);
  while (rest.size) {
    rest = trim(bytes_drop(rest, 1));
    if (bytes_start(rest, BYTES("filename="))) {
      rest = bytes_drop(rest, strlen("filename="));
      take_word(&rest, &field->file_name);
    } else if (bytes_start(rest, BYTES("type="))) {
      rest = bytes_drop(rest, strlen("type="));
      take_word(&rest, &field->type);
    } else if (field->type.size) {
      size_t size = bytes_span(rest, ";");
      text_printf(&field->type, ";%.*s", (int)size, rest.data);
      rest = bytes_drop(rest, size);
    } else if (rest.size) {
      return curl_complain(curl, CURL_USAGE,
                           "after ; a field takes only type= and filename=; "
                           "--form-string sends a text as it is");
    }
  }
  return CURL_OK;
}

static int add_field(Curl *curl, Word word) {
  const char *equals = strchr(word.text, '=');
  if (!equals) return curl_complain(curl, CURL_USAGE, "Illegally formatted input field");
  Field field = {0};
  int code = CURL_OK;
  if (strcmp(word.option, "form") == 0)
    code = read_field(curl, bytes_from(equals + 1), &field);
  else
    text_put(&field.content, equals + 1);
  const char *given = text_string(&field.content), *slash = strrchr(given, '/');
  if (field.source == '@' && !field.file_name.data)
    text_put(&field.file_name, slash ? slash + 1 : given);
  const char *type =
      field.type.size ? text_string(&field.type) : type_of(text_view(&field.file_name));
  if (!type && field.source == '@') type = type_of(bytes_from(given));
  if (!type && field.source == '@' && strcmp(given, "-") != 0) type = "application/octet-stream";
  Text *body = &curl->body;
  text_put(body, "Content-Disposition: form-data");
  write_quoted(body, "name", (AmlaBytes){word.text, (size_t)(equals - word.text)});
  if (field.file_name.data) write_quoted(body, "filename", text_view(&field.file_name));
  if (type) text_printf(body, "\r\nContent-Type: %s", type);
  text_put(body, "\r\n\r\n");
  if (!field.source) text_put(body, given);
  if (field.source && !code) code = read_data(curl, given, body);
  text_free(&field.content);
  text_free(&field.type);
  text_free(&field.file_name);
  return code;
}

static int make_form(Curl *curl) {
  uint64_t random;
  getrandom(&random, sizeof random, 0);
  char boundary[48];
  snprintf(boundary, sizeof boundary, "------------------------%016llx",
           (unsigned long long)random);
  int code = CURL_OK;
  for (size_t i = 0; i < curl->form.count && !code; i++) {
    text_printf(&curl->body, "--%s\r\n", boundary);
    code = add_field(curl, curl->form.items[i]);
    text_put(&curl->body, "\r\n");
  }
  text_printf(&curl->body, "--%s--\r\n", boundary);
  curl->body_type = format_new("multipart/form-data; boundary=%s", boundary);
  return code;
}

int curl_make_body(Curl *curl) {
  int code = CURL_OK;
  Text *query = &curl->added_query;
  for (size_t i = 0; i < curl->data.count && !code; i++)
    code = add_data(curl, curl->data.items[i], curl->get ? query : &curl->body);
  for (size_t i = 0; i < curl->query.count && !code; i++) {
    const char *text = curl->query.items[i].text;
    if (query->size) text_char(query, '&');
    if (*text == '+')
      text_put(query, text + 1);
    else
      code = add_encoded(curl, text, query);
  }
  curl->has_body = curl->form.count || (curl->data.count && !curl->get);
  curl->body_type = curl->is_json ? "application/json" : "application/x-www-form-urlencoded";
  return code || !curl->form.count ? code : make_form(curl);
}
