// Part of libregexp.c, whose search is a loop in the bytecode that backtracks once for each
// character. This one tries only the places where the first instruction can pass.

// The instructions `split; any; goto` that begin a pattern that is not sticky.
enum { SEARCH_LOOP_SIZE = 5 + 1 + 5 };

static inline bool may_start_with(const uint8_t *pc, uint32_t unit) {
  if (*pc == REOP_char) return unit == get_u16(pc + 1);
  if (*pc == REOP_space) return lre_is_space(unit);
  const uint8_t *ranges = pc + 3;
  for (int left = get_u16(pc + 1); left > 0 && unit >= get_u16(ranges); left--, ranges += 4) {
    if (unit <= get_u16(ranges + 2)) return true;
  }
  return false;
}

static const uint8_t *next_start(const REExecContext *state, const uint8_t *pc, const uint8_t *at) {
  const uint8_t *end = state->cbuf_end;
  if (state->cbuf_type != 0) {
    while (at < end && !may_start_with(pc, *(const uint16_t *)at)) at += 2;
    return at;
  }
  if (*pc == REOP_char && get_u16(pc + 1) <= UINT8_MAX) {
    const uint8_t *found = memchr(at, get_u16(pc + 1), end - at);
    return found ? found : end;
  }
  while (at < end && !may_start_with(pc, *at)) at++;
  return at;
}

static int search_from_likely_starts(REExecContext *state, uint8_t **capture, const uint8_t *code,
                                     const uint8_t *at) {
  enum { RANGES_MAX = 16, CODE_POINTS = 2 };
  const uint8_t *pattern = code + SEARCH_LOOP_SIZE, *first = pattern;
  while (*first == REOP_save_start) first += 2;
  bool is_simple = *first == REOP_char || *first == REOP_space ||
                   (*first == REOP_range && get_u16(first + 1) <= RANGES_MAX);
  if (!is_simple || state->cbuf_type == CODE_POINTS) {
    return lre_exec_backtrack(state, capture, code, at);
  }
  for (;; at += 1 << state->cbuf_type) {
    const uint8_t *from = at;
    at = next_start(state, first, at);
    state->interrupt_counter -= (int)((at - from) / 4);
    if (lre_poll_timeout(state)) return LRE_RET_TIMEOUT;
    if (at == state->cbuf_end) return 0;
    int result = lre_exec_backtrack(state, capture, pattern, at);
    if (result != 0) return result;
    for (int i = 0; i < state->capture_count * 2; i++) capture[i] = NULL;
  }
}
