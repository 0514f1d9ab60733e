// A tool, a policy and a script, from C: weather LIBWASMTIME GUEST_WASM [CACHE_FOLDER]
#include "amla.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char tools_json[] =
    "[{\"name\": \"get_weather\", \"parameters\": {\"type\": \"object\","
    "  \"properties\": {\"city\": {\"type\": \"string\"}}, \"required\": [\"city\"]}}]";

static const char policy_json[] =
    "[{\"method\": \"get_weather\","
    "  \"constraints\": [{\"param\": \"city\", \"op\": \"in\", \"value\": [\"Oslo\"]}]}]";

static const char script[] = "tool get_weather --city Oslo | jq .temp\n"
                             "tool get_weather --city Lima || echo refused\n";

static AmlaBytes bytes(const char *text) { return (AmlaBytes){text, strlen(text)}; }

static AmlaSandbox *make_sandbox(AmlaError *error) {
  AmlaOptions options = {.limits = amla_default_limits()};
  options.tools = amla_tools_new(bytes(tools_json), error);
  if (options.tools)
    options.grant = amla_grant_new(NULL, bytes(policy_json), NULL, options.tools, error);
  AmlaSandbox *sandbox = options.grant ? amla_sandbox_new(&options, error) : NULL;
  amla_grant_release(options.grant);
  amla_tools_release(options.tools);
  return sandbox;
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  AmlaError error;
  AmlaSandbox *sandbox =
      amla_init(&(AmlaSetup){argv[1], argv[2], argv[3]}, &error) ? make_sandbox(&error) : NULL;
  if (!sandbox || !amla_start(sandbox, AMLA_LANGUAGE_SHELL, bytes(script), bytes(""), &error)) {
    (void)fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  for (AmlaEvent event; (event = amla_next(sandbox)).kind != AMLA_DONE;) {
    if (event.kind == AMLA_CALL)
      amla_answer(sandbox, event.id, AMLA_OUTCOME_JSON, bytes("{\"temp\": 7}"));
    if (event.kind == AMLA_WAIT) usleep((useconds_t)(event.wait * 1e6));
  }
  AmlaResult result = amla_result(sandbox);
  (void)fwrite(result.out.data, 1, result.out.size, stdout);
  (void)fwrite(result.err.data, 1, result.err.size, stderr);
  amla_sandbox_free(sandbox);
  return result.exit_code;
}
