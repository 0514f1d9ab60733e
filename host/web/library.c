// What needs no sandbox: tools, grants, policies, tokens, the audit log and the rules of HTTP.
#include "web/web.h"

static void give_made(const void *made, const AmlaError *error) {
  if (made)
    give_address(made);
  else
    give_error(error);
}

AMLA_EXPORT(toolsNew) void web_tools_new(const char *json, size_t size) {
  AmlaError error;
  give_made(amla_tools_new((AmlaBytes){json, size}, &error), &error);
}

AMLA_EXPORT(toolsRelease) void web_tools_release(AmlaTools *tools) { amla_tools_release(tools); }

AMLA_EXPORT(grantNew)
void web_grant_new(AmlaGrant *parent, const char *policy, size_t size, const uint8_t *id,
                   size_t id_size, const AmlaTools *known) {
  if (id && id_size != AMLA_ID_SIZE) abort();
  AmlaError error;
  give_made(amla_grant_new(parent, (AmlaBytes){policy, size}, id, known, &error), &error);
}

AMLA_EXPORT(grantAdopt) void web_grant_adopt(AmlaGrant *grant, const char *saved, size_t size) {
  AmlaError error;
  if (!amla_grant_adopt(grant, (AmlaBytes){saved, size}, &error)) give_error(&error);
}

AMLA_EXPORT(grantId) void web_grant_id(AmlaGrant *grant) {
  give_bytes((AmlaBytes){(const char *)amla_grant_id(grant), AMLA_ID_SIZE});
}

AMLA_EXPORT(grantMayAsk) void web_grant_may_ask(const AmlaGrant *grant) {
  give_number(amla_grant_may_ask(grant));
}

AMLA_EXPORT(grantRelease) void web_grant_release(AmlaGrant *grant) { amla_grant_release(grant); }

AMLA_EXPORT(shorthand) void web_shorthand(const AmlaTools *tools, const char *json, size_t size) {
  AmlaError error;
  give_or_fail(amla_shorthand(tools, (AmlaBytes){json, size}, &error), &error);
}

AMLA_EXPORT(policyCheck)
void web_policy_check(const AmlaTools *tools, const char *policy, size_t size) {
  AmlaError error;
  give_or_fail(amla_policy_check((AmlaBytes){policy, size}, tools, &error), &error);
}

AMLA_EXPORT(publicKey) void web_public_key(const uint8_t *secret, size_t size) {
  if (size != AMLA_KEY_SIZE) abort();
  uint8_t key[AMLA_KEY_SIZE];
  amla_public_key(secret, key);
  give_bytes((AmlaBytes){(char *)key, sizeof key});
}

AMLA_EXPORT(tokenIssue)
void web_token_issue(const uint8_t *secret, size_t secret_size, const char *policy, size_t size,
                     double expires) {
  if (secret_size != AMLA_KEY_SIZE) abort();
  AmlaError error;
  give_or_fail(amla_token_issue(secret, (AmlaBytes){policy, size}, (int64_t)expires, &error),
               &error);
}

AMLA_EXPORT(tokenAttenuate)
void web_token_attenuate(const char *token, size_t token_size, const char *policy, size_t size,
                         double expires) {
  AmlaError error;
  give_or_fail(amla_token_attenuate((AmlaBytes){token, token_size}, (AmlaBytes){policy, size},
                                    (int64_t)expires, &error),
               &error);
}

AMLA_EXPORT(tokenDescribe) void web_token_describe(const char *token, size_t size) {
  AmlaError error;
  give_or_fail(amla_token_describe((AmlaBytes){token, size}, &error), &error);
}

AMLA_EXPORT(tokenVerify)
void web_token_verify(const char *token, size_t size, const char *keys, size_t keys_size) {
  AmlaError error;
  give_made(amla_token_verify((AmlaBytes){token, size}, (AmlaBytes){keys, keys_size}, &error),
            &error);
}

// Gives the line and how many bytes to cut first, or nothing if it needs a longer tail.
AMLA_EXPORT(logAppend)
void web_log_append(const char *tail, size_t tail_size, bool is_whole, const char *entry,
                    size_t size) {
  AmlaError error = {0};
  size_t torn = 0;
  AmlaBytes line = amla_log_append((AmlaBytes){tail, tail_size}, is_whole, (AmlaBytes){entry, size},
                                   &torn, &error);
  if (error.kind == AMLA_ERROR_STATE) return;
  give_or_fail(line, &error);
  give_number(torn);
}

// Gives the hash of each whole line, one after another, and whether the last line is torn.
AMLA_EXPORT(logVerify) void web_log_verify(const char *log, size_t size) {
  AmlaError error;
  AmlaLogReader reader = {0};
  Text hashes = {0};
  bool is_sound = true;
  for (AmlaBytes rest = {log, size}; rest.size && is_sound && !reader.is_torn;) {
    const char *newline = memchr(rest.data, '\n', rest.size);
    AmlaBytes line = {rest.data, newline ? (size_t)(newline + 1 - rest.data) : rest.size};
    rest = bytes_drop(rest, line.size);
    is_sound = amla_log_verify(&reader, line, &error);
    if (!reader.is_torn) text_put(&hashes, reader.head);
  }
  give_and_free(text_view(&hashes));
  give_number(reader.is_torn);
  if (!is_sound) give_error(&error);
}

AMLA_EXPORT(httpNew) void web_http_new(const char *settings, size_t size) {
  AmlaError error;
  give_made(amla_http_new((AmlaBytes){settings, size}, &error), &error);
}

AMLA_EXPORT(httpFree) void web_http_free(AmlaHttp *http) { amla_http_free(http); }

AMLA_EXPORT(httpDefinition) void web_http_definition(const AmlaHttp *http) {
  give_and_free(amla_http_definition(http));
}

AMLA_EXPORT(httpPrepare)
void web_http_prepare(const AmlaHttp *http, const char *call, size_t size) {
  AmlaError error;
  give_or_fail(amla_http_prepare(http, (AmlaBytes){call, size}, &error), &error);
}

AMLA_EXPORT(httpMayConnect)
void web_http_may_connect(const AmlaHttp *http, const char *prefix, size_t prefix_size,
                          const char *address, size_t size) {
  AmlaError error;
  if (!amla_http_may_connect(http, (AmlaBytes){prefix, prefix_size}, (AmlaBytes){address, size},
                             &error))
    give_error(&error);
}

// Gives nothing if there is no secret.
AMLA_EXPORT(httpScrub) void web_http_scrub(const AmlaHttp *http, const char *data, size_t size) {
  AmlaBytes scrubbed = amla_http_scrub(http, (AmlaBytes){data, size});
  if (scrubbed.data) give_and_free(scrubbed);
}

AMLA_EXPORT(httpHeaders)
void web_http_headers(const AmlaHttp *http, const char *fields, size_t fields_size, double size,
                      bool decodes) {
  give_and_free(amla_http_headers(http, (AmlaBytes){fields, fields_size}, (int64_t)size, decodes));
}
