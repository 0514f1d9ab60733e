#include "commands/kit/arguments.h"
#include "commands/kit/paths.h"
#include "commands/kit/scan.h"
#include "lib/text/size.h"

// In the order of their names below.
enum { LOWER, UPPER, SWAP, PAD, NO_TRUNCATE, NO_CREATE, EXCLUSIVE };
enum { APPEND, COUNT_BYTES, SKIP_BYTES, SEEK_BYTES };
enum { STATUS_NONE, STATUS_NO_TRANSFER };
#define CONVERSIONS "lcase ucase swab sync notrunc nocreat excl noerror fsync fdatasync sparse"
#define FLAGS "append count_bytes skip_bytes seek_bytes fullblock binary dsync sync nocache direct"
#define LEVELS "none noxfer progress"

enum { BLOCK_DEFAULT = 512, CHUNK_SIZE = 256 << 10 };
// What is converted is copied twice, so it should stay in the cache and touch few new pages.
enum { CONVERTED_CHUNK_SIZE = 16 << 10 };

typedef struct {
  int64_t number;
  bool in_bytes;
} Amount;

typedef struct {
  const char *input_path, *output_path;
  Amount block, input_block, output_block, count, skip, seek;
  unsigned conversions, input_flags, output_flags, levels;
  File *input, *output;
  int64_t to_skip, to_read, bytes_read, bytes_written;
  Buf converted;
  Time started;
} State;

static bool has(unsigned set, int member) { return set >> member & 1; }

static int64_t capped_product(int64_t a, int64_t b) {
  return b && a > INT64_MAX / b ? INT64_MAX : a * b;
}

// Such as 4K, 2x512, 10c or 100B.
static bool read_amount(Task *task, const char *text, Amount *amount) {
  *amount = (Amount){1, false};
  Str rest = str_from(text);
  bool valid = rest.len > 0;
  for (Str part; valid && str_split(&rest, 'x', &part);) {
    char last = part.len > 1 ? part.data[part.len - 1] : '\0';
    amount->in_bytes |= last == 'B';
    if (last && strchr("cwB", last) && ascii_is_digit(part.data[part.len - 2])) part.len--;
    int64_t factor = 0;
    valid = size_parse_with(part, "bk", &factor);
    amount->number = capped_product(capped_product(amount->number, factor), last == 'w' ? 2 : 1);
  }
  if (!valid) command_error(task, 1, "invalid number: %s", quoted_value(task, text));
  return valid;
}

static bool read_set(Task *task, const char *key, const char *text, const char *names,
                     unsigned *set) {
  Str rest = str_from(text);
  for (Str name; str_split(&rest, ',', &name);) {
    int member = argument_choice(task, key, str_copy(&task->heap, name), names);
    if (member < 0) return false;
    *set |= 1u << member;
  }
  return true;
}

static bool read_operand(Task *task, char *key) {
  State *state = task->state;
  char *value = strchr(key, '=');
  if (value) {
    *value++ = '\0';
    const struct {
      const char *key;
      Amount *amount;
    } amounts[] = {{"bs", &state->block},         {"ibs", &state->input_block},
                   {"obs", &state->output_block}, {"count", &state->count},
                   {"skip", &state->skip},        {"iseek", &state->skip},
                   {"seek", &state->seek},        {"oseek", &state->seek}};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
      if (!strcmp(key, amounts[i].key)) return read_amount(task, value, amounts[i].amount);
    if (!strcmp(key, "conv")) return read_set(task, key, value, CONVERSIONS, &state->conversions);
    if (!strcmp(key, "status")) return read_set(task, key, value, LEVELS, &state->levels);
    if (!strcmp(key, "iflag") || !strcmp(key, "oflag"))
      return read_set(task, key, value, FLAGS,
                      key[0] == 'i' ? &state->input_flags : &state->output_flags);
    if (!strcmp(key, "if") || !strcmp(key, "of")) {
      *(key[0] == 'i' ? &state->input_path : &state->output_path) = value;
      return true;
    }
  }
  command_usage_error(task, "unrecognized operand %s", quoted_value(task, key));
  return false;
}

