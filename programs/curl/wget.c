// wget, for single files. Each request is a call of its own, and so each redirect is gated.
#include "wget.h"

#include "cookies.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Exit codes. Of several, the lowest wins.
enum {
  WGET_OK,
  WGET_ERROR,
  WGET_USAGE,
  WGET_FILE,
  WGET_NETWORK,
  WGET_TLS,
  WGET_LOGIN,
  WGET_SERVER = 8
};
enum { REDIRECTS_MAX = 20, RETRY_WAIT_MAX = 10 };

typedef struct {
  Words urls, headers;
  const char *output, *folder, *input, *log_path, *append_path, *agent, *referer, *user, *password;
  const char *method, *post_data, *post_file, *body_data, *body_file, *retry_statuses;
  const char *load_cookies, *save_cookies;
  double timeout, tries, retry_wait, wait, max_redirects;
  bool quiet, verbose, brief, shows_head, spider, resumes, no_clobber, retry_refused;
  bool header_name, content_on_error, no_cookies, session_cookies, help, version;

  // What follows from those.
  Text body;
  Jar jar;
  FILE *log, *document;
} Wget;

typedef struct {
  Url first, url;
  Response response;
  char *path; // NULL with -O
  long long resume_at;
} Download;

#define SETTINGS Wget
#define NO_CRAWLING "list the URLs, and give them with -i"

static const Option OPTIONS[] = {
    TAKES(TEXT, "O", "output-document", output, "FILE", "write all to this file, or - for stdout"),
    TAKES(TEXT, "P", "directory-prefix", folder, "FOLDER", "where files go"),
    TAKES(TEXT, "i", "input-file", input, "FILE", "fetch the URLs in it"),
    FLAG("c", "continue", resumes, "go on from the file's end"),
    FLAG("nc", "no-clobber", no_clobber, "skip a file that is there"),
    FLAG(NULL, "content-disposition", header_name, "take the name that the server gives"),
    FLAG(NULL, "content-on-error", content_on_error, "keep an error's body"),
    FLAG(NULL, "spider", spider, "only check that it is there"),
    FLAG("q", "quiet", quiet, "print nothing"),
    FLAG("nv", "no-verbose", brief, "print a line for each file"),
    FLAG("v", "verbose", verbose, NULL),
    FLAG("S", "server-response", shows_head, "print the headers"),
    TAKES(TEXT, "o", "output-file", log_path, "FILE", "print there"),
    TAKES(TEXT, "a", "append-output", append_path, "FILE", "print at its end"),
    TAKES(LIST, NULL, "header", headers, "LINE", "a header"),
    TAKES(TEXT, "U", "user-agent", agent, "NAME", "the User-Agent"),
    TAKES(TEXT, NULL, "referer", referer, "URL", "the Referer"),
    TAKES(TEXT, NULL, "user", user, "USER", "for basic authentication"),
    TAKES(TEXT, NULL, "password", password, "PASSWORD", "the same"),
    TAKES(TEXT, NULL, "http-user", user, "USER", NULL),
    TAKES(TEXT, NULL, "http-password", password, "PASSWORD", NULL),
    TAKES(TEXT, NULL, "post-data", post_data, "DATA", "post this"),
    TAKES(TEXT, NULL, "post-file", post_file, "FILE", "post this file"),
    TAKES(TEXT, NULL, "method", method, "METHOD", "the method"),
    TAKES(TEXT, NULL, "body-data", body_data, "DATA", "with --method, send this"),
    TAKES(TEXT, NULL, "body-file", body_file, "FILE", "with --method, send this file"),
    TAKES(TEXT, NULL, "load-cookies", load_cookies, "FILE", "send these cookies"),
    TAKES(TEXT, NULL, "save-cookies", save_cookies, "FILE", "save the cookies"),
    FLAG(NULL, "keep-session-cookies", session_cookies, "also those with no expiry"),
    FLAG(NULL, "no-cookies", no_cookies, NULL),
    TAKES(NUMBER, "T", "timeout", timeout, "SECONDS", "give up on a request after this long"),
    TAKES(NUMBER, NULL, "read-timeout", timeout, "SECONDS", NULL),
    TAKES(NUMBER, "t", "tries", tries, "N", "try this often, in place of once"),
    TAKES(NUMBER, NULL, "waitretry", retry_wait, "SECONDS", "wait no longer between tries"),
    FLAG(NULL, "retry-connrefused", retry_refused, NULL),
    TAKES(TEXT, NULL, "retry-on-http-error", retry_statuses, "LIST", "statuses to try again after"),
    TAKES(NUMBER, "w", "wait", wait, "SECONDS", "wait between files"),
    TAKES(NUMBER, NULL, "max-redirect", max_redirects, "N", "follow no more than this"),
    FLAG("h", "help", help, NULL),
    FLAG("V", "version", version, NULL),
    // These change nothing that a script can see.
    IGNORED(NULL, "check-certificate", NULL),
    IGNORED(NULL, "auth-no-challenge", NULL),
    IGNORED(NULL, "show-progress", NULL),
    IGNORED(NULL, "progress", "TYPE"),
    IGNORED(NULL, "connect-timeout", "SECONDS"),
    IGNORED(NULL, "dns-timeout", "SECONDS"),
    IGNORED("nd", "no-directories", NULL),
    IGNORED("np", "no-parent", NULL),
    IGNORED("4", "inet4-only", NULL),
    REFUSED("r", "recursive", NO_CRAWLING),
    REFUSED("m", "mirror", NO_CRAWLING),
    REFUSED("p", "page-requisites", NO_CRAWLING),
    REFUSED("N", "timestamping", "use -O FILE to replace a file, or -nc to keep it"),
    REFUSED("b", "background", "use &"),
    {0},
};

