// One URL, with its redirects and retries. Each request is a call of its own, and so is gated.
#include "curl.h"

#include <errno.h>
#include <sys/stat.h>

static const int CODES[FAILURE_COUNT] = {
    [FAILURE_NOT_ALLOWED] = 7,        [FAILURE_NOT_FOUND] = 6, [FAILURE_REFUSED] = 7,
    [FAILURE_TIMEOUT] = CURL_TIMEOUT, [FAILURE_RESET] = 52,    [FAILURE_PROTOCOL] = CURL_PARTIAL,
    [FAILURE_CERTIFICATE] = 60,       [FAILURE_TLS] = 35,      [FAILURE_TOO_LARGE] = CURL_TOO_LARGE,
    [FAILURE_INVALID] = 43,           [FAILURE_OTHER] = 56};

// Takes over the message.
static void set_error(Transfer *transfer, int code, char *message) {
  free(transfer->error);
  transfer->code = code;
  transfer->error = message;
}

#define FAIL(transfer, code, ...) set_error(transfer, code, format_new(__VA_ARGS__))

static void add_credentials(const Curl *curl, const Url *url, Headers *headers) {
  Text text = {0};
  if (curl->bearer) {
    text_printf(&text, "Bearer %s", curl->bearer);
    headers_set(headers, "Authorization", text_string(&text));
  } else if (curl->user || url->user) {
    if (curl->user)
      text_put(&text, curl->user);
    else
      write_unescaped(&text, bytes_from(url->user));
    if (!bytes_contain(text_view(&text), BYTES(":"))) text_char(&text, ':');
    headers_set_basic(headers, text_view(&text));
  }
  text_free(&text);
}

static void make_headers(const Curl *curl, Transfer *transfer) {
  Headers *headers = &transfer->request.headers;
  headers_free(headers);
  add_credentials(curl, &transfer->url, headers);
  if (curl->range || transfer->resume_at) {
    char *range = curl->range ? format_new("bytes=%s", curl->range)
                              : format_new("bytes=%lld-", transfer->resume_at);
    headers_set(headers, "Range", range);
    free(range);
  }
  headers_set(headers, "User-Agent", curl->agent ? curl->agent : "curl/8 (amla-sandbox)");
  headers_set(headers, "Accept", curl->is_json ? "application/json" : "*/*");
  headers_set(headers, "Accept-Encoding", curl->compressed ? "gzip, deflate" : NULL);
  headers_set(headers, "Referer", curl->referer);
  for (size_t i = 0; i < curl->cookies.count; i++)
    if (strchr(curl->cookies.items[i].text, '='))
      headers_add(headers, BYTES("Cookie"), bytes_from(curl->cookies.items[i].text));
  if (curl->is_json || (curl->has_body && transfer->request.body.data))
    headers_set(headers, "Content-Type", curl->body_type);
  headers_override(headers, &curl->headers);
  // Another type for a form needs the boundary too.
  const char *type = headers_get(headers, "Content-Type");
  if (curl->form.count && type && !strstr(type, "boundary=")) {
    char *whole = format_new("%s%s", type, strchr(curl->body_type, ';'));
    headers_set(headers, "Content-Type", whole);
    free(whole);
  }
  if (!curl->trusts && !url_same_origin(&transfer->first, &transfer->url)) {
    headers_remove(headers, "Authorization");
    headers_remove(headers, "Cookie");
    headers_remove(headers, "Host");
  }
  jar_offer(&curl->jar, &transfer->url, headers);
}

static void send_request(const Curl *curl, Transfer *transfer) {
  Request *request = &transfer->request;
  const Url *url = request->url = &transfer->url;
  request->method = curl->method          ? curl->method
                    : curl->head          ? "HEAD"
                    : !request->body.data ? "GET"
                    : transfer->upload    ? "PUT"
                                          : "POST";
  make_headers(curl, transfer);
  if (curl->verbose) {
    fprintf(stderr, "> %s %s%s%s HTTP/1.1\r\n> Host: %s\r\n", request->method, url->path,
            url->query ? "?" : "", url->query ? url->query : "", url->authority);
    for (size_t i = 0; i < request->headers.count; i++)
      fprintf(stderr, "> %s: %s\r\n", request->headers.items[i].name,
              request->headers.items[i].value);
    fputs("> \r\n", stderr);
  }
  transfer->call = exchange_start(request);
}

