#include "exchange.h"

#include "program.h"
#include "yyjson.h"

#define NO_TOOL                                                                                    \
  "this sandbox has no network: the operator can allow URLs with http_tool([URL]) or "             \
  "--allow-url URL, and `tool --list` shows the tools"

void headers_add(Headers *headers, AmlaBytes name, AmlaBytes value) {
  headers->items = must(reallocarray(headers->items, headers->count + 1, sizeof(Header)));
  headers->items[headers->count++] = (Header){copy_new(name), copy_new(value)};
}

const char *headers_get(const Headers *headers, const char *name) {
  program_work((int)headers->count);
  for (size_t i = 0; i < headers->count; i++)
    if (strcasecmp(headers->items[i].name, name) == 0) return headers->items[i].value;
  return NULL;
}

// A NULL name stands for all.
void headers_remove(Headers *headers, const char *name) {
  size_t kept = 0;
  program_work((int)headers->count);
  for (size_t i = 0; i < headers->count; i++) {
    Header header = headers->items[i];
    if (name && strcasecmp(header.name, name) != 0) {
      headers->items[kept++] = header;
    } else {
      free(header.name);
      free(header.value);
    }
  }
  headers->count = kept;
}

void headers_set(Headers *headers, const char *name, const char *value) {
  if (!value) return;
  headers_remove(headers, name);
  headers_add(headers, bytes_from(name), bytes_from(value));
}

void headers_set_basic(Headers *headers, AmlaBytes user_and_password) {
  Text value = {0};
  text_put(&value, "Basic ");
  write_base64(&value, user_and_password);
  headers_set(headers, "Authorization", text_string(&value));
  text_free(&value);
}

void headers_override(Headers *headers, const Words *lines) {
  for (size_t i = 0; i < lines->count; i++) {
    const char *line = lines->items[i].text;
    char *name = copy_new((AmlaBytes){line, strcspn(line, ":;")});
    if (line[strlen(name)]) headers_remove(headers, name);
    free(name);
  }
  for (size_t i = 0; i < lines->count; i++) {
    const char *line = lines->items[i].text, *mark = line + strcspn(line, ":;");
    AmlaBytes value = trim(bytes_from(mark + (*mark != '\0')));
    if (*mark == ':' ? value.size > 0 : *mark && !value.size)
      headers_add(headers, (AmlaBytes){line, (size_t)(mark - line)}, value);
  }
}

void headers_free(Headers *headers) {
  headers_remove(headers, NULL);
  free(headers->items);
  *headers = (Headers){0};
}

// The tool takes each name once, so the values of a repeated header are joined.
static void write_headers(Text *json, const Headers *headers) {
  Text value = {0};
  for (size_t i = 0; i < headers->count; i++) {
    const Header *header = &headers->items[i];
    if (headers_get(headers, header->name) != header->value) continue;
    value.size = 0;
    text_put(&value, header->value);
    for (const Header *later = header + 1; later < headers->items + headers->count; later++)
      if (strcasecmp(later->name, header->name) == 0)
        text_printf(&value, "%c %s", strcasecmp(later->name, "cookie") ? ',' : ';', later->value);
    if (i) text_char(json, ',');
    text_quoted(json, bytes_from(header->name));
    text_char(json, ':');
    text_quoted(json, text_view(&value));
  }
  text_free(&value);
}

int exchange_start(const Request *request) {
  Text json = {0};
  char *url = url_text(request->url);
  text_put(&json, "{\"method\":");
  text_quoted(&json, bytes_from(request->method));
  text_put(&json, ",\"url\":");
  text_quoted(&json, bytes_from(url));
  text_put(&json, ",\"headers\":{");
  write_headers(&json, &request->headers);
  text_char(&json, '}');
  AmlaBytes body = request->body;
  if (body.data && bytes_are_utf8(body) && !memchr(body.data, 0, body.size)) {
    text_put(&json, ",\"body\":");
    text_quoted(&json, body);
  } else if (body.data) {
    text_put(&json, ",\"body_base64\":\"");
    write_base64(&json, body);
    text_char(&json, '"');
  }
  text_char(&json, '}');
  int id = program_call_start(AMLA_REQUEST_CALL, "http", json.data, json.size, false);
  text_free(&json);
  free(url);
  return id;
}

static void set_failure(Response *response, Failure failure, const char *message) {
  response->failure = failure;
  response->message = message;
}

