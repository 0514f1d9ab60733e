#include "commands/kit/arguments.h"
#include "lib/base/simd.h"
#include "lib/text/size.h"

#include <stdio.h>

enum { SAME, DIFFERENT, TROUBLE };
enum { CHUNK_SIZE = 256 << 10 };

typedef struct {
  bool silent, list, show_bytes, at_line_start;
  int64_t skips[2], limit, offset, newlines;
  const char *paths[2];
  File *files[2];
  int offset_width;
} State;

static bool read_size(Task *task, const char *option, Str text, int64_t *size) {
  if (size_parse_with(text, "k", size)) return true;
  command_usage_error(task, "invalid %s value '%.*s'", option, STR_ARG(text));
  return false;
}

static bool set_skips(Task *task, const char *value) {
  State *state = task->state;
  size_t size = strcspn(value, ":");
  const char *second = value[size] ? value + size + 1 : value;
  return read_size(task, "--ignore-initial", (Str){value, size}, &state->skips[0]) &&
         read_size(task, "--ignore-initial", str_from(second), &state->skips[1]);
}

static bool set_limit(Task *task, const char *value) {
  return read_size(task, "--bytes", str_from(value), &((State *)task->state)->limit);
}

static const Option options[] = {
    OPT_FLAG('s', "silent", silent, "print nothing"),
    OPT_FLAG(0, "quiet", silent, NULL),
    OPT_FLAG('l', "verbose", list, "list every byte that differs"),
    OPT_FLAG('b', "print-bytes", show_bytes, "show the bytes as characters too"),
    OPT_CALL('i', "ignore-initial", "SKIP[:SKIP2]", set_skips, "skip this many bytes first"),
    OPT_CALL('n', "bytes", "LIMIT", set_limit, "compare at most LIMIT bytes"),
    {0}};

// As `cat -v` shows it.
static void show_byte(char out[8], unsigned byte) {
  unsigned low = byte & 127;
  bool control = low < ' ' || low == 127;
  snprintf(out, 8, "%s%s%c", byte > 127 ? "M-" : "", control ? "^" : "", control ? low ^ 64 : low);
}

static void report_difference(Task *task, unsigned char a, unsigned char b) {
  State *state = task->state;
  task->status = DIFFERENT;
  if (state->silent) return;
  char shown[2][8];
  show_byte(shown[0], a);
  show_byte(shown[1], b);
  long long place = state->offset + 1;
  if (!state->list) {
    out_printf(task, "%s %s differ: byte %lld, line %lld", state->paths[0], state->paths[1], place,
               (long long)state->newlines + 1);
    if (state->show_bytes) out_printf(task, " is %3o %s %3o %s", a, shown[0], b, shown[1]);
  } else if (state->show_bytes) {
    out_printf(task, "%*lld %3o %-4s %3o %s", state->offset_width, place, a, shown[0], b, shown[1]);
  } else {
    out_printf(task, "%*lld %3o %3o", state->offset_width, place, a, b);
  }
  out_byte(task, '\n');
}

static void report_end(Task *task, const char *path) {
  State *state = task->state;
  long long offset = state->offset;
  task->status = DIFFERENT;
  if (state->silent) return;
  if (offset == 0)
    command_error(task, 0, "EOF on %s which is empty", path);
  else if (state->list)
    command_error(task, 0, "EOF on %s after byte %lld", path, offset);
  else
    command_error(task, 0, "EOF on %s after byte %lld, %sline %lld", path, offset,
                  state->at_line_start ? "" : "in ",
                  (long long)state->newlines + !state->at_line_start);
}

static Io peek_past_skip(Task *task, int side, Str *data) {
  State *state = task->state;
  for (;;) {
    Io io = file_peek(task, state->files[side], 0, data);
    if (io == IO_ERROR)
      command_error(task, TROUBLE, "%s: %s", state->paths[side],
                    err_text(file_error(state->files[side])));
    if (io != IO_OK || !state->skips[side]) return io;
    size_t size = (size_t)MIN(state->skips[side], (int64_t)data->len);
    file_consume(state->files[side], size);
    state->skips[side] -= (int64_t)size;
    if (work_interrupted((uint32_t)(10 + size / 32))) return IO_ERROR;
  }
}

// Compares up to and including the first difference. False if that ends the command.
static bool compare_chunk(Task *task, const Str data[2]) {
  State *state = task->state;
  size_t size = MIN(MIN(data[0].len, data[1].len), CHUNK_SIZE);
  size = (size_t)MIN((int64_t)size, state->limit - state->offset);
  size_t same = 0;
  while (same + 16 <= size &&
         !simd_mask((Test16)(simd_load(data[0].data + same) != simd_load(data[1].data + same))))
    same += 16;
  while (same < size && data[0].data[same] == data[1].data[same]) same++;
  if (!state->silent) state->newlines += (int64_t)str_count(str_take(data[0], same), '\n');
  if (same) state->at_line_start = data[0].data[same - 1] == '\n';
  state->offset += (int64_t)same;
  bool differ = same < size;
  if (differ)
    report_difference(task, (unsigned char)data[0].data[same], (unsigned char)data[1].data[same]);
  state->offset += differ;
  for (int side = 0; side < 2; side++) file_consume(state->files[side], same + differ);
  work_spend((uint32_t)(same / 32));
  return !differ || state->list;
}

static Flow generate(Task *task) {
  State *state = task->state;
  if (state->offset >= state->limit) return FLOW_EXIT;
  Str data[2];
  for (int side = 0; side < 2; side++) {
    Io io = peek_past_skip(task, side, &data[side]);
    if (io == IO_WAIT || io == IO_ERROR) return io == IO_WAIT ? FLOW_WAIT : FLOW_EXIT;
  }
  if (!data[0].len != !data[1].len) report_end(task, state->paths[data[0].len != 0]);
  work_spend(16);
  return data[0].len && data[1].len && compare_chunk(task, data) ? FLOW_ON : FLOW_EXIT;
}

static void init(Task *task) { ((State *)task->state)->limit = INT64_MAX; }

static Flow start(Task *task) {
  State *state = task->state;
  if (state->list && state->silent)
    return command_usage_error(task, "options -l and -s are incompatible");
  if (!check_operands(task, 1, 4)) return FLOW_EXIT;
  int64_t longest = state->limit;
  for (int side = 0; side < 2; side++) {
    const char *path = state->paths[side] = side < task->argc ? task->argv[side] : "-";
    if (side + 2 < task->argc &&
        !read_size(task, "--ignore-initial", str_from(task->argv[side + 2]), &state->skips[side]))
      return FLOW_EXIT;
    Err err = task_open_input(task, path, &state->files[side]);
    if (err && !state->silent) command_error(task, TROUBLE, "%s: %s", path, err_text(err));
    if (err) task->status = TROUBLE;
    if (err) return FLOW_EXIT;
    Stat stat;
    file_stat(state->files[side], &stat);
    if (stat.type == NODE_FILE) longest = MIN(longest, (int64_t)stat.size - state->skips[side]);
  }
  for (state->offset_width = 1; longest >= 10; longest /= 10) state->offset_width++;
  return state->files[0] == state->files[1] ? FLOW_EXIT : FLOW_ON;
}

const Command cmd_cmp = {.name = "cmp",
                         .usage = "[OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]",
                         .summary = "compare two files byte by byte",
                         .options = options,
                         .state_size = sizeof(State),
                         .usage_status = TROUBLE,
                         .init = init,
                         .start = start,
                         .generate = generate};
