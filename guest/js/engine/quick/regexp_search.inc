// Part of libregexp.c, whose search is a loop in the bytecode that backtracks once for each
// character. This one tries only the places where a match can start.

// The instructions `split; any; goto` that begin a pattern that is not sticky.
enum { SEARCH_LOOP_SIZE = 5 + 1 + 5 };

// At RE_HEADER_STARTS.
typedef struct {
  uint8_t ascii[16]; // a bit for each character
  bool anywhere : 1, at_beginning : 1, at_character : 1, beyond_ascii : 1;
} Starts;

static void add_starts_of_test(Starts *starts, const uint8_t *pc, bool is_unicode) {
  bool is_exact = *pc == REOP_char;
  uint32_t first = is_exact ? get_u16(pc + 1) : 0, last = is_exact ? first : 0x80;
  starts->at_character = true;
  starts->beyond_ascii |= last >= 0x80;
  for (uint32_t unit = first; unit <= last && unit < 0x80; unit++) {
    starts->ascii[unit / 8] |= passes_unit_test(pc, unit, is_unicode) << unit % 8;
  }
}

COLD_CODE_BEGIN

// Follows every way from `pc` to its first character. `budget` ends cycles, and bounds the depth.
static void add_starts(Starts *starts, const uint8_t *pc, bool is_unicode, int *budget) {
  for (; --*budget > 0; pc += reopcode_info[*pc].size) {
    if (unit_test_size(pc)) return add_starts_of_test(starts, pc, is_unicode);
    switch (*pc) {
    case REOP_line_start: starts->at_beginning = true; return;
    case REOP_split_goto_first:
    case REOP_split_next_first:
      add_starts(starts, pc + 5 + (int)get_u32(pc + 1), is_unicode, budget);
      continue;
    case REOP_line_start_m:
    case REOP_word_boundary:
    case REOP_word_boundary_i:
    case REOP_save_start:
    case REOP_save_end:
    case REOP_save_reset:
    case REOP_set_i32: continue;
    case REOP_goto: return add_starts(starts, pc + 5 + (int)get_u32(pc + 1), is_unicode, budget);
    default: starts->anywhere = true; return;
    }
  }
  starts->anywhere = true;
}

static void note_starts(uint8_t *bytecode) {
  int budget = 200;
  bool is_unicode = lre_get_flags(bytecode) & (LRE_FLAG_UNICODE | LRE_FLAG_UNICODE_SETS);
  add_starts((Starts *)(bytecode + RE_HEADER_STARTS), bytecode + RE_HEADER_LEN + SEARCH_LOOP_SIZE,
             is_unicode, &budget);
}

COLD_CODE_END

static ALWAYS_INLINE bool may_start_with(const Starts *starts, uint32_t unit) {
  return unit < 0x80 ? starts->ascii[unit / 8] >> unit % 8 & 1 : starts->beyond_ascii;
}

static const uint8_t *next_start(const REExecContext *state, const Starts *starts,
                                 const uint8_t *pattern, const uint8_t *at) {
  const uint8_t *end = state->cbuf_end;
  if (!starts->at_character) return end;
  if (state->cbuf_type != 0) {
    while (at < end && !may_start_with(starts, get_u16(at))) at += 2;
    return at;
  }
  while (*pattern == REOP_save_start) pattern += 2;
  if (*pattern == REOP_char && get_u16(pattern + 1) <= UINT8_MAX) {
    const uint8_t *found = memchr(at, get_u16(pattern + 1), end - at);
    return found ? found : end;
  }
  while (at < end && !may_start_with(starts, *at)) at++;
  return at;
}

static int search_from_likely_starts(REExecContext *state, uint8_t **capture,
                                     const uint8_t *bytecode, const uint8_t *at) {
  const Starts *starts = (const Starts *)(bytecode + RE_HEADER_STARTS);
  const uint8_t *code = bytecode + RE_HEADER_LEN, *pattern = code + SEARCH_LOOP_SIZE;
  if (starts->anywhere || (state->cbuf_type == BY_CODE_POINTS && starts->beyond_ascii)) {
    return lre_exec_backtrack(state, capture, code, at);
  }
  for (;; at += state->cbuf_type == 0 ? 1 : 2) {
    if (!starts->at_beginning || at != state->cbuf) {
      const uint8_t *from = at;
      at = next_start(state, starts, pattern, at);
      state->interrupt_counter -= (int)((at - from) / 4);
      if (lre_poll_timeout(state)) return LRE_RET_TIMEOUT;
      if (at == state->cbuf_end) return 0;
    }
    int result = lre_exec_backtrack(state, capture, pattern, at);
    if (result != 0 || at == state->cbuf_end) return result;
    for (int i = 0; i < state->capture_count * 2; i++) capture[i] = NULL;
  }
}
