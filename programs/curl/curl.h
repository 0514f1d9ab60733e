// curl: curl.c has the options, and the other files are named for the parts of a transfer.
#pragma once

#include "cookies.h"

// Exit codes.
typedef enum {
  CURL_OK,
  CURL_PROTOCOL,
  CURL_USAGE,
  CURL_URL,
  CURL_PARTIAL = 18,
  CURL_HTTP_ERROR = 22,
  CURL_WRITE = 23,
  CURL_READ = 26,
  CURL_TIMEOUT = 28,
  CURL_RANGE = 33,
  CURL_FILE = 37,
  CURL_REDIRECTS = 47,
  CURL_TOO_LARGE = 63
} CurlCode;

typedef struct {
  Words urls, outputs, uploads, headers, data, form, query, cookies;
  const char *method, *user, *bearer, *agent, *referer, *range, *resume, *cookie_jar;
  const char *dump_header, *output_folder, *write_out, *max_size;
  double max_time, max_redirects, retries, retry_delay, retry_time;
  bool get, head, include, silent, show_error, verbose, compressed, no_glob, parallel;
  bool fail, fail_with_body, fail_early, follows, trusts, post301, post302, post303;
  bool create_folders, remote_names, header_name, retry_all, retry_refused, help, version;

  // What follows from those.
  Text body, added_query;
  bool has_body, is_json;
  const char *body_type;
  Jar jar;
  FILE *header_file;
} Curl;

typedef struct {
  const char *given;  // the URL, after globbing
  const char *output; // NULL for standard output
  const char *upload;
  bool takes_remote_name;
  size_t number;

  Url first, url;
  Text upload_data;
  Request request;
  int call; // one that has been started, or 0
  Response response;
  Text heads; // of every response so far
  long long resume_at;
  int redirects, retries;
  double began;
  int code;
  char *error;
} Transfer;

int curl_main(char **arguments);
// To standard error, unless -s hides it. Returns the code.
int curl_complain(const Curl *curl, int code, const char *format, ...) PRINTF_LIKE(3, 4);

// curl_body.c: from -d, -F, --url-query and their like. Returns an exit code.
int curl_make_body(Curl *curl);

// curl_glob.c: the URLs that {a,b} and [1-9] stand for.
typedef struct {
  Words *sets; // the texts that each part can be
  bool *is_pattern;
  size_t *chosen, count;
  bool has_ended;
} Glob;

// Returns what is wrong, or NULL.
const char *glob_open(Glob *glob, const char *text, bool is_literal);
// Gives the next URL, and `output` with #1 and so on filled in. False after the last.
bool glob_next(Glob *glob, const char **url, const char **output);

// curl_transfer.c. Finishing frees the transfer's parts, and returns its exit code.
void transfer_start(Curl *curl, Transfer *transfer);
int transfer_finish(Curl *curl, Transfer *transfer);

// curl_write_out.c
void curl_write_out(const char *format, const Transfer *transfer);