static void read_url(const Curl *curl, Transfer *transfer, Url *url) {
  url_free(url);
  bool is_valid = url_parse(url, NULL, transfer->given);
  url_add_query(url, text_view(&curl->added_query));
  if (strchr(transfer->given, ' ') || bytes_contain(text_view(&curl->added_query), BYTES(" ")))
    FAIL(transfer, CURL_URL,
         "URL rejected: Malformed input to a URL function; write %%20 for a space");
  else if (!is_valid)
    FAIL(transfer, CURL_URL, "URL rejected: No host part, or a bad port");
  else if (!url_is_web(url) && strcmp(url->scheme, "file") != 0)
    FAIL(transfer, CURL_PROTOCOL, "Protocol \"%s\" not supported", url->scheme);
  if (!transfer->upload || *url_file(url) || strcmp(transfer->upload, "-") == 0) return;
  const char *slash = strrchr(transfer->upload, '/');
  Text path = {0};
  text_put(&path, url->path);
  write_escaped(&path, bytes_from(slash ? slash + 1 : transfer->upload), "-._~");
  free(url->path);
  url->path = (char *)text_string(&path);
}

static void begin_try(const Curl *curl, Transfer *transfer) {
  read_url(curl, transfer, &transfer->url);
  transfer->redirects = 0;
  transfer->began = seconds_now();
  transfer->request.body = transfer->upload ? text_view(&transfer->upload_data)
                           : curl->has_body ? text_view(&curl->body)
                                            : (AmlaBytes){0};
  if (!transfer->code && url_is_web(&transfer->url)) send_request(curl, transfer);
}

static void name_output(const Curl *curl, Transfer *transfer, const char *name) {
  bool has_folder = name && curl->output_folder && strcmp(name, "-") != 0;
  transfer->output = has_folder ? format_new("%s/%s", curl->output_folder, name) : name;
}

void transfer_start(Curl *curl, Transfer *transfer) {
  read_url(curl, transfer, &transfer->first);
  const char *remote = url_file(&transfer->first);
  name_output(curl, transfer, transfer->takes_remote_name ? remote : transfer->output);
  if (transfer->takes_remote_name && !*remote && !curl->header_name)
    FAIL(transfer, CURL_WRITE, "Remote file name has no length");
  if (transfer->upload && !read_whole(transfer->upload, &transfer->upload_data))
    FAIL(transfer, CURL_READ, "Failed to open/read local data from %s", transfer->upload);
  struct stat file;
  if (curl->resume && strcmp(curl->resume, "-") != 0)
    transfer->resume_at = strtoll(curl->resume, NULL, 10);
  else if (curl->resume && transfer->output && stat(transfer->output, &file) == 0)
    transfer->resume_at = file.st_size;
  if (transfer->upload && curl->resume)
    FAIL(transfer, CURL_USAGE, "an upload cannot be resumed here");
  begin_try(curl, transfer);
}

static void note_head(Curl *curl, Transfer *transfer) {
  const Response *response = &transfer->response;
  size_t start = transfer->heads.size;
  response_write_head(&transfer->heads, response, "", "\r\n");
  if (curl->header_file) {
    fwrite(transfer->heads.data + start, 1, transfer->heads.size - start, curl->header_file);
    fflush(curl->header_file);
  }
  if (curl->verbose) {
    Text shown = {0};
    response_write_head(&shown, response, "< ", "\r\n");
    fputs(text_string(&shown), stderr);
    text_free(&shown);
  }
  if (curl->cookies.count || curl->cookie_jar) jar_take(&curl->jar, &transfer->url, response);
}

