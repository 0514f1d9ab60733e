// base64 and base32.
#include "lib/codec/base64.h"

#include "commands/kit/scan.h"
#include "kernel/command.h"

enum { DEFAULT_WIDTH = 76 };

#define EACH_BYTE UINT64_C(0x0101010101010101)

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
  char *next = buf_reserve(out, data.len / 5 * 8 + 8);
  for (size_t at = 0; at < data.len; at += 5, next += 8) {
    uint64_t group = 0;
    if (LIKELY(data.len - at >= 8)) {
      memcpy(&group, data.data + at, 8);
    } else {
      for (size_t i = 0; at + i < data.len; i++)
        group |= (uint64_t)(uint8_t)data.data[at + i] << 8 * i;
    }
    // Spreads the 40 bits over 8 bytes, and turns all of those into digits at once.
    group = __builtin_bswap64(group) >> 24;
    group = group >> 20 | (group & 0xFFFFF) << 32;
    group = (group >> 10 & 0x3FF000003FF) | (group & 0x3FF000003FF) << 16;
    group = (group >> 5 & 0x1F001F001F001F) | (group & 0x1F001F001F001F) << 8;
    uint64_t past_z = (group + (32 - 26) * EACH_BYTE) >> 5 & EACH_BYTE;
    group += 'A' * EACH_BYTE - past_z * ('A' + 26 - '2');
    memcpy(next, &group, 8);
  }
  size_t size = data.len / 5 * 8 + (data.len % 5 * 8 + 4) / 5;
  out->len += size;
  buf_repeat(out, '=', -size % 8);
}

static bool decode32(Buf *out, Str text) {
  // Each is the digit's value plus one.
  static const uint8_t values[256] = {['2'] = 27, 28, 29, 30, 31, 32, ['A'] = 1, 2,  3,  4,  5,
                                      6,          7,  8,  9,  10, 11, 12,        13, 14, 15, 16,
                                      17,         18, 19, 20, 21, 22, 23,        24, 25, 26};
  char *next = buf_reserve(out, text.len);
  for (; text.len >= 16; text = str_drop(text, 16), next += 10) {
    typedef uint64_t Groups __attribute__((vector_size(16)));
    Bytes16 digits = simd_load(text.data);
    Test16 is_letter = digits - 'A' < 26, is_number = digits - '2' < 6;
    if (simd_mask(is_letter | is_number) != 0xFFFF) break;
    Groups groups = (Groups)(digits - 'A' + (Bytes16)(is_number & ('A' + 26 - '2')));
    groups = (groups & 0x1F001F001F001F) << 5 | (groups >> 8 & 0x1F001F001F001F);
    groups = (groups & 0x3FF000003FF) << 10 | (groups >> 16 & 0x3FF000003FF);
    Bytes16 bytes = (Bytes16)((groups & 0xFFFFF) << 20 | groups >> 32);
    simd_store(next, __builtin_shufflevector(bytes, bytes, 4, 3, 2, 1, 0, 12, 11, 10, 9, 8, 0, 0, 0,
                                             0, 0, 0));
  }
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
  if (!state->width) {
    state->encoding->encode(&task->out, data);
    out_commit(task);
    return;
  }
  state->encoded.len = 0;
  state->encoding->encode(&state->encoded, data);
  Str text = scan_view(&state->encoded);
  while ((int64_t)text.len >= state->width - state->column) {
    Str line = str_take(text, (size_t)(state->width - state->column));
    scan_append_line(&task->out, line, '\n');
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
  size_t whole = data.len - data.len % state->encoding->bytes;
  if (!state->decode && !state->pending.len && whole) {
    print_encoded(task, state, str_take(data, whole));
    task->feed->unused = data.len - whole;
    return FLOW_ON;
  }
  if (!state->decode)
    buf_str(&state->pending, data);
  else if (state->ignore_garbage)
    keep_digits(state, data);
  else
    for (Str line; scan_line(&data, '\n', &line);) scan_append(&state->pending, line);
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