typedef enum { SAY_IF_VERBOSE, SAY_IF_BRIEF, SAY_UNLESS_QUIET } When;

static PRINTF_LIKE(3, 4) void say(const Wget *wget, When when, const char *format, ...) {
  bool is_brief = wget->brief && !wget->verbose;
  if (wget->quiet || when == (is_brief ? SAY_IF_VERBOSE : SAY_IF_BRIEF)) return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(wget->log, format, arguments);
  va_end(arguments);
}

typedef struct {
  char text[32];
} Stamp;

static Stamp stamp(void) {
  Stamp now;
  time_t seconds = time(NULL);
  strftime(now.text, sizeof now.text, "%F %T", localtime(&seconds));
  return now;
}

static bool exists(const char *path) { return access(path, F_OK) == 0; }

static char *path_for(const Wget *wget, const char *name) {
  return wget->folder ? format_new("%s/%s", wget->folder, name) : copy_new(bytes_from(name));
}

static char *path_of_url(const Wget *wget, const Url *url) {
  Text plain = {0}, name = {0};
  write_unescaped(&plain, bytes_from(*url_file(url) ? url_file(url) : "index.html"));
  if (url->query) text_char(&plain, '?');
  if (url->query) write_unescaped(&plain, bytes_from(url->query));
  for (size_t at = 0; at < plain.size; at++) {
    uint8_t byte = (uint8_t)plain.data[at];
    text_printf(&name, byte < ' ' || byte == '/' ? "%%%02X" : "%c", byte);
  }
  char *path = path_for(wget, text_string(&name));
  text_free(&plain);
  text_free(&name);
  return path;
}

