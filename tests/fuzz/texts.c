// Text that comes from a model or a server, and text that goes to them. Nothing here connects.
#include "texts.h"

#include "base/text.h"
#include "engine.h"
#include "fuzz.h"

#define SECRET "key/0123+456789"

static AmlaError error;

// The input is a script, its output, and a file that it attached.
static void show_to_model(AmlaBytes input) {
  Text attached = {0};
  text_field(&attached, (AmlaBytes){input.data, MIN(input.size, 8)});
  text_field(&attached, input);
  AmlaResult result = {input, bytes_drop(input, input.size / 2), .attached = text_view(&attached)};
  AmlaBytes text = amla_render(&result, NULL, 0);

  engine_follow(BYTES(""));
  AmlaOptions options = {amla_default_limits()};
  // The stand-in says that every file exists, so each name up to this limit is tried.
  options.limits.files = 3;
  AmlaSandbox *sandbox = amla_sandbox_new(&options, &error);
  AmlaBytes shorter = amla_shorten(sandbox, text, AMLA_CONTEXT_BUDGET_MIN);
  REQUIRE(!bytes_are_utf8(text) || bytes_are_utf8(shorter));
  amla_start_lenient(sandbox, AMLA_LANGUAGE_DETECT, input, BYTES(""), &error);
  amla_sandbox_free(sandbox);
  amla_free(shorter);
  amla_free(text);
  text_free(&attached);
}

// The lines are a call and an address. The rest is a server's headers, and its body too.
static void exchange(AmlaBytes settings, AmlaBytes reply, bool has_secret) {
  AmlaBytes call = BYTES(""), address = BYTES("");
  bytes_split(&reply, '\n', &call);
  bytes_split(&reply, '\n', &address);
  AmlaHttp *http = amla_http_new(settings, &error);
  REQUIRE(http || !has_secret);
  if (!http) return;
  amla_free(amla_http_definition(http));
  amla_free(amla_http_prepare(http, call, &error));
  amla_http_may_connect(http, BYTES("*"), address, &error);
  AmlaBytes body = amla_http_scrub(http, reply);
  REQUIRE(!has_secret || !bytes_contain(body.data ? body : reply, BYTES(SECRET)));
  amla_free(amla_http_headers(http, reply, (int64_t)(reply.size % 3) - 1, reply.size % 2));
  amla_free(body);
  amla_http_free(http);
}

void fuzz_texts(AmlaBytes input) {
  show_to_model(input);
  AmlaBytes settings = BYTES("");
  bytes_split(&input, '\n', &settings);
  exchange(settings, input, false);
  exchange(BYTES("{\"urls\":[\"https://a.test/v1/\",\"*\"],\"methods\":[\"GET\"],\"headers\":"
                 "{\"https://a.test/v1/\":{\"Authorization\":\"Bearer " SECRET "\"}}}"),
           input, true);
}
