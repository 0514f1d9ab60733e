#include "commands/kit/arguments.h"
#include "commands/kit/paths.h"
#include "commands/kit/scan.h"
#include "commands/text/line_store.h"
#include "lib/base/map.h"

// With -n, an input of unknown size or above this is sampled as it passes.
enum { SAMPLE_ABOVE = 8 << 20, BATCH = 32 };
#define NO_LIMIT INT64_MAX

// Draws use the bytes of --random-source as GNU's do, so that they give the same order.
typedef struct {
  File *file;
  uint64_t value, limit; // what is left of earlier bytes: uniform from 0 to `limit`
} Source;

typedef struct {
  bool echo, repeat, zero;
  const char *range_text, *output_path, *source_path;
  int64_t limit;

  Source source;
  File *input; // until it is read
  bool sampling, begun;
  LineStore store;
  uint64_t low, count, printed; // `low` is the first number for -i
  Map moved;                    // for a few of many numbers: what now stands at a position
  uint32_t *order;
} State;

static bool set_limit(Task *task, const char *value) {
  State *state = task->state;
  int64_t limit;
  if (!argument_count(task, value, 0, "invalid line count", &limit)) return false;
  state->limit = MIN(state->limit, limit);
  return true;
}

static const Option options[] = {
    OPT_FLAG('e', "echo", echo, "take each operand as a line"),
    OPT_TEXT('i', "input-range", "LO-HI", range_text, "take the numbers LO to HI as lines"),
    OPT_CALL('n', "head-count", "COUNT", set_limit, "print at most COUNT lines"),
    OPT_TEXT('o', "output", "FILE", output_path, "write to FILE, which may be the input"),
    OPT_TEXT(0, "random-source", "FILE", source_path, "take random bytes from FILE"),
    OPT_FLAG('r', "repeat", repeat, "lines may be picked again"),
    OPT_FLAG('z', "zero-terminated", zero, "lines end in NUL"),
    {0}};

static void init(Task *task) { ((State *)task->state)->limit = NO_LIMIT; }

static bool open_or_report(Task *task, const char *path, File **file) {
  Err err = task_open_input(task, path, file);
  if (err) command_error(task, 1, "%s: %s", quoted_if_needed(task, path), err_text(err));
  return !err;
}

static Flow read_range(Task *task) {
  State *state = task->state;
  const char *at = state->range_text;
  int64_t low, high;
  if (!take_digits(&at, &low) || *at++ != '-' || !take_digits(&at, &high) || *at ||
      high < low - 1 || high == INT64_MAX) {
    return command_error(task, 1, "invalid input range: %s", quoted_value(task, state->range_text));
  }
  state->low = (uint64_t)low;
  state->count = (uint64_t)(high - low) + 1;
  return FLOW_ON;
}

static Flow start(Task *task) {
  State *state = task->state;
  if (state->echo && state->range_text) {
    return command_usage_error(task, "cannot combine -e and -i options");
  }
  if (!state->echo && !check_operands(task, 0, !state->range_text)) return FLOW_EXIT;
  if (state->source_path && !open_or_report(task, state->source_path, &state->source.file)) {
    return FLOW_EXIT;
  }
  if (state->range_text) return read_range(task);
  for (int i = 0; state->echo && i < task->argc; i++) {
    Str line = line_store_copy(&task->heap, &state->store, str_from(task->argv[i]));
    vec_push(&task->heap, &state->store.lines, line);
    state->count++;
  }
  if (state->echo || state->limit == 0) return FLOW_ON;
  if (!open_or_report(task, task->argc ? task->argv[0] : "-", &state->input)) return FLOW_EXIT;
  Stat stat;
  file_stat(state->input, &stat);
  state->sampling = !state->repeat && state->limit != NO_LIMIT &&
                    (stat.type != NODE_FILE || stat.size > SAMPLE_ABOVE);
  return FLOW_ON;
}

// A number below `choices`. Gives IO_OK, IO_WAIT, or IO_ERROR after a message.
static Io draw(Task *task, uint64_t choices, uint64_t *result) {
  State *state = task->state;
  Source *source = &state->source;
  if (!source->file && choices <= UINT32_MAX) {
    // The top of a 96-bit product, whose bias is below one part in four thousand million.
    uint64_t bits = random_next();
    *result = ((bits >> 32) * choices + ((bits & UINT32_MAX) * choices >> 32)) >> 32;
    return IO_OK;
  }
  while (!work_interrupted(1)) {
    if (!source->file && source->limit < choices - 1) {
      source->value = random_next();
      source->limit = UINT64_MAX;
    }
    while (source->limit < choices - 1) {
      Str bytes;
      Io io = file_peek(task, source->file, 0, &bytes);
      if (io == IO_WAIT) return io;
      if (io != IO_OK) {
        command_error(task, 1, "%s: end of file", quoted_value(task, state->source_path));
        return IO_ERROR;
      }
      source->value = source->value << 8 | (unsigned char)bytes.data[0];
      source->limit = source->limit << 8 | 0xFF;
      file_consume(source->file, 1);
    }
    uint64_t spare = source->limit - (choices - 1), uneven = spare % choices;
    *result = source->value % choices;
    if (source->value <= source->limit - uneven) {
      source->value /= choices;
      source->limit = spare / choices;
      return IO_OK;
    }
    source->value = *result;
    source->limit = uneven - 1;
  }
  return IO_ERROR;
}

