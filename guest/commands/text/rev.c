#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "lib/text/utf8.h"

typedef struct {
  bool zero;
} State;

static const Option options[] = {OPT_FLAG('0', "zero", zero, "lines end in NUL"), {0}};

static Flow start(Task *task) {
  if (((State *)task->state)->zero) task->feed->delimiter = '\0';
  return FLOW_ON;
}

// `text` is valid UTF-8.
static inline void append_reversed(Task *task, Str text) {
  bool is_ascii = scan_past(text.data, text.data + text.len, 0, 0x7F) == text.data + text.len;
  char *end = buf_reserve(&task->out, text.len + 1) + text.len;
  *end = task->feed->delimiter;
  size_t at = 0;
  for (uint64_t word; is_ascii && at + sizeof word <= text.len; at += sizeof word) {
    memcpy(&word, text.data + at, sizeof word);
    word = __builtin_bswap64(word);
    memcpy(end - at - sizeof word, &word, sizeof word);
  }
  // By a byte's high nibble: the size of the character that it starts, if it starts one.
  static const uint8_t sizes[16] = {1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 2, 2, 3, 4};
  for (char *to = end; at < text.len; at++) {
    size_t size = sizes[(uint8_t)text.data[at] >> 4];
    to = size ? end - at - size : to + 1;
    *to = text.data[at];
  }
  task->out.len += text.len + 1;
}

static Flow lines(Task *task, Str rest) {
  const char *valid_end = rest.data + utf8_valid_prefix(rest);
  for (Str line; scan_line(&rest, task->feed->delimiter, &line);) {
    if (line.data + line.len > valid_end) {
      return command_error(task, 1, "%s: Invalid or incomplete multibyte or wide character",
                           task->argc ? quoted_if_needed(task, task->feed->path) : "stdin");
    }
    append_reversed(task, line);
  }
  task->out.len -= !task->feed->terminated;
  out_commit(task);
  return FLOW_ON;
}

const Command cmd_rev = {
    .name = "rev",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Reverse the characters of each line.",
    .options = options,
    .state_size = sizeof(State),
    .start = start,
    .lines = lines,
};
