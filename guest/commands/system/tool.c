// The host converts the words by the tool's schema, so this only forwards them. Each tool is also
// this command under the tool's own name.
#include "commands/jq/reader.h"
#include "commands/system/media.h"
#include "kernel/call.h"
#include "kernel/command.h"
#include "kernel/exec.h"
#include "lib/base/simd.h"
#include "lib/codec/base64.h"

typedef struct {
  AmlaRequestKind kind;
  Str name, json;
  char **unread; // the arguments that are not yet among the words
  Buf words;
  File *input; // the file that the next of them names, once it is open
  bool is_raw;
} State;

// Reads all of a file. STEP_MORE once it has.
static Step read_whole(Task *task, const char *path, Str *data) {
  State *tool = task->state;
  Err err = tool->input ? ERR_NONE : task_open_input(task, path, &tool->input);
  Io io = err ? IO_ERROR : file_peek_all(task, tool->input, data);
  if (io == IO_WAIT) return STEP_WAIT;
  if (io == IO_ERROR) {
    command_error(task, 1, "%s: %s", strcmp(path, "-") ? path : "standard input",
                  err_text(err ? err : file_error(tool->input)));
    return STEP_DONE;
  }
  file_keep(task, tool->input);
  file_consume(tool->input, data->len);
  tool->input = NULL;
  return STEP_MORE;
}

static Step refuse(Task *task, const char *why) {
  command_usage_error(task, "%s", why);
  return STEP_DONE;
}

// --json OBJECT and --KEY@ FILE, whose values may also follow a "=".
static Step take_value(Task *task, Str key, const char *value) {
  State *tool = task->state;
  bool is_json = str_is(key, "--json");
  if (!value)
    return refuse(task, is_json ? "--json needs an object, or - for standard input"
                                : "--KEY@ needs a file, or - for standard input");
  if (is_json && tool->json.data) return refuse(task, "--json is given twice");
  Str data = str_from(value);
  Step step = !is_json || str_is(data, "-") ? read_whole(task, value, &data) : STEP_MORE;
  if (step != STEP_MORE) return step;
  if (!is_json) {
    buf_printf(&tool->words, "%.*s=", STR_ARG(key));
    base64_encode(&tool->words, data, 0);
    buf_byte(&tool->words, '\0');
  } else if (str_trim(tool->json = data).len == 0) {
    command_error(task, 2, "--json got nothing; it needs an object");
    return STEP_DONE;
  }
  return STEP_MORE;
}

static Step send(Task *task) {
  State *tool = task->state;
  for (char *word; (word = *tool->unread); tool->unread++) {
    Str value = str_from(word), key = value;
    str_split(&value, '=', &key);
    if (str_is(key, "--json") || (str_starts(key, STR("--")) && str_ends(key, STR("@")))) {
      Step step = take_value(task, key, word[key.len] ? word + key.len + 1 : tool->unread[1]);
      if (step != STEP_MORE) return step;
      tool->unread += !word[key.len];
    } else {
      buf_str(&tool->words, (Str){word, strlen(word) + 1});
    }
  }
  call_start(task, tool->kind, tool->name, tool->json, buf_view(&tool->words));
  return STEP_WAIT;
}

static void drop_raw(State *tool) {
  Buf kept = {.heap = tool->words.heap};
  for (Str rest = buf_view(&tool->words), word; str_split(&rest, '\0', &word);)
    if (!str_is(word, "--raw")) buf_str(&kept, (Str){word.data, word.len + 1});
  tool->words = kept;
  tool->is_raw = true;
}

static Flow start(Task *task) {
  State *tool = task->state;
  Buf name = tool->words = (Buf){.heap = &task->heap};
  char **word = task->argv;
  tool->is_raw = strcmp(task->name, "tool") != 0 && exec_find_tool(str_from(task->name), &name);
  if (!tool->is_raw) {
    tool->is_raw = *word && strcmp(*word, "--raw") == 0;
    word += tool->is_raw;
    const char *first = *word++;
    if (!first) return command_usage_error(task, "missing tool name; `tool --list` shows them");
    if (first[0] != '-') {
      buf_text(&name, first);
    } else if (strcmp(first, "--list") == 0 && !*word) {
      tool->kind = AMLA_REQUEST_DESCRIBE;
    } else if (strcmp(first, "--search") == 0 && *word) {
      for (; *word; word++) buf_printf(&name, word[1] ? "%s " : "%s", *word);
      tool->kind = AMLA_REQUEST_SEARCH;
    } else {
      return command_usage_error(task, "expected a tool's name, --list or --search WORD...");
    }
  }
  tool->name = buf_view(&name);
  for (tool->unread = word; *word; word++)
    if (strcmp(*word, "--help") == 0) tool->kind = AMLA_REQUEST_DESCRIBE;
  if (tool->kind) tool->unread = word;
  return FLOW_ON;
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

static void print_lines(Task *task, Str text) {
  out_str(task, text);
  if (text.len && !str_ends(text, STR("\n"))) out_byte(task, '\n');
}

static void print_raw(Task *task, Str json) {
  Buf plain = {.heap = &task->heap};
  if (json.len > 1 && json.data[0] == '"' &&
      !jq_unescape(&plain, (Str){json.data + 1, json.len - 2}))
    print_lines(task, buf_view(&plain));
  else if (str_starts(json, STR("{\"type\":\"image\",")) &&
           media_take(&(Str){json.data, json.len}, &plain))
    out_str(task, buf_view(&plain));
  else
    print_lines(task, json);
}

static void print_answer(Task *task, const Call *call) {
  const State *tool = task->state;
  Str value = slice_view(call->value);
  switch (call->outcome) {
  case AMLA_OUTCOME_JSON:
    if (tool->is_raw)
      print_raw(task, value);
    else
      out_line(task, value, '\n');
    break;
  case AMLA_OUTCOME_TEXT: (tool->is_raw ? print_lines : print_quoted)(task, value); break;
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
  if (call->outcome == AMLA_OUTCOME_RAW) {
    drop_raw(task->state);
    return send(task);
  }
  print_answer(task, call);
  return STEP_DONE;
}

const Command cmd_tool = {
    .name = "tool",
    .usage = "[--raw] NAME [--KEY VALUE]... [--KEY@ FILE]... [--json OBJECT|-]",
    .summary =
        "Call one of the host's tools, and print its result as JSON.\n\n"
        "  tool --raw NAME, NAME   print a text as text, and an image as its bytes\n"
        "  --KEY@ FILE             pass a file, or - for standard input, as one argument\n"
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