static void read_failure(Response *response, AmlaOutcome outcome) {
  static const char *const codes[FAILURE_COUNT] = {[FAILURE_NOT_FOUND] = "ENOTFOUND: ",
                                                   [FAILURE_REFUSED] = "ECONNREFUSED: ",
                                                   [FAILURE_TIMEOUT] = "ETIMEDOUT: ",
                                                   [FAILURE_RESET] = "ECONNRESET: ",
                                                   [FAILURE_PROTOCOL] = "EPROTO: ",
                                                   [FAILURE_CERTIFICATE] = "ECERT: ",
                                                   [FAILURE_TLS] = "ETLS: ",
                                                   [FAILURE_TOO_LARGE] = "EFBIG: ",
                                                   [FAILURE_INVALID] = "EINVAL: "};
  const char *text = response->answer;
  set_failure(response, outcome == AMLA_OUTCOME_DENIED ? FAILURE_NOT_ALLOWED : FAILURE_OTHER, text);
  if (outcome == AMLA_OUTCOME_UNKNOWN_TOOL) set_failure(response, FAILURE_NOT_ALLOWED, NO_TOOL);
  for (Failure failure = 0; failure < FAILURE_COUNT; failure++)
    if (codes[failure] && bytes_start(bytes_from(text), bytes_from(codes[failure])))
      set_failure(response, failure, text + strlen(codes[failure]));
}

static AmlaBytes string_of(yyjson_val *value) {
  return yyjson_is_str(value) ? (AmlaBytes){yyjson_get_str(value), yyjson_get_len(value)}
                              : BYTES("");
}

static void read_result(Response *response, size_t size) {
  yyjson_doc *document = yyjson_read_opts(response->answer, size, YYJSON_READ_INSITU, NULL, NULL);
  yyjson_val *result = yyjson_doc_get_root(document), *pair;
  yyjson_val *pairs = yyjson_obj_get(result, "raw_headers");
  response->status = yyjson_get_int(yyjson_obj_get(result, "status"));
  response->version = string_of(yyjson_obj_get(result, "version")).data;
  response->reason = string_of(yyjson_obj_get(result, "reason")).data;
  size_t index, count;
  yyjson_arr_foreach(pairs, index, count, pair) {
    headers_add(&response->headers, string_of(yyjson_arr_get(pair, 0)),
                string_of(yyjson_arr_get(pair, 1)));
  }
  AmlaBytes digits = string_of(yyjson_obj_get(result, "body_base64"));
  response->body = digits.size
                       ? (AmlaBytes){digits.data, decode_base64((char *)digits.data, digits.size)}
                       : string_of(yyjson_obj_get(result, "body"));
  if (!response->status || !pairs)
    set_failure(response, FAILURE_OTHER,
                "the tool called http is not the one that http_tool makes");
  yyjson_doc_free(document);
}

void exchange_finish(int id, double seconds, Response *response) {
  *response = (Response){0};
  if (id < 0) {
    set_failure(response, FAILURE_OTHER, "the http tool could not be called");
    return;
  }
  ProgramAnswer answer;
  bool is_answered = program_call_wait_for(id, seconds, &answer) >= 0;
  if (is_answered) response->answer = must(calloc(answer.size + YYJSON_PADDING_SIZE, 1));
  program_call_take(id, response->answer);
  if (!is_answered)
    set_failure(response, FAILURE_TIMEOUT, "Operation timed out");
  else if (answer.outcome == AMLA_OUTCOME_JSON || answer.outcome == AMLA_OUTCOME_BYTES ||
           answer.outcome == AMLA_OUTCOME_TEXT)
    read_result(response, answer.size);
  else
    read_failure(response, answer.outcome);
}

void response_free(Response *response) {
  headers_free(&response->headers);
  free(response->answer);
  *response = (Response){0};
}

const char *response_location(const Response *response) {
  return response->status / 100 == 3 ? headers_get(&response->headers, "location") : NULL;
}

bool response_starts_at(const Response *response, long long offset) {
  const char *range = headers_get(&response->headers, "content-range");
  return response->status == 206 && range &&
         strtoll(range + strcspn(range, "0123456789"), NULL, 10) == offset;
}

void response_write_head(Text *out, const Response *response, const char *before,
                         const char *after) {
  if (response->status)
    text_printf(out, "%sHTTP/%s %d %s%s", before, response->version, response->status,
                response->reason, after);
  for (size_t i = 0; i < response->headers.count; i++) {
    const Header *header = &response->headers.items[i];
    text_printf(out, "%s%s: %s%s", before, header->name, header->value, after);
  }
  if (strcmp(after, "\r\n") == 0) text_printf(out, "%s%s", before, after);
}

char *response_file_name(const Response *response) {
  const char *header = headers_get(&response->headers, "content-disposition");
  const char *start = header ? strcasestr(header, "filename=") : NULL;
  if (!start) return NULL;
  start += strlen("filename=");
  bool is_quoted = *start == '"';
  AmlaBytes name = {start + is_quoted, strcspn(start + is_quoted, is_quoted ? "\"" : ";")};
  for (size_t at; (at = bytes_span(name, "/\\")) < name.size;) name = bytes_drop(name, at + 1);
  return name.size && !bytes_are(name, ".") && !bytes_are(name, "..") ? copy_new(name) : NULL;
}
