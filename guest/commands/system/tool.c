// The host converts the words by the tool's schema, so this only forwards them.
#include "kernel/call.h"
#include "kernel/command.h"
#include "lib/base/simd.h"

typedef struct {
  AmlaRequestKind kind;
  Str name, json;
  Buf words;
  bool json_from_stdin;
} State;

static Flow take_json(Task *task, const char *json) {
  State *tool = task->state;
  if (!json) return command_usage_error(task, "--json needs an object, or - for standard input");
  if (tool->json.data) return command_usage_error(task, "--json is given twice");
  tool->json = str_from(json);
  tool->json_from_stdin = strcmp(json, "-") == 0;
  return FLOW_ON;
}

static Flow take_arguments(Task *task, char **word) {
  State *tool = task->state;
  Flow flow = FLOW_ON;
  for (; *word && flow == FLOW_ON; word++) {
    if (strcmp(*word, "--help") == 0)
      tool->kind = AMLA_REQUEST_DESCRIBE;
    else if (strcmp(*word, "--json") == 0)
      flow = take_json(task, word[1] ? *++word : NULL);
    else if (strncmp(*word, "--json=", 7) == 0)
      flow = take_json(task, *word + 7);
    else
      buf_str(&tool->words, (Str){*word, strlen(*word) + 1});
  }
  return flow;
}

static Flow start(Task *task) {
  State *tool = task->state;
  tool->words.heap = &task->heap;
  const char *first = task->argv[0];
  if (!first) return command_usage_error(task, "missing tool name; `tool --list` shows them");
  if (first[0] != '-') {
    tool->name = str_from(first);
    if (take_arguments(task, task->argv + 1) == FLOW_EXIT) return FLOW_EXIT;
  } else if (strcmp(first, "--list") == 0 && task->argc == 1) {
    tool->kind = AMLA_REQUEST_DESCRIBE;
  } else if (strcmp(first, "--search") == 0 && task->argc > 1) {
    Buf query = {.heap = &task->heap};
    for (int i = 1; i < task->argc; i++) buf_printf(&query, i > 1 ? " %s" : "%s", task->argv[i]);
    tool->kind = AMLA_REQUEST_SEARCH;
    tool->name = buf_view(&query);
  } else {
    return command_usage_error(task, "expected a tool's name, --list or --search WORD...");
  }
  return FLOW_ON;
}

static Step send(Task *task) {
  State *tool = task->state;
  if (tool->json_from_stdin && tool->kind == AMLA_REQUEST_CALL) {
    File *input = task_fd(task, 0);
    Io io = file_peek_all(task, input, &tool->json);
    if (io == IO_WAIT) return STEP_WAIT;
    if (io == IO_ERROR) {
      command_error(task, 1, "standard input: %s", err_text(file_error(input)));
      return STEP_DONE;
    }
    file_consume(input, tool->json.len);
  }
  if (tool->json.data && str_trim(tool->json).len == 0) {
    command_error(task, 2, "--json got nothing; it needs an object");
    return STEP_DONE;
  }
  call_start(task, tool->kind, tool->name, tool->json, buf_view(&tool->words));
  return STEP_WAIT;
}

static bool needs_escape(uint8_t byte) {
  return byte < ' ' || byte == 127 || byte == '"' || byte == '\\';
}

static size_t count_plain(Str text) {
  size_t count = 0;
  for (; count + 16 <= text.len; count += 16) {
    Bytes16 bytes = simd_load(text.data + count);
    uint32_t found =
        simd_mask((Test16)((bytes < ' ') | (bytes == 127) | (bytes == '"') | (bytes == '\\')));
    if (found) return count + (size_t)__builtin_ctz(found);
  }
  while (count < text.len && !needs_escape((uint8_t)text.data[count])) count++;
  return count;
}

// With the escapes that the host gives a short string.
static void print_quoted(Task *task, Str text) {
  out_byte(task, '"');
  for (size_t plain; (plain = count_plain(text)) < text.len; text = str_drop(text, plain + 1)) {
    char byte = text.data[plain];
    out_str(task, (Str){text.data, plain});
    if (byte == '"' || byte == '\\' || byte == '\n') {
      out_byte(task, '\\');
      out_byte(task, byte == '\n' ? 'n' : byte);
    } else {
      out_printf(task, "\\u%04x", byte);
    }
  }
  out_str(task, text);
  out_line(task, STR("\""), '\n');
}

static void print_answer(Task *task, const Call *call) {
  Str value = slice_view(call->value);
  switch (call->outcome) {
  case AMLA_OUTCOME_JSON: out_line(task, value, '\n'); break;
  case AMLA_OUTCOME_TEXT: print_quoted(task, value); break;
  case AMLA_OUTCOME_BYTES: out_str(task, value); break;
  case AMLA_OUTCOME_DENIED:
    command_error(task, AMLA_STATUS_DENIED, "CapabilityError: %.*s", STR_ARG(value));
    break;
  case AMLA_OUTCOME_BAD_ARGUMENTS: command_error(task, 2, "%.*s", STR_ARG(value)); break;
  case AMLA_OUTCOME_UNKNOWN_TOOL: command_error(task, 127, "%.*s", STR_ARG(value)); break;
  default: command_error(task, 1, "%.*s", STR_ARG(value));
  }
}

static Step step(Task *task) {
  if (!task->calls) return send(task);
  const Call *call = call_take_answer(task);
  if (!call) return STEP_WAIT;
  print_answer(task, call);
  return STEP_DONE;
}

const Command cmd_tool = {
    .name = "tool",
    .usage = "NAME [--KEY VALUE]... [--json OBJECT|-]",
    .summary =
        "Call one of the host's tools, and print its result as JSON.\n\n"
        "  tool --list             list the tools\n"
        "  tool --search WORD...   find tools\n"
        "  tool NAME --help        describe one\n\n"
        "The status is 1 if the tool failed, 2 for bad arguments, 77 for a refused call and\n"
        "127 for an unknown tool.",
    .state_size = sizeof(State),
    .flags = COMMAND_OWN_PARSER,
    .usage_status = 2,
    .start = start,
    .step = step};
