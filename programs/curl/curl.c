#include "curl.h"

#include <stdarg.h>

enum { REDIRECTS_MAX = 50, PARALLEL_MAX = 16 };

#define SETTINGS Curl
#define BY_HOST "the host makes the connection, as its operator has set it up"

static const Option OPTIONS[] = {
    TAKES(TEXT, "X", "request", method, "METHOD", "the method"),
    TAKES(LIST, "H", "header", headers, "LINE", "a header, or those in @FILE"),
    TAKES(LIST, "d", "data", data, "DATA", "post this, or @FILE without its line ends"),
    TAKES(LIST, NULL, "data-ascii", data, "DATA", NULL),
    TAKES(LIST, NULL, "data-raw", data, "DATA", "post this, even if it starts with @"),
    TAKES(LIST, NULL, "data-binary", data, "DATA", "post this, or @FILE as it is"),
    TAKES(LIST, NULL, "data-urlencode", data, "DATA", "post NAME=TEXT or NAME@FILE, encoded"),
    TAKES(LIST, NULL, "json", data, "DATA", "post this or @FILE as JSON"),
    TAKES(LIST, "F", "form", form, "NAME=TEXT", "a multipart field; or NAME=@FILE, NAME=<FILE"),
    TAKES(LIST, NULL, "form-string", form, "NAME=TEXT", "a multipart field, as it is"),
    TAKES(LIST, NULL, "url-query", query, "DATA", "add to the query, encoded"),
    TAKES(LIST, "T", "upload-file", uploads, "FILE", "put this file"),
    TAKES(LIST, NULL, "url", urls, "URL", NULL),
    FLAG("G", "get", get, "put the data in the query"),
    FLAG("I", "head", head, "ask for the headers alone"),
    TAKES(TEXT, "u", "user", user, "USER:PASSWORD", "basic authentication"),
    TAKES(TEXT, NULL, "oauth2-bearer", bearer, "TOKEN", "bearer authentication"),
    TAKES(TEXT, "A", "user-agent", agent, "NAME", "the User-Agent"),
    TAKES(TEXT, "e", "referer", referer, "URL", "the Referer"),
    TAKES(LIST, "b", "cookie", cookies, "DATA|FILE", "send these cookies"),
    TAKES(TEXT, "c", "cookie-jar", cookie_jar, "FILE", "save the cookies"),
    TAKES(TEXT, "r", "range", range, "RANGE", "ask for these bytes"),
    TAKES(TEXT, "C", "continue-at", resume, "OFFSET",
          "go on from there, or with - from the file's end"),
    FLAG(NULL, "compressed", compressed, "let the server compress the body"),
    FLAG("L", "location", follows, "follow redirects"),
    FLAG(NULL, "location-trusted", trusts, "the same, and send -u to other hosts too"),
    TAKES(NUMBER, NULL, "max-redirs", max_redirects, "N", "follow no more than this"),
    FLAG(NULL, "post301", post301, NULL),
    FLAG(NULL, "post302", post302, NULL),
    FLAG(NULL, "post303", post303, NULL),
    TAKES(LIST, "o", "output", outputs, "FILE", "write to this file"),
    TAKES(LIST, "O", "remote-name", outputs, NULL, "write to the file that the URL names"),
    FLAG(NULL, "remote-name-all", remote_names, "-O for every URL"),
    FLAG("J", "remote-header-name", header_name, "with -O, take the name that the server gives"),
    TAKES(TEXT, NULL, "output-dir", output_folder, "FOLDER", "where those files go"),
    FLAG(NULL, "create-dirs", create_folders, "make missing folders"),
    FLAG("i", "include", include, "write the headers too"),
    FLAG(NULL, "show-headers", include, NULL),
    TAKES(TEXT, "D", "dump-header", dump_header, "FILE", "write the headers there"),
    TAKES(TEXT, "w", "write-out", write_out, "FORMAT", "then print this, as '%{http_code}\\n'"),
    FLAG("f", "fail", fail, "exit with 22 and no body if the status is 400 or more"),
    FLAG(NULL, "fail-with-body", fail_with_body, "the same, with the body"),
    FLAG(NULL, "fail-early", fail_early, "stop at the first URL that fails"),
    FLAG("s", "silent", silent, "print no errors"),
    FLAG("S", "show-error", show_error, "print them after all"),
    FLAG("v", "verbose", verbose, "print each request's and response's headers"),
    TAKES(NUMBER, "m", "max-time", max_time, "SECONDS", "give up after this long"),
    TAKES(TEXT, NULL, "max-filesize", max_size, "SIZE", "fail if the body is larger"),
    TAKES(NUMBER, NULL, "retry", retries, "N", "try again after a timeout, 408, 429 or 5xx"),
    TAKES(NUMBER, NULL, "retry-delay", retry_delay, "SECONDS", "wait this long between tries"),
    TAKES(NUMBER, NULL, "retry-max-time", retry_time, "SECONDS", "begin no try after this long"),
    FLAG(NULL, "retry-all-errors", retry_all, "try again after any failure"),
    FLAG(NULL, "retry-connrefused", retry_refused, NULL),
    FLAG("g", "globoff", no_glob, "take {} and [] in a URL as they are"),
    FLAG("Z", "parallel", parallel, "fetch the URLs at once"),
    FLAG("h", "help", help, NULL),
    FLAG("V", "version", version, NULL),
    // These change nothing that a script can see.
    IGNORED("#", "progress-bar", NULL),
    IGNORED(NULL, "progress-meter", NULL),
    IGNORED("N", "no-buffer", NULL),
    IGNORED("k", "insecure", NULL),
    IGNORED("q", "disable", NULL),
    IGNORED("4", "ipv4", NULL),
    IGNORED(NULL, "basic", NULL),
    IGNORED(NULL, "keepalive", NULL),
    IGNORED(NULL, "http1.1", NULL),
    IGNORED(NULL, "http2", NULL),
    IGNORED(NULL, "tlsv1.2", NULL),
    IGNORED(NULL, "parallel-immediate", NULL),
    IGNORED(NULL, "parallel-max", "N"),
    IGNORED(NULL, "connect-timeout", "SECONDS"),
    IGNORED(NULL, "noproxy", "HOSTS"),
    REFUSED("x", "proxy", BY_HOST),
    REFUSED("E", "cert", BY_HOST),
    REFUSED(NULL, "key", BY_HOST),
    REFUSED(NULL, "cacert", BY_HOST),
    REFUSED(NULL, "resolve", BY_HOST),
    REFUSED(NULL, "connect-to", BY_HOST),
    REFUSED(NULL, "unix-socket", BY_HOST),
    REFUSED(NULL, "path-as-is", "a path is sent as the gate has judged it"),
    REFUSED(":", "next", "run curl once for each request"),
    REFUSED("K", "config", "give the options on the command line"),
    REFUSED("z", "time-cond", "use -H 'If-Modified-Since: ...'"),
    {0},
};

