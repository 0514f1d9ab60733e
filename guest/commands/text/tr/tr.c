#include "commands/kit/arguments.h"
#include "commands/kit/scan.h"
#include "commands/text/tr/set.h"
#include "lib/base/for_size.h"

enum { SHIFTS_MAX = 4 };

// Neighbouring bytes that all move by the same amount.
typedef struct {
  uint8_t first, span, amount;
} Shift;

typedef struct {
  bool complement, delete, squeeze, truncate;

  bool translating;
  uint8_t map[256], deleted[256], squeezed[256];
  Shift shifts[SHIFTS_MAX]; // the same as `map`, if that needs no more of them
  int shift_count;
  int previous; // the latest byte written, or -1
} State;

static const Option options[] = {
    OPT_FLAG('c', "complement", complement, "use the bytes that are not in SET1"),
    OPT_FLAG('C', NULL, complement, NULL),
    OPT_FLAG('d', "delete", delete, "delete the bytes in SET1"),
    OPT_FLAG('s', "squeeze-repeats", squeeze, "keep one of each run of a byte in the last set"),
    OPT_FLAG('t', "truncate-set1", truncate, "first cut SET1 to the length of SET2"),
    {0}};

FOR_SIZE static const char *extend_target(Task *task, const ByteSet *from, ByteSet *to) {
  State *state = task->state;
  if (to->has_equivalence) return "[=c=] expressions may not appear in string2 when translating";
  if (to->has_other_class) {
    return "when translating, the only character classes that may appear in\n"
           "string2 are 'upper' and 'lower'";
  }
  int64_t missing = MAX(from->length - to->length, 0);
  for (size_t i = 0; i < to->runs.count; i++) {
    if (to->runs.items[i].count > 0) continue;
    to->runs.items[i].count = missing;
    to->length += missing;
    return NULL;
  }
  if (missing == 0 || state->truncate) return NULL;
  if (to->length == 0) return "when not truncating set1, string2 must be non-empty";
  if (to->ends_in_class) {
    return "when translating with string1 longer than string2,\n"
           "the latter string must not end with a character class";
  }
  byte_set_add(&task->heap, to, vec_last(&to->runs).byte, missing);
  return NULL;
}

FOR_SIZE static bool is_one_byte_repeated(const ByteSet *set) {
  uint8_t members[256] = {0};
  byte_set_mark(set, members);
  return str_count((Str){(char *)members, sizeof members}, 1) == 1;
}

FOR_SIZE static const char *build_map(State *state, ByteSet *from, ByteSet *to) {
  if (state->complement && from->has_class &&
      (from->length != to->length || !is_one_byte_repeated(to))) {
    return "when translating with complemented character classes,\n"
           "string2 must map all characters in the domain to one";
  }
  for (int byte = 0; byte < 256; byte++) state->map[byte] = (uint8_t)byte;
  for (size_t i = 0, j = 0; i < from->runs.count && j < to->runs.count;) {
    Run *source = &from->runs.items[i], *target = &to->runs.items[j];
    if (target->opens && !source->opens && !state->complement) {
      return "misaligned [:upper:] and/or [:lower:] construct";
    }
    int64_t count = MIN(source->count, target->count);
    if (count > 0) state->map[source->byte] = target->byte;
    source->count -= count;
    target->count -= count;
    i += source->count == 0;
    j += target->count == 0;
  }
  return NULL;
}

static void find_shifts(State *state) {
  for (int first = 0, last; first < 256; first = last + 1) {
    uint8_t amount = (uint8_t)(state->map[first] - first);
    for (last = first; last < 255 && (uint8_t)(state->map[last + 1] - last - 1) == amount;) last++;
    if (amount == 0) continue;
    if (++state->shift_count > SHIFTS_MAX) return;
    state->shifts[state->shift_count - 1] =
        (Shift){(uint8_t)first, (uint8_t)(last - first), amount};
  }
}