static int64_t bytes_of(Amount amount, bool in_bytes, Amount block) {
  return capped_product(amount.number, amount.in_bytes || in_bytes ? 1 : block.number);
}

static bool open_output(Task *task) {
  State *state = task->state;
  unsigned flags = OPEN_WRITE;
  if (!has(state->conversions, NO_CREATE)) flags |= OPEN_CREATE;
  if (has(state->conversions, EXCLUSIVE)) flags |= OPEN_EXCLUSIVE;
  if (has(state->output_flags, APPEND)) flags |= OPEN_APPEND;
  state->output = task_fd(task, 1);
  Err err =
      state->output_path ? task_open(task, state->output_path, flags, &state->output) : ERR_NONE;
  const char *name = state->output_path ? state->output_path : "standard output";
  if (!err && !state->output) err = ERR_BADF;
  if (err) return report_failure(task, "failed to open", name, err);
  uint64_t offset =
      (uint64_t)bytes_of(state->seek, has(state->output_flags, SEEK_BYTES), state->output_block);
  Stat stat;
  file_stat(state->output, &stat);
  if (state->output_path && stat.type == NODE_FILE && !has(state->conversions, NO_TRUNCATE))
    err = file_truncate(state->output, offset);
  if (err) return report_failure(task, "failed to truncate", name, err);
  if (offset && stat.type != NODE_DEVICE) err = file_seek(state->output, offset);
  return !err || report_failure(task, "cannot seek in", name, err);
}

static Flow start(Task *task) {
  State *state = task->state;
  state->block.number = state->count.number = -1;
  state->input_block.number = state->output_block.number = BLOCK_DEFAULT;
  state->converted.heap = &task->heap;
  for (int i = 0; i < task->argc; i++)
    if (!read_operand(task, task->argv[i])) return FLOW_EXIT;
  if (has(state->conversions, LOWER) && has(state->conversions, UPPER))
    return command_error(task, 1, "cannot combine lcase and ucase");
  if (state->block.number >= 0) state->input_block = state->output_block = state->block;
  if (!state->input_block.number || !state->output_block.number)
    return command_error(task, 1, "invalid number: ‘0’");
  state->to_skip = bytes_of(state->skip, has(state->input_flags, SKIP_BYTES), state->input_block);
  state->to_read =
      state->count.number < 0
          ? INT64_MAX
          : bytes_of(state->count, has(state->input_flags, COUNT_BYTES), state->input_block);
  if (!state->input_path) state->input_path = "/dev/stdin";
  Err err = open_or_share_input(task, state->input_path, &state->input);
  if (err) report_failure(task, "failed to open", state->input_path, err);
  state->started = clock_now();
  return !err && open_output(task) ? FLOW_ON : FLOW_EXIT;
}

// A view of the input is shared instead of copied.
static bool write_data(Task *task, Str data, bool is_view) {
  State *state = task->state;
  Err err = is_view ? file_forward(task, state->output, state->input, data)
                    : file_write(task, state->output, data);
  if (!err) state->bytes_written += (int64_t)data.len;
  return !err || report_failure(task, "error writing",
                                state->output_path ? state->output_path : "standard output", err);
}

static bool converts(const State *state) {
  return state->conversions & (1u << LOWER | 1u << UPPER | 1u << SWAP);
}

// An odd last byte stays.
static void swap_pairs(char *data, size_t size) {
  if (size % 2) data[size] = data[size - 1];
  Bytes16 partners = {1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14};
  for (size_t at = 0; at < size; at += SCAN_STEP)
    simd_store(data + at, simd_look_up(simd_load(data + at), partners));
}