int curl_complain(const Curl *curl, int code, const char *format, ...) {
  if (curl->silent && !curl->show_error) return code;
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "curl: (%d) ", code);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  return code;
}

static int refuse(const char *problem) {
  fprintf(stderr, "curl: %s\ncurl: try 'curl --help' for more information\n", problem);
  return CURL_USAGE;
}

// Puts the lines of each @FILE in its place.
static int read_header_files(Curl *curl) {
  Words given = curl->headers;
  curl->headers = (Words){0};
  for (size_t i = 0; i < given.count; i++) {
    const char *text = given.items[i].text;
    Text file = {0};
    if (*text != '@')
      words_add(&curl->headers, NULL, text);
    else if (!read_whole(text + 1, &file))
      return curl_complain(curl, CURL_READ, "Failed to open %s", text + 1);
    for (AmlaBytes rest = text_view(&file), line; bytes_split(&rest, '\n', &line);)
      words_add(&curl->headers, NULL, copy_new(trim(line)));
    text_free(&file);
  }
  free(given.items);
  return CURL_OK;
}

static int read_files(Curl *curl) {
  for (size_t i = 0; i < curl->cookies.count; i++)
    if (!strchr(curl->cookies.items[i].text, '='))
      jar_load(&curl->jar, curl->cookies.items[i].text);
  if (curl->write_out && *curl->write_out == '@') {
    Text format = {0};
    if (!read_whole(curl->write_out + 1, &format))
      return curl_complain(curl, CURL_READ, "Failed to read %s", curl->write_out + 1);
    text_string(&format);
    // Only "\n" ends a line of such a file's output.
    size_t kept = 0;
    for (size_t at = 0; at <= format.size; at++)
      if (format.data[at] != '\n' && format.data[at] != '\r') format.data[kept++] = format.data[at];
    curl->write_out = format.data;
  }
  const char *path = curl->dump_header;
  if (path && !(curl->header_file = strcmp(path, "-") == 0 ? stdout : fopen(path, "w")))
    return curl_complain(curl, CURL_WRITE, "Failed to open %s", path);
  int code = read_header_files(curl);
  return code ? code : curl_make_body(curl);
}

