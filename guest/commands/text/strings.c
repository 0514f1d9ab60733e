#include "commands/kit/arguments.h"
#include "commands/kit/carry.h"
#include "lib/base/for_size.h"

typedef struct {
  bool names, all_space, octal;
  int64_t minimum;
  const char *radix, *encoding, *separator;

  size_t unit; // bytes to a character
  bool big_endian, is_text[256];
  Buf carry;
  uint64_t offset; // of the carry
  bool printing;
} State;

static const Option options[] = {
    OPT_NO_EFFECT('a', "all", NULL, "scan the whole file, as is the default"),
    OPT_FLAG('f', "print-file-name", names, "put the file's name before each string"),
    OPT_NUMBER('n', "bytes", "N", minimum, "print runs of at least N characters, not 4"),
    OPT_NUMBER(OPTION_DIGITS, NULL, "N", minimum, NULL),
    OPT_TEXT('t', "radix", "{o,d,x}", radix, "put the offset before each string"),
    OPT_FLAG('o', NULL, octal, "the same as -t o"),
    OPT_FLAG('w', "include-all-whitespace", all_space, "count newlines and the like as text"),
    OPT_TEXT('e', "encoding", "E", encoding, "s: 7 bits, S: 8, b or l: 16, B or L: 32"),
    OPT_TEXT('s', "output-separator", "STRING", separator, "end each string with STRING"),
    {0}};

FOR_SIZE static void init(Task *task) {
  *(State *)task->state = (State){.minimum = 4, .encoding = "s", .carry = {.heap = &task->heap}};
}

FOR_SIZE static bool is_letter_of(const char *text, const char *letters) {
  return strlen(text) == 1 && strchr(letters, text[0]);
}

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  if (state->octal && !state->radix) state->radix = "o";
  if (state->minimum < 1 || state->minimum > INT32_MAX) {
    return command_error(task, 1, "invalid minimum string length %lld", (long long)state->minimum);
  }
  if (state->radix && !is_letter_of(state->radix, "odx")) {
    return command_usage_error(task, "invalid radix: %s", quoted_value(task, state->radix));
  }
  if (!is_letter_of(state->encoding, "sSblBL")) {
    return command_usage_error(task, "invalid encoding: %s", quoted_value(task, state->encoding));
  }
  state->unit = is_letter_of(state->encoding, "BL") ? 4 : 1 + is_letter_of(state->encoding, "bl");
  state->big_endian = is_letter_of(state->encoding, "bB");
  for (int byte = 0; byte < 256; byte++) {
    state->is_text[byte] = (byte >= ' ' && byte <= '~') || byte == '\t' ||
                           (byte > 0x7F && state->encoding[0] == 'S') ||
                           (state->all_space && ascii_is_space(byte));
  }
  return FLOW_ON;
}

// The character at `at`, or 0 if it is not text.
static inline char text_at(const State *state, const char *at) {
  size_t low = state->big_endian ? state->unit - 1 : 0;
  for (size_t i = 0; state->unit > 1 && i < state->unit; i++) {
    if (i != low && at[i]) return 0;
  }
  return (char)(state->is_text[(unsigned char)at[low]] ? at[low] : 0);
}

// Passes what cannot start a string, judging by the byte at which the shortest would end.
static size_t skip_binary(const State *state, Str data, size_t at) {
  size_t minimum = (size_t)state->minimum;
  while (minimum <= data.len - at && !state->is_text[(unsigned char)data.data[at + minimum - 1]]) {
    at += minimum;
  }
  return at;
}

FOR_SIZE static void print_place(Task *task, unsigned long long offset) {
  State *state = task->state;
  if (state->names) out_printf(task, "%s: ", task->argc ? task->feed->path : "{standard input}");
  if (!state->radix) return;
  if (state->radix[0] == 'o') out_printf(task, "%7llo ", offset);
  if (state->radix[0] == 'd') out_printf(task, "%7llu ", offset);
  if (state->radix[0] == 'x') out_printf(task, "%7llx ", offset);
}

static inline void end_string(Task *task) {
  State *state = task->state;
  if (state->printing && !state->separator) buf_byte(&task->out, '\n');
  if (state->printing && state->separator) out_text(task, state->separator);
  state->printing = false;
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  data = carry_join(&state->carry, data);
  work_spend((uint32_t)data.len / 8);
  size_t unit = state->unit, start = 0;
  for (;;) {
    if (unit == 1 && !state->printing) start = skip_binary(state, data, start);
    size_t end = start;
    if (unit == 1)
      end = (size_t)(scan_past(data.data + start, data.data + data.len, ' ', '~') - data.data);
    while (end + unit <= data.len && text_at(state, data.data + end)) end += unit;
    if (!state->printing && end - start >= (uint64_t)state->minimum * unit) {
      state->printing = true;
      if (state->names || state->radix) print_place(task, state->offset + start);
    }
    if (state->printing && unit == 1) {
      scan_append(&task->out, (Str){data.data + start, end - start});
      start = end;
    }
    for (; state->printing && start < end; start += unit) {
      buf_byte(&task->out, text_at(state, data.data + start));
    }
    if (end + unit > data.len) break;
    end_string(task);
    start = end + 1;
  }
  state->offset += start;
  carry_keep(&state->carry, str_drop(data, start));
  out_commit(task);
  return FLOW_ON;
}

FOR_SIZE static Flow close_input(Task *task) {
  State *state = task->state;
  end_string(task);
  state->offset = state->carry.len = 0;
  return FLOW_ON;
}

const Command cmd_strings = {
    .name = "strings",
    .usage = "[OPTION]... [FILE]...",
    .summary = "Print the runs of text in files.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .start = start,
    .block = block,
    .close = close_input,
};