// Keeps `line` in place of an earlier one, with the chance that gives every line the same.
static Io sample(Task *task, const Str *line) {
  State *state = task->state;
  Strs *kept = &state->store.lines;
  uint64_t slot = state->count;
  if (state->count >= (uint64_t)state->limit) {
    Io io = draw(task, state->count + 1, &slot);
    if (io != IO_OK) return io;
  }
  if (!line) return IO_END;
  state->count++;
  if (slot >= (uint64_t)state->limit) return IO_OK;
  if (slot == kept->count) vec_push(&task->heap, kept, (Str){0});
  char *copy = heap_resize(&task->heap, (void *)kept->items[slot].data, line->len + SCAN_STEP);
  kept->items[slot] = (Str){memcpy(copy, line->data, line->len), line->len};
  return IO_OK;
}

static Io read_some(Task *task, char ending) {
  State *state = task->state;
  Str text;
  Io io = file_peek_lines(task, state->input, ending, &text);
  if (io == IO_ERROR) command_error(task, 1, "read error: %s", err_text(file_error(state->input)));
  // GNU draws before it knows that there is no further line.
  if (io == IO_END && state->sampling) return sample(task, NULL);
  if (io != IO_OK) return io;
  size_t used = state->sampling ? 0 : text.len;
  if (!state->sampling) line_store_add(task, &state->store, state->input, text, ending);
  for (Str line, rest = str_drop(text, used); scan_line(&rest, ending, &line);) {
    io = sample(task, &line);
    if (io != IO_OK) break;
    used = text.len - rest.len;
  }
  file_consume(state->input, used);
  return io;
}

// The entry's value is NULL until its position is first swapped.
static uint64_t *moved_to(Task *task, uint64_t position) {
  State *state = task->state;
  MapEntry *entry = map_put(&task->heap, &state->moved, (Str){(char *)&position, sizeof position});
  if (!entry->value) {
    entry->value = memcpy(heap_alloc(&task->heap, sizeof position), &position, sizeof position);
  }
  return entry->value;
}

// One step of a Fisher-Yates shuffle.
static uint64_t take_at(Task *task, uint64_t position) {
  State *state = task->state;
  uint64_t taken;
  if (state->order) {
    taken = state->order[position];
    state->order[position] = state->order[state->printed];
  } else {
    uint64_t *place = moved_to(task, position);
    taken = *place;
    *place = *moved_to(task, state->printed);
  }
  return taken;
}

static bool begin_output(Task *task) {
  State *state = task->state;
  if (state->repeat && state->count == 0 && state->limit > 0) {
    command_error(task, 1, "no lines to repeat");
    return false;
  }
  if (!state->repeat && state->count / 16 <= (uint64_t)state->limit && state->count < 1 << 26) {
    state->order = heap_alloc(&task->heap, (size_t)state->count * sizeof *state->order);
    for (uint32_t i = 0; i < state->count; i++) state->order[i] = i;
  }
  Err err = state->output_path ? redirect_output(task, state->output_path) : ERR_NONE;
  if (err)
    command_error(task, 1, "%s: %s", quoted_if_needed(task, state->output_path), err_text(err));
  return !err;
}

static Io pick(Task *task, uint64_t *index) {
  State *state = task->state;
  uint64_t done = state->repeat ? 0 : state->printed;
  if (state->printed == (uint64_t)state->limit || done == state->count) return IO_END;
  Io io = draw(task, state->count - done, index);
  if (io != IO_OK) return io;
  if (!state->repeat) *index = take_at(task, done + *index);
  state->printed++;
  return IO_OK;
}

// In batches, so that the misses in the cache overlap.
static Io print_some(Task *task, char ending) {
  State *state = task->state;
  uint64_t picks[BATCH];
  Str lines[BATCH];
  size_t count = 0;
  Io io = IO_OK;
  while (count < BATCH && (io = pick(task, &picks[count])) == IO_OK) count++;
  for (size_t i = 0; i < count && !state->range_text; i++)
    lines[i] = state->store.lines.items[picks[i]];
  for (size_t i = 0; i < count; i++) {
    if (state->range_text) {
      buf_int(&task->out, (int64_t)(state->low + picks[i]));
    } else {
      scan_append(&task->out, lines[i]);
    }
    out_byte(task, ending);
  }
  return task->write_error ? IO_END : io;
}

static Flow generate(Task *task) {
  State *state = task->state;
  char ending = state->zero ? '\0' : '\n';
  work_spend(2 * BATCH);
  Io io = state->input ? read_some(task, ending) : IO_END;
  if (io == IO_END) {
    if (state->input) state->count = state->store.lines.count;
    state->input = NULL;
    if (!state->begun && !begin_output(task)) return FLOW_EXIT;
    state->begun = true;
    io = print_some(task, ending);
  }
  return io == IO_OK ? FLOW_ON : io == IO_WAIT ? FLOW_WAIT : FLOW_EXIT;
}

const Command cmd_shuf = {
    .name = "shuf",
    .usage = "[OPTION]... [FILE]",
    .summary = "Print lines in a random order.",
    .options = options,
    .state_size = sizeof(State),
    .init = init,
    .start = start,
    .generate = generate,
};