// Transfers that have been started, oldest first. Without -Z there is only ever one.
typedef struct {
  Transfer items[PARALLEL_MAX];
  size_t started, finished;
  int code;
} Queue;

static void finish_until(Curl *curl, Queue *queue, size_t left) {
  while (queue->started - queue->finished > left) {
    int code = transfer_finish(curl, &queue->items[queue->finished++ % PARALLEL_MAX]);
    if (code || !(curl->parallel || curl->fail_early)) queue->code = code;
  }
}

static int transfer_all(Curl *curl, Queue *queue) {
  for (size_t i = 0; i < curl->urls.count; i++) {
    const Word *output = i < curl->outputs.count ? &curl->outputs.items[i] : NULL;
    Glob glob;
    const char *problem = glob_open(&glob, curl->urls.items[i].text, curl->no_glob);
    if (problem) {
      finish_until(curl, queue, 0);
      return curl_complain(curl, CURL_URL, "%s in URL %s; -g turns globbing off", problem,
                           curl->urls.items[i].text);
    }
    while (!(queue->code && curl->fail_early)) {
      Transfer *transfer = &queue->items[queue->started % PARALLEL_MAX];
      *transfer = (Transfer){.output = output ? output->text : NULL,
                             .upload = i < curl->uploads.count ? curl->uploads.items[i].text : NULL,
                             .takes_remote_name = output ? !output->text : curl->remote_names,
                             .number = i};
      if (!glob_next(&glob, &transfer->given, &transfer->output)) break;
      transfer_start(curl, transfer);
      queue->started++;
      finish_until(curl, queue, curl->parallel ? PARALLEL_MAX - 1 : 0);
    }
  }
  finish_until(curl, queue, 0);
  return queue->code;
}

int curl_main(char **arguments) {
  Curl curl = {.max_redirects = REDIRECTS_MAX};
  if (!options_parse("curl", OPTIONS, arguments, &curl, &curl.urls)) return CURL_USAGE;
  if (curl.help) options_describe("curl", OPTIONS);
  if (curl.version) puts("curl (amla-sandbox)\nProtocols: file http https");
  if (curl.help || curl.version) return CURL_OK;
  if (!curl.urls.count) return refuse("no URL specified");
  if ((curl.data.count && !curl.get) + (curl.form.count > 0) + (curl.uploads.count > 0) +
          curl.head >
      1)
    return refuse("You can only select one HTTP request method: -d, -F, -T or -I");
  int code = read_files(&curl);
  if (code) return code;
  code = transfer_all(&curl, &(Queue){0});
  if (curl.cookie_jar && !jar_save(&curl.jar, curl.cookie_jar, true))
    return curl_complain(&curl, CURL_WRITE, "Failed to save the cookies in %s", curl.cookie_jar);
  return code;
}