static void make_headers(const Wget *wget, const Download *download, Request *request) {
  Headers *headers = &request->headers;
  Text text = {0};
  if (wget->user)
    text_printf(&text, "%s:%s", wget->user, wget->password ? wget->password : "");
  else if (download->url.user)
    write_unescaped(&text, bytes_from(download->url.user));
  if (text.size) headers_set_basic(headers, text_view(&text));
  text.size = 0;
  text_printf(&text, "bytes=%lld-", download->resume_at);
  headers_set(headers, "Range", download->resume_at ? text_string(&text) : NULL);
  text_free(&text);
  headers_set(headers, "Referer", wget->referer);
  headers_set(headers, "User-Agent", wget->agent ? wget->agent : "Wget/1 (amla-sandbox)");
  headers_set(headers, "Accept", "*/*");
  if (request->body.data) headers_set(headers, "Content-Type", "application/x-www-form-urlencoded");
  headers_override(headers, &wget->headers);
  if (!url_same_origin(&download->first, &download->url)) {
    headers_remove(headers, "Authorization");
    headers_remove(headers, "Cookie");
  }
  jar_offer(&wget->jar, &download->url, headers);
}

static bool is_worth_retrying(const Wget *wget, const Response *response) {
  char status[16];
  snprintf(status, sizeof status, "%d", response->status);
  Failure failure = response->failure;
  if (!failure) return wget->retry_statuses && strstr(wget->retry_statuses, status);
  return failure == FAILURE_TIMEOUT || failure == FAILURE_RESET || failure == FAILURE_PROTOCOL ||
         (failure == FAILURE_REFUSED && wget->retry_refused);
}

static void exchange(Wget *wget, Download *download, Request *request) {
  Response *response = &download->response;
  char *url = url_text(&download->url);
  say(wget, SAY_IF_VERBOSE, "--%s--  %s\n", stamp().text, url);
  free(url);
  make_headers(wget, download, request);
  response_free(response);
  exchange_finish(exchange_start(request), wget->timeout, response);
  headers_free(&request->headers);
  // Under -q, a script could not learn why it was refused.
  if (response->failure == FAILURE_NOT_ALLOWED)
    fprintf(wget->log, "wget: %s\n", response->message);
  else if (response->failure)
    say(wget, SAY_UNLESS_QUIET, "wget: %s\n", response->message);
  if (response->failure) return;
  if (!wget->no_cookies) jar_take(&wget->jar, &download->url, response);
  say(wget, SAY_IF_VERBOSE, "HTTP request sent, awaiting response... ");
  Text head = {0};
  response_write_head(&head, response, "  ", "\n");
  if (wget->shows_head) {
    say(wget, SAY_IF_VERBOSE, "\n");
    fputs(text_string(&head), wget->log);
  } else {
    say(wget, SAY_IF_VERBOSE, "%d %s\n", response->status, response->reason);
  }
  text_free(&head);
}

static int fetch(Wget *wget, Download *download) {
  Response *response = &download->response;
  Request request = {wget->method, &download->url};
  if (wget->body.data) request.body = text_view(&wget->body);
  for (int redirects = 0, tries = 1;;) {
    exchange(wget, download, &request);
    if (is_worth_retrying(wget, response) && (wget->tries == 0 || tries < wget->tries)) {
      say(wget, SAY_IF_VERBOSE, "Retrying.\n\n");
      sleep_for(MIN(tries, wget->retry_wait));
      tries++;
      continue;
    }
    if (response->failure == FAILURE_CERTIFICATE) return WGET_TLS;
    if (response->failure) return WGET_NETWORK;
    const char *location = response_location(response);
    if (!location) return WGET_OK;
    say(wget, SAY_IF_VERBOSE, "Location: %s [following]\n", location);
    if (redirects++ >= wget->max_redirects) {
      say(wget, SAY_UNLESS_QUIET, "%d redirections exceeded.\n", redirects - 1);
      return WGET_SERVER;
    }
    Url next;
    bool is_valid = url_parse(&next, &download->url, location) && url_is_web(&next);
    url_free(&download->url);
    download->url = next;
    if (!is_valid) {
      say(wget, SAY_UNLESS_QUIET, "%s: Unsupported scheme.\n", location);
      return WGET_ERROR;
    }
    if (strcmp(request.method, "POST") == 0 && response->status < 307)
      request = (Request){"GET", &download->url};
  }
}

