// The format of -w.
#include "curl.h"

enum { VARIABLES_MAX = 32 };

typedef struct {
  const char *name;
  char *value; // NULL is null in JSON, and otherwise empty
  bool is_number;
} Variable;

typedef struct {
  Variable items[VARIABLES_MAX];
  size_t count;
} Variables;

static void add_text(Variables *variables, const char *name, const char *value) {
  variables->items[variables->count++] =
      (Variable){name, value ? copy_new(bytes_from(value)) : NULL};
}

static void add_number(Variables *variables, const char *name, int decimals, double value) {
  variables->items[variables->count++] =
      (Variable){name, format_new("%.*f", decimals, value), true};
}

static void add_url(Variables *variables, const char *name, const Url *url) {
  variables->items[variables->count++] = (Variable){name, url ? url_text(url) : NULL};
}

static void gather(Variables *variables, const Transfer *transfer) {
  const Response *response = &transfer->response;
  const char *location = response_location(response);
  double seconds = seconds_now() - transfer->began, size = (double)response->body.size;
  Url next = {0};
  Text head = {0};
  if (response->status) response_write_head(&head, response, "", "\r\n");
  add_text(variables, "content_type", headers_get(&response->headers, "content-type"));
  add_text(variables, "errormsg", transfer->error);
  add_number(variables, "exitcode", 0, transfer->code);
  add_text(variables, "filename_effective", transfer->output);
  add_number(variables, "http_code", 0, response->status);
  add_text(variables, "http_version", response->status ? response->version : "0");
  add_text(variables, "method", transfer->request.method);
  add_number(variables, "num_headers", 0, (double)response->headers.count);
  add_number(variables, "num_redirects", 0, transfer->redirects);
  add_number(variables, "num_retries", 0, transfer->retries);
  add_url(variables, "redirect_url",
          location && url_parse(&next, &transfer->url, location) ? &next : NULL);
  add_number(variables, "remote_port", 0, url_port(&transfer->url));
  add_number(variables, "response_code", 0, response->status);
  add_text(variables, "scheme", transfer->url.scheme);
  add_number(variables, "size_download", 0, size);
  add_number(variables, "size_header", 0, (double)head.size);
  add_number(variables, "size_upload", 0, (double)transfer->request.body.size);
  add_number(variables, "speed_download", 0, seconds > 0 ? size / seconds : 0);
  add_number(variables, "time_total", 6, seconds);
  add_text(variables, "url", transfer->given);
  add_url(variables, "url_effective", &transfer->url);
  add_number(variables, "urlnum", 0, (double)transfer->number);
  url_free(&next);
  text_free(&head);
}

static void write_json(Text *out, const Variables *variables) {
  for (size_t i = 0; i < variables->count; i++) {
    const Variable *variable = &variables->items[i];
    text_printf(out, "%c\"%s\":", i ? ',' : '{', variable->name);
    if (variable->value && !variable->is_number)
      text_quoted(out, bytes_from(variable->value));
    else
      text_put(out, variable->value ? variable->value : "null");
  }
  text_char(out, '}');
}

static void write_header_json(Text *out, const Headers *headers) {
  Text name = {0};
  text_char(out, '{');
  for (size_t i = 0; i < headers->count; i++) {
    const Header *header = &headers->items[i];
    if (headers_get(headers, header->name) != header->value) continue;
    name.size = 0;
    text_lower(&name, bytes_from(header->name));
    if (i) text_put(out, ",\n");
    text_quoted(out, text_view(&name));
    for (const Header *same = header; same < headers->items + headers->count; same++) {
      if (strcasecmp(same->name, header->name) != 0) continue;
      text_put(out, same == header ? ":[" : ",");
      text_quoted(out, bytes_from(same->value));
    }
    text_char(out, ']');
  }
  text_put(out, "\n}");
  text_free(&name);
}

static void write_variable(Text *out, const char *name, const Variables *variables,
                           const Response *response) {
  const Variable *found = NULL;
  for (size_t i = 0; i < variables->count; i++)
    if (strcmp(variables->items[i].name, name) == 0) found = &variables->items[i];
  if (strcmp(name, "http_code") == 0 || strcmp(name, "response_code") == 0)
    text_printf(out, "%03d", response->status);
  else if (strcmp(name, "json") == 0)
    write_json(out, variables);
  else if (strcmp(name, "header_json") == 0)
    write_header_json(out, &response->headers);
  else if (!found)
    fprintf(stderr, "curl: --write-out variable '%s' is unknown, or not supported here\n", name);
  else if (found->value)
    text_put(out, found->value);
}

static void flush(Text *out, FILE *stream) {
  fwrite(out->data, 1, out->size, stream);
  fflush(stream);
  out->size = 0;
}

void curl_write_out(const char *format, const Transfer *transfer) {
  Variables variables = {0};
  gather(&variables, transfer);
  Text out = {0};
  FILE *stream = stdout;
  for (const char *at = format; *at; at++) {
    bool is_header = strncmp(at, "%header{", strlen("%header{")) == 0;
    const char *end = is_header || strncmp(at, "%{", 2) == 0 ? strchr(at, '}') : NULL;
    if (*at == '\\' && at[1] && strchr("nrt", at[1])) {
      at++;
      text_char(&out, *at == 'n' ? '\n' : *at == 'r' ? '\r' : '\t');
    } else if (!end) {
      text_char(&out, *at);
      at += at[0] == '%' && at[1] == '%';
    } else {
      at = strchr(at, '{') + 1;
      char *name = copy_new((AmlaBytes){at, (size_t)(end - at)});
      at = end;
      if (is_header) {
        const char *value = headers_get(&transfer->response.headers, name);
        text_put(&out, value ? value : "");
      } else if (strcmp(name, "stdout") == 0 || strcmp(name, "stderr") == 0) {
        flush(&out, stream);
        stream = strcmp(name, "stdout") == 0 ? stdout : stderr;
      } else if (strcmp(name, "onerror") != 0) {
        write_variable(&out, name, &variables, &transfer->response);
      } else if (!transfer->code) {
        at += strlen(at) - 1;
      }
      free(name);
    }
  }
  flush(&out, stream);
  text_free(&out);
  for (size_t i = 0; i < variables.count; i++) free(variables.items[i].value);
}