FOR_SIZE static const char *prepare(Task *task, ByteSet *first, ByteSet *second) {
  State *state = task->state;
  if (first->fills) return "the [c*] repeat construct may not appear in string1";
  if (second->fills > 1) return "only one [c*] repeat construct may appear in string2";
  if (state->complement) byte_set_complement(&task->heap, first);
  state->translating = task->argc == 2 && !state->delete;
  if (state->translating) {
    const char *problem = extend_target(task, first, second);
    if (problem) return problem;
  } else if (second->fills) {
    return "the [c*] construct may appear in string2 only when translating";
  }
  if (state->delete) byte_set_mark(first, state->deleted);
  if (state->squeeze) byte_set_mark(task->argc == 2 ? second : first, state->squeezed);
  return state->translating ? build_map(state, first, second) : NULL;
}

FOR_SIZE static Flow start(Task *task) {
  State *state = task->state;
  int fewest = state->delete == state->squeeze ? 2 : 1;
  if (!check_operands(task, fewest, state->delete && !state->squeeze ? 1 : 2)) return FLOW_EXIT;
  ByteSet sets[2] = {0};
  for (int i = 0; i < task->argc; i++) {
    if (!byte_set_parse(task, task->argv[i], &sets[i])) return FLOW_EXIT;
  }
  const char *problem = prepare(task, &sets[0], &sets[1]);
  if (problem) return command_error(task, 1, "%s", problem);
  if (state->translating) find_shifts(state);
  state->previous = -1;
  task->feed->count = 0;
  return FLOW_ON;
}

static void translate(const State *state, uint8_t *to, const uint8_t *from, size_t size) {
  if (state->shift_count > SHIFTS_MAX) {
    for (size_t i = 0; i < size; i++) to[i] = state->map[from[i]];
    return;
  }
  for (size_t at = 0; at < size; at += SCAN_STEP) {
    Bytes16 bytes = simd_load(from + at), result = bytes;
    for (int i = 0; i < state->shift_count; i++) {
      Shift shift = state->shifts[i];
      Bytes16 inside = (Bytes16)(bytes - simd_splat(shift.first) <= simd_splat(shift.span));
      result += inside & simd_splat(shift.amount);
    }
    simd_store(to + at, result);
  }
}

static size_t delete_bytes(const State *state, uint8_t *to, const uint8_t *from, size_t size) {
  size_t kept = 0;
  for (size_t i = 0; i < size; i++) {
    uint8_t byte = from[i];
    to[kept] = byte;
    kept += state->deleted[byte] ^ 1;
  }
  return kept;
}

static size_t squeeze_bytes(State *state, uint8_t *to, const uint8_t *from, size_t size) {
  size_t kept = 0;
  int previous = state->previous;
  for (size_t i = 0; i < size; i++) {
    uint8_t byte = from[i];
    to[kept] = byte;
    kept += (state->squeezed[byte] & (byte == previous)) ^ 1;
    previous = byte;
  }
  state->previous = previous;
  return kept;
}

static Flow block(Task *task, Str data) {
  State *state = task->state;
  uint8_t *to = (uint8_t *)buf_reserve(&task->out, data.len + SCAN_STEP);
  const uint8_t *from = (const uint8_t *)data.data;
  size_t size = data.len;
  if (state->translating) translate(state, to, from, size);
  if (state->delete) size = delete_bytes(state, to, from, size);
  if (state->translating || state->delete) from = to;
  if (state->squeeze) size = squeeze_bytes(state, to, from, size);
  task->out.len += size;
  out_commit(task);
  return FLOW_ON;
}

const Command cmd_tr = {
    .name = "tr",
    .usage = "[OPTION]... SET1 [SET2]",
    .summary = "Translate, squeeze or delete bytes of standard input.\n"
               "Sets take \\n, \\NNN, a-z, [:class:], [=c=], [c*] and [c*N].",
    .options = options,
    .state_size = sizeof(State),
    .flags = COMMAND_IN_ORDER,
    .start = start,
    .block = block,
};
