// base64 and base32.
#include "lib/codec/base64.h"

#include "kernel/command.h"

enum { DEFAULT_WIDTH = 76 };

typedef struct {
  size_t bytes, digits;     // in one group
  const char *other_digits; // beyond A to Z
  void (*encode)(Buf *out, Str data);
  bool (*decode)(Buf *out, Str text);
} Encoding;

typedef struct {
  const Encoding *encoding;
  bool decode, ignore_garbage;
  int64_t width, column;
  Buf pending, encoded;
} State;

static void encode32(Buf *out, Str data) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
  char *next = buf_reserve(out, data.len / 5 * 8 + 8);
  uint32_t bits = 0;
  size_t held = 0;
  for (size_t i = 0; i < data.len; i++) {
    bits = bits << 8 | (uint8_t)data.data[i];
    held += 3;
    *next++ = digits[bits >> held & 31];
    if (held < 5) continue;
    held -= 5;
    *next++ = digits[bits >> held & 31];
  }
  if (held) *next++ = digits[bits << (5 - held) & 31];
  size_t size = (size_t)(next - out->data) - out->len;
  out->len += size;
  buf_repeat(out, '=', -size % 8);
}

static bool decode32(Buf *out, Str text) {
  // Each is the digit's value plus one.
  static const uint8_t values[256] = {['2'] = 27, 28, 29, 30, 31, 32, ['A'] = 1, 2,  3,  4,  5,
                                      6,          7,  8,  9,  10, 11, 12,        13, 14, 15, 16,
                                      17,         18, 19, 20, 21, 22, 23,        24, 25, 26};
  char *next = buf_reserve(out, text.len);
  uint32_t bits = 0;
  size_t held = 0;
  for (; text.len && values[(uint8_t)text.data[0]]; text = str_drop(text, 1)) {
    bits = (bits << 5) + values[(uint8_t)text.data[0]] - 1;
    held += 5;
    if (held < 8) continue;
    held -= 8;
    *next++ = (char)(bits >> held);
  }
  out->len = (size_t)(next - out->data);
  return held < 5 && text.len < 8 && str_count(text, '=') == text.len;
}

static void encode64(Buf *out, Str data) { base64_encode(out, data, 0); }
static bool decode64(Buf *out, Str text) { return base64_decode(out, text, 0); }

static const Option options[] = {
    OPT_FLAG('d', "decode", decode, "decode"),
    OPT_FLAG('i', "ignore-garbage", ignore_garbage,
             "when decoding, skip what is not in the alphabet"),
    OPT_NUMBER('w', "wrap", "COLUMNS", width, "wrap lines at COLUMNS (76), or with 0, never"),
    {0}};

static void init(Task *task, const Encoding *encoding) {
  State *state = task->state;
  state->encoding = encoding;
  state->width = DEFAULT_WIDTH;
  state->pending.heap = state->encoded.heap = &task->heap;
}

static void init_base64(Task *task) {
  static const Encoding base64 = {3, 4, "abcdefghijklmnopqrstuvwxyz0123456789+/=", encode64,
                                  decode64};
  init(task, &base64);
}

static void init_base32(Task *task) {
  static const Encoding base32 = {5, 8, "234567=", encode32, decode32};
  init(task, &base32);
}

static Flow start(Task *task) {
  State *state = task->state;
  if (task->argc > 1) return command_usage_error(task, "extra operand '%s'", task->argv[1]);
  if (state->width < 0) return command_error(task, 1, "invalid wrap size");
  return FLOW_ON;
}

static void print_encoded(Task *task, State *state, Str data) {
  state->encoded.len = 0;
  state->encoding->encode(&state->encoded, data);
  Str text = buf_view(&state->encoded);
  while (state->width && (int64_t)text.len >= state->width - state->column) {
    Str line = str_take(text, (size_t)(state->width - state->column));
    out_line(task, line, '\n');
    text = str_drop(text, line.len);
    state->column = 0;
  }
  out_str(task, text);
  state->column += (int64_t)text.len;
}

// Padded texts may follow one another.
static bool print_decoded(Task *task, const State *state, Str text) {
  size_t group = state->encoding->digits;
  while (text.len) {
    const char *padding = str_find(text, STR("="));
    Str part = padding ? str_take(text, ((size_t)(padding - text.data) / group + 1) * group) : text;
    if (!state->encoding->decode(&task->out, part) || part.len % group) return false;
    text = str_drop(text, part.len);
  }
  out_commit(task);
  return true;
}

static Flow convert(Task *task, State *state, bool all) {
  Buf *pending = &state->pending;
  size_t left =
      all ? 0 : pending->len % (state->decode ? state->encoding->digits : state->encoding->bytes);
  Str ready = str_take(buf_view(pending), pending->len - left);
  if (!state->decode)
    print_encoded(task, state, ready);
  else if (!print_decoded(task, state, ready))
    return command_error(task, 1, "invalid input");
  if (left) memmove(pending->data, pending->data + ready.len, left);
  pending->len = left;
  return FLOW_ON;
}

static void keep_digits(State *state, Str text) {
  bool is_digit[256] = {0};
  memset(is_digit + 'A', true, 26);
  for (const char *digit = state->encoding->other_digits; *digit; digit++)
    is_digit[(uint8_t)*digit] = true;
  char *room = buf_reserve(&state->pending, text.len);
  size_t size = 0;
  for (size_t i = 0; i < text.len; i++) {
    room[size] = text.data[i];
    size += is_digit[(uint8_t)text.data[i]];
  }
  state->pending.len += size;
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  if (!state->decode)
    buf_str(&state->pending, data);
  else if (state->ignore_garbage)
    keep_digits(state, data);
  else
    for (Str line; str_split(&data, '\n', &line);) buf_str(&state->pending, line);
  return convert(task, state, false);
}

static Flow finish(Task *task) {
  State *state = task->state;
  convert(task, state, true);
  if (state->width && state->column) out_byte(task, '\n');
  return FLOW_EXIT;
}

#define ENCODER(command)                                                                           \
  const Command cmd_##command = {.name = #command,                                                 \
                                 .usage = "[OPTION]... [FILE]",                                    \
                                 .summary = "Encode or decode " #command,                          \
                                 .options = options,                                               \
                                 .state_size = sizeof(State),                                      \
                                 .init = init_##command,                                           \
                                 .start = start,                                                   \
                                 .block = block,                                                   \
                                 .finish = finish}

ENCODER(base64);
ENCODER(base32);