static void follow(const Curl *curl, Transfer *transfer, const char *location) {
  if (transfer->redirects >= curl->max_redirects) {
    FAIL(transfer, CURL_REDIRECTS, "Maximum (%d) redirects followed", transfer->redirects);
    return;
  }
  Url next;
  if (!url_parse(&next, &transfer->url, location))
    FAIL(transfer, CURL_URL, "The redirect target URL could not be parsed");
  else if (!url_is_web(&next))
    FAIL(transfer, CURL_PROTOCOL, "Protocol \"%s\" not supported in a redirect", next.scheme);
  url_free(&transfer->url);
  transfer->url = next;
  transfer->redirects++;
  int status = transfer->response.status;
  if ((status == 303 && !curl->post303) ||
      (!transfer->upload &&
       ((status == 301 && !curl->post301) || (status == 302 && !curl->post302))))
    transfer->request.body = (AmlaBytes){0};
  if (!transfer->code) send_request(curl, transfer);
}

static double read_size(const char *text) {
  char *end;
  double size = strtod(text, &end);
  const char *units = "kmg", *unit = *end ? strchr(units, byte_lower(*end)) : NULL;
  return unit ? size * (1 << 10 * (unit - units + 1)) : size;
}

static void judge(const Curl *curl, Transfer *transfer) {
  Response *response = &transfer->response;
  if (transfer->resume_at && response->status == 416)
    response->body.size = 0;
  else if (response->status >= 400 && (curl->fail || curl->fail_with_body))
    FAIL(transfer, CURL_HTTP_ERROR, "The requested URL returned error: %d", response->status);
  else if (transfer->resume_at && !response_starts_at(response, transfer->resume_at))
    FAIL(transfer, CURL_RANGE, "HTTP server doesn't seem to support byte ranges. Cannot resume.");
  else if (curl->max_size && (double)response->body.size > read_size(curl->max_size))
    FAIL(transfer, CURL_TOO_LARGE, "Maximum file size exceeded");
  if (transfer->code && !(transfer->code == CURL_HTTP_ERROR && curl->fail_with_body))
    response->body = (AmlaBytes){0};
}

static void receive(Curl *curl, Transfer *transfer) {
  Response *response = &transfer->response;
  while (transfer->call) {
    double left = MAX(transfer->began + curl->max_time - seconds_now(), 1e-9);
    response_free(response);
    exchange_finish(transfer->call, curl->max_time > 0 ? left : 0, response);
    transfer->call = 0;
    if (response->failure) {
      FAIL(transfer, CODES[response->failure], "%s", response->message);
      return;
    }
    note_head(curl, transfer);
    const char *location = curl->follows || curl->trusts ? response_location(response) : NULL;
    if (location) follow(curl, transfer, location);
  }
  judge(curl, transfer);
}

// How long to wait before the next try, or -1 if there is to be none.
static double retry_wait(const Curl *curl, const Transfer *transfer) {
  const Response *response = &transfer->response;
  int status = response->status;
  bool may_pass = transfer->code == CURL_TIMEOUT || response->failure == FAILURE_NOT_FOUND ||
                  (curl->retry_refused && response->failure == FAILURE_REFUSED) ||
                  (curl->retry_all && transfer->code && response->failure != FAILURE_NOT_ALLOWED) ||
                  status == 408 || status == 429 ||
                  (status >= 500 && status <= 504 && status != 501);
  if (!may_pass || transfer->retries >= curl->retries) return -1;
  const char *asked = headers_get(&response->headers, "retry-after");
  long seconds = asked ? strtol(asked, NULL, 10) : 0;
  if (seconds > 0) return (double)seconds;
  return curl->retry_delay > 0 ? curl->retry_delay : 1 << MIN(transfer->retries, 9);
}

static bool write_file(const char *path, const char *mode, AmlaBytes head, AmlaBytes body) {
  FILE *file = path ? fopen(path, mode) : stdout;
  if (!file) return false;
  bool is_written = fwrite(head.data, 1, head.size, file) == head.size &&
                    fwrite(body.data, 1, body.size, file) == body.size;
  return (path ? fclose(file) : fflush(file)) == 0 && is_written;
}

static bool goes_to_stdout(const Transfer *transfer) {
  return !transfer->output || strcmp(transfer->output, "-") == 0;
}