// Gives the download a name that no file has, unless it is to go on with one.
static FILE *open_output(const Wget *wget, Download *download) {
  char *name = wget->header_name ? response_file_name(&download->response) : NULL;
  if (name && !download->resume_at) {
    free(download->path);
    download->path = path_for(wget, name);
  }
  free(name);
  char *stem = download->path;
  download->path = copy_new(bytes_from(stem));
  for (int number = 1; !wget->resumes && exists(download->path); number++) {
    free(download->path);
    download->path = format_new("%s.%d", stem, number);
  }
  free(stem);
  make_parents(download->path);
  return fopen(download->path, download->resume_at ? "a" : "w");
}

static int save(const Wget *wget, Download *download) {
  const Response *response = &download->response;
  AmlaBytes body = response->body;
  // A server that takes no ranges sends the whole file again.
  if (!response_starts_at(response, download->resume_at))
    body = bytes_drop(body, (size_t)MIN(download->resume_at, body.size));
  FILE *file = wget->document ? wget->document : open_output(wget, download);
  const char *name = wget->document ? wget->output : download->path;
  bool is_written = file && fwrite(body.data, 1, body.size, file) == body.size && fflush(file) == 0;
  if (!is_written) say(wget, SAY_UNLESS_QUIET, "%s: %s\n", name, strerror(errno));
  if (file && !wget->document) fclose(file);
  if (!is_written) return WGET_FILE;
  const char *type = headers_get(&response->headers, "content-type");
  long long size = download->resume_at + (long long)body.size;
  char *url = url_text(&download->url);
  say(wget, SAY_IF_VERBOSE, "Length: %lld [%s]\nSaving to: ‘%s’\n\n%s - ‘%s’ saved [%lld/%lld]\n\n",
      size, type ? type : "", name, stamp().text, name, size, size);
  say(wget, SAY_IF_BRIEF, "%s URL:%s [%lld/%lld] -> \"%s\" [1]\n", stamp().text, url, size, size,
      name);
  free(url);
  return WGET_OK;
}

static int take_response(const Wget *wget, Download *download) {
  const Response *response = &download->response;
  if (response->status == 416 && download->resume_at) {
    say(wget, SAY_IF_VERBOSE, "\n    The file is already fully retrieved; nothing to do.\n\n");
    return WGET_OK;
  }
  if (response->status == 304) return WGET_OK;
  if (response->status < 300) {
    if (wget->spider) say(wget, SAY_IF_VERBOSE, "Remote file exists.\n\n");
    return wget->spider || strcmp(wget->method, "HEAD") == 0 ? WGET_OK : save(wget, download);
  }
  if (wget->content_on_error && !wget->spider && !download->resume_at) save(wget, download);
  say(wget, SAY_UNLESS_QUIET, "%s ERROR %d: %s.\n", stamp().text, response->status,
      response->reason);
  return response->status == 401 ? WGET_LOGIN : WGET_SERVER;
}

static int download_to_path(Wget *wget, Download *download) {
  if (!wget->output) download->path = path_of_url(wget, &download->url);
  const char *path = wget->output ? wget->output : download->path;
  struct stat file;
  if (wget->no_clobber && !wget->output && exists(path)) {
    say(wget, SAY_IF_VERBOSE, "File ‘%s’ already there; not retrieving.\n\n", path);
    return WGET_OK;
  }
  if (wget->resumes && wget->document != stdout && stat(path, &file) == 0)
    download->resume_at = file.st_size;
  int code = fetch(wget, download);
  return code ? code : take_response(wget, download);
}

