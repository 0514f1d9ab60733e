// Part of libregexp.c, which saves a place to go back to for each character of a run such as \d+.
// With these it saves only the run's two ends.

// The value of `cbuf_type` at which a character may take two units.
enum { BY_CODE_POINTS = 2 };

// The size of an instruction that matches one unit and is quick to test, or else 0.
static ALWAYS_INLINE int unit_test_size(const uint8_t *pc) {
  enum { RANGES_MAX = 16 };
  if (*pc == REOP_range || *pc == REOP_range_i) {
    return get_u16(pc + 1) <= RANGES_MAX ? 3 + 4 * get_u16(pc + 1) : 0;
  }
  if (*pc == REOP_char || *pc == REOP_char_i) return 3;
  return *pc >= REOP_dot && *pc <= REOP_not_space;
}

static ALWAYS_INLINE bool is_in_ranges(const uint8_t *pc, uint32_t unit) {
  const uint8_t *range = pc + 3;
  for (int left = get_u16(pc + 1); unit > get_u16(range + 2); range += 4) {
    if (--left == 0) return false;
  }
  return unit >= get_u16(range);
}

static ALWAYS_INLINE bool passes_unit_test(const uint8_t *pc, uint32_t unit, bool is_unicode) {
  if (*pc == REOP_range_i || *pc == REOP_char_i) unit = lre_canonicalize(unit, is_unicode);
  if (*pc == REOP_range || *pc == REOP_range_i) return is_in_ranges(pc, unit);
  if (*pc == REOP_dot) return !is_line_terminator(unit);
  if (*pc == REOP_char || *pc == REOP_char_i) return unit == get_u16(pc + 1);
  return *pc == REOP_any || (lre_is_space(unit) != 0) == (*pc == REOP_space);
}

// Whether a split between `first` and `second` is that of a greedy * or + over one unit.
static ALWAYS_INLINE bool repeats_one_unit(const REExecContext *state, const uint8_t *first,
                                           const uint8_t *second) {
  int size = unit_test_size(first);
  if (size == 0 || second != first + size + 5 || state->cbuf_type == BY_CODE_POINTS) return false;
  int back = -(int)get_u32(first + size + 1);
  if (first[size] == REOP_goto) return back == 5 + size + 5;
  return first[size] == REOP_split_goto_first && back == size + 5;
}

static const uint8_t *skip_run(REExecContext *state, const uint8_t *pc, const uint8_t *start) {
  const uint8_t *at = start, *end = state->cbuf_end;
  if (state->cbuf_type == 0 && *pc == REOP_range) {
    while (at < end && is_in_ranges(pc, *at)) at++;
  } else if (state->cbuf_type == 0 && *pc == REOP_dot) {
    while (at < end && *at != '\n' && *at != '\r') at++;
  } else if (state->cbuf_type == 0) {
    while (at < end && passes_unit_test(pc, *at, state->is_unicode)) at++;
  } else {
    while (at < end && passes_unit_test(pc, get_u16(at), state->is_unicode)) at += 2;
  }
  state->interrupt_counter -= (int)((at - start) / 4);
  return at;
}

// Gives back one unit, and more while the instruction at `pc` cannot match there.
static ALWAYS_INLINE const uint8_t *shorten_run(const REExecContext *state, const uint8_t *pc,
                                                const uint8_t *start, const uint8_t *end) {
  end -= 1 << state->cbuf_type;
  if (*pc == REOP_save_end) pc += 2;
  if (*pc != REOP_char || state->cbuf_type != 0) return end;
  while (end > start && *end != get_u16(pc + 1)) end--;
  return end;
}