static Str convert(State *state, Str data) {
  if (!converts(state)) return data;
  unsigned wanted = state->conversions;
  state->converted.len = 0;
  char *out = buf_reserve(&state->converted, data.len + SCAN_STEP);
  // This makes the letters the lowest signed values, which one instruction can test for.
  uint8_t shift = (uint8_t)(128 - (has(wanted, LOWER) ? 'A' : 'a'));
  uint8_t flip = has(wanted, LOWER) || has(wanted, UPPER) ? 32 : 0;
#pragma GCC unroll 4
  for (size_t at = 0; at < data.len; at += SCAN_STEP) {
    Bytes16 bytes = simd_load(data.data + at);
    simd_store(out + at, bytes ^ ((Bytes16)((Test16)(bytes + shift) < INT8_MIN + 26) & flip));
  }
  if (has(wanted, SWAP)) swap_pairs(out, data.len);
  return (Str){out, data.len};
}

static void print_totals(Task *task) {
  State *state = task->state;
  if (has(state->levels, STATUS_NONE)) return;
  long long in = state->bytes_read;
  long long out = state->bytes_written;
  err_printf(task, "%lld+%d records in\n%lld+%d records out\n", in / state->input_block.number,
             in % state->input_block.number > 0, out / state->output_block.number,
             out % state->output_block.number > 0);
  if (!has(state->levels, STATUS_NO_TRANSFER))
    err_printf(task, "%lld byte%s copied, %g s\n", out, out == 1 ? "" : "s",
               (double)(clock_now() - state->started) / (double)TIME_SECOND);
}

static void pad_last_block(Task *task) {
  State *state = task->state;
  int64_t partial = state->bytes_read % state->input_block.number;
  if (!partial || !has(state->conversions, PAD)) return;
  state->converted.len = 0;
  buf_repeat(&state->converted, '\0', size_of((uint64_t)(state->input_block.number - partial)));
  write_data(task, buf_view(&state->converted), false);
}

static Flow conclude(Task *task) {
  const State *state = task->state;
  if (state->to_skip && !task->status && !has(state->levels, STATUS_NONE))
    command_error(task, 0, "%s: cannot skip to specified offset", state->input_path);
  if (!task->status) pad_last_block(task);
  print_totals(task);
  return FLOW_EXIT;
}

static Flow generate(Task *task) {
  State *state = task->state;
  if (!state->to_skip && !state->to_read) return conclude(task);
  size_t pair = has(state->conversions, SWAP) && !state->to_skip && state->to_read > 1;
  Str data;
  Io io = file_peek(task, state->input, pair, &data);
  if (io == IO_WAIT) return FLOW_WAIT;
  if (io == IO_ERROR)
    report_failure(task, "error reading", state->input_path, file_error(state->input));
  if (io == IO_ERROR || !data.len) return conclude(task);
  int64_t *left = state->to_skip ? &state->to_skip : &state->to_read;
  data = str_take(data, (size_t)MIN(*left, converts(state) ? CONVERTED_CHUNK_SIZE : CHUNK_SIZE));
  if (pair && data.len > 1) data.len -= data.len % 2;
  if (!state->to_skip) {
    state->bytes_read += (int64_t)data.len;
    Str converted = convert(state, data);
    if (!write_data(task, converted, converted.data == data.data)) return conclude(task);
  }
  file_consume(state->input, data.len);
  *left -= (int64_t)data.len;
  work_spend((uint32_t)(6 + data.len / 32));
  return FLOW_ON;
}

const Command cmd_dd = {
    .name = "dd",
    .usage = "[KEY=VALUE]...",
    .summary =
        "copy part of a file\n"
        "if=FILE of=FILE bs=SIZE ibs=SIZE obs=SIZE count=N skip=N seek=N status=none|noxfer\n"
        "conv=lcase,ucase,swab,sync,notrunc,nocreat,excl\n"
        "iflag=count_bytes,skip_bytes oflag=append,seek_bytes",
    .state_size = sizeof(State),
    .start = start,
    .generate = generate};