static int download_url(Wget *wget, const char *text) {
  Download download = {0};
  url_parse(&download.first, NULL, text);
  int code = WGET_ERROR;
  if (!url_parse(&download.url, NULL, text))
    say(wget, SAY_UNLESS_QUIET, "%s: Invalid host name or port.\n", text);
  else if (!url_is_web(&download.url))
    say(wget, SAY_UNLESS_QUIET, "%s: Unsupported scheme ‘%s’.\n", text, download.url.scheme);
  else
    code = download_to_path(wget, &download);
  url_free(&download.first);
  url_free(&download.url);
  response_free(&download.response);
  free(download.path);
  return code;
}

static int fail_on(const char *path) {
  fprintf(stderr, "wget: %s: %s\n", path, strerror(errno));
  return WGET_FILE;
}

static int read_inputs(Wget *wget) {
  const char *data = wget->post_data ? wget->post_data : wget->body_data;
  const char *path = wget->post_file ? wget->post_file : wget->body_file;
  if (data)
    text_printf(&wget->body, "%s", data);
  else if (path && !read_whole(path, &wget->body))
    return fail_on(path);
  if (wget->post_data || wget->post_file) wget->method = "POST";
  char *method = copy_new(bytes_from(wget->method ? wget->method : wget->spider ? "HEAD" : "GET"));
  for (char *letter = method; *letter; letter++) *letter = (char)toupper((uint8_t)*letter);
  wget->method = method;
  if (wget->load_cookies) jar_load(&wget->jar, wget->load_cookies);
  Text list = {0};
  if (wget->input && !read_whole(wget->input, &list)) return fail_on(wget->input);
  for (AmlaBytes rest = text_view(&list), line; bytes_split(&rest, '\n', &line);)
    if (trim(line).size) words_add(&wget->urls, NULL, copy_new(trim(line)));
  text_free(&list);
  return WGET_OK;
}

static int open_outputs(Wget *wget) {
  const char *log = wget->log_path ? wget->log_path : wget->append_path, *output = wget->output;
  wget->log = !log                    ? stderr
              : strcmp(log, "-") == 0 ? stdout
                                      : fopen(log, wget->log_path ? "w" : "a");
  if (!wget->log) return fail_on(log);
  if (!output) return WGET_OK;
  if (wget->no_clobber && exists(output)) {
    say(wget, SAY_IF_VERBOSE, "File ‘%s’ already there; not retrieving.\n", output);
    return WGET_ERROR;
  }
  wget->document = strcmp(output, "-") == 0 ? stdout : fopen(output, wget->resumes ? "a" : "w");
  if (!wget->document) fail_on(output);
  return wget->document ? WGET_OK : WGET_ERROR;
}

int wget_main(char **arguments) {
  Wget wget = {.tries = 1, .retry_wait = RETRY_WAIT_MAX, .max_redirects = REDIRECTS_MAX};
  if (!options_parse("wget", OPTIONS, arguments, &wget, &wget.urls)) return WGET_USAGE;
  if (wget.help) options_describe("wget", OPTIONS);
  if (wget.version) puts("Wget (amla-sandbox)");
  if (wget.help || wget.version) return WGET_OK;
  const char *problem = !wget.urls.count && !wget.input ? "missing URL"
                        : (wget.body_data || wget.body_file) && !wget.method
                            ? "--body-data and --body-file need --method"
                            : NULL;
  if (problem) {
    fprintf(stderr, "wget: %s\nTry `wget --help' for more options.\n", problem);
    return WGET_ERROR;
  }
  int worst = read_inputs(&wget);
  if (worst || (worst = open_outputs(&wget))) return worst;
  for (size_t i = 0; i < wget.urls.count; i++) {
    if (i && wget.wait > 0) sleep_for(wget.wait);
    int code = download_url(&wget, wget.urls.items[i].text);
    if (code && (!worst || code < worst)) worst = code;
  }
  if (wget.save_cookies && !jar_save(&wget.jar, wget.save_cookies, wget.session_cookies))
    return fail_on(wget.save_cookies);
  return worst;
}