static void write_output(const Curl *curl, Transfer *transfer) {
  const Response *response = &transfer->response;
  AmlaBytes head = curl->include || curl->head ? text_view(&transfer->heads) : BYTES("");
  if (transfer->code && !head.size && !response->body.size) return;
  const char *name =
      curl->header_name && transfer->takes_remote_name ? response_file_name(response) : NULL;
  if (name) name_output(curl, transfer, name);
  const char *path = goes_to_stdout(transfer) ? NULL : transfer->output;
  if (path && curl->create_folders) make_parents(path);
  // A server's choice of name must not replace a file.
  if (!write_file(path, name ? "wx" : transfer->resume_at ? "a" : "w", head, response->body))
    FAIL(transfer, CURL_WRITE, "Failure writing output to %s: %s", path ? path : "destination",
         strerror(errno));
  transfer->heads.size = 0;
}

// "FIRST-LAST", "FIRST-" or "-COUNT".
static AmlaBytes cut_range(AmlaBytes whole, const char *range) {
  char *end;
  long long first = strtoll(range, &end, 10), size = (long long)whole.size;
  long long last = *end == '-' && end[1] ? strtoll(end + 1, NULL, 10) : size;
  first = first < 0 ? MAX(size + first, 0) : MIN(first, size);
  return (AmlaBytes){whole.data + first, (size_t)MAX(MIN(last, size - 1) + 1 - first, 0)};
}

static void transfer_file(Curl *curl, Transfer *transfer) {
  Response *response = &transfer->response;
  Text name = {0}, data = {0};
  write_unescaped(&name, bytes_from(transfer->url.path));
  const char *path = text_string(&name), *host = transfer->url.authority;
  if (*host && strcmp(host, "localhost") != 0) {
    FAIL(transfer, CURL_URL, "URL rejected: Bad file:// URL");
  } else if (transfer->upload) {
    if (!write_file(path, "w", BYTES(""), text_view(&transfer->upload_data)))
      FAIL(transfer, CURL_WRITE, "Can't open %s for writing", path);
  } else if (!read_whole(path, &data)) {
    FAIL(transfer, CURL_FILE, "Couldn't open file %s", path);
  } else if (curl->head) {
    text_printf(&transfer->heads, "Content-Length: %zu\r\nAccept-ranges: bytes\r\n\r\n", data.size);
  } else {
    AmlaBytes rest =
        bytes_drop(text_view(&data), (size_t)MIN(MAX(transfer->resume_at, 0), data.size));
    response->body = curl->range ? cut_range(rest, curl->range) : rest;
  }
  response->answer = data.data;
  text_free(&name);
}

static void transfer_web(Curl *curl, Transfer *transfer) {
  for (double began = transfer->began;; transfer->retries++) {
    receive(curl, transfer);
    double wait = retry_wait(curl, transfer);
    if (wait < 0 || (curl->retry_time > 0 && seconds_now() - began >= curl->retry_time)) return;
    if (goes_to_stdout(transfer)) write_output(curl, transfer);
    if (transfer->code) curl_complain(curl, transfer->code, "%s", transfer->error);
    if (!curl->silent)
      fprintf(stderr, "Warning: Transient problem. Will retry in %g seconds. %g retries left.\n",
              wait, curl->retries - transfer->retries);
    sleep_for(wait);
    set_error(transfer, CURL_OK, NULL);
    transfer->heads.size = 0;
    begin_try(curl, transfer);
  }
}

int transfer_finish(Curl *curl, Transfer *transfer) {
  if (transfer->call)
    transfer_web(curl, transfer);
  else if (!transfer->code)
    transfer_file(curl, transfer);
  write_output(curl, transfer);
  // Under -s alone, a script would take a refusal for an empty page, and could not learn why.
  if (transfer->response.failure == FAILURE_NOT_ALLOWED)
    fprintf(stderr, "curl: (%d) %s\n", transfer->code, transfer->error);
  else if (transfer->code)
    curl_complain(curl, transfer->code, "%s", transfer->error);
  if (curl->write_out) curl_write_out(curl->write_out, transfer);
  url_free(&transfer->first);
  url_free(&transfer->url);
  headers_free(&transfer->request.headers);
  response_free(&transfer->response);
  text_free(&transfer->upload_data);
  text_free(&transfer->heads);
  free(transfer->error);
  return transfer->code;
}
