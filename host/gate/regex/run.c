// Running an automaton. A look-around is answered for every place in the text beforehand, in one
// sweep from its last state to its first. Then one sweep of the whole pattern gives the result.
#include "gate/regex/automaton.h"
#include "gate/regex/bytecode.h"

#include "libregexp.h"

enum { NO_CHARACTER = -1, FEW_STATES = 128 };

typedef struct {
  const Automaton *automaton;
  AmlaBytes text;
  int64_t steps;
  uint8_t **answers; // for each look-around, a bit for each offset
  // Each of these has room for every state.
  uint32_t *seen;    // the latest round in which it was reached
  uint32_t *reached; // those of this round, in order
  uint32_t *waiting; // the edges that leave them, and need a character
  uint32_t round, reached_count, waiting_count;
  // The place in the text, with the characters around it.
  size_t at;
  int32_t before, after;
} Runner;

static bool ends_line(int32_t code) {
  return code == '\n' || code == '\r' || code == 0x2028 || code == 0x2029;
}

// Two other letters fold into ASCII ones.
static bool is_word(int32_t code, bool folds) {
  return code > 0x7F ? folds && (code == 0x17F || code == 0x212A)
                     : code > 0 && lre_is_word_byte((uint8_t)code);
}

static inline bool ranges_have(const uint8_t *test, uint32_t code, size_t width) {
  const uint8_t *pairs = test + 3;
  // The last short range may stand for all that is beyond.
  if (width == 2) code = MIN(code, 0xFFFF);
  for (size_t low = 0, high = bytecode_number(test + 1, 2); low < high;) {
    size_t middle = (low + high) / 2;
    if (code < bytecode_number(pairs + 2 * middle * width, width))
      high = middle;
    else if (code > bytecode_number(pairs + (2 * middle + 1) * width, width))
      low = middle + 1;
    else
      return true;
  }
  return false;
}

static bool accepts(const Runner *runner, const uint8_t *test, uint32_t code) {
  Opcode op = *test;
  if (op == RE_char_i || op == RE_char32_i || op == RE_range_i || op == RE_range32_i)
    code = (uint32_t)lre_canonicalize(code, runner->automaton->is_unicode);
  if (op >= RE_range32) return ranges_have(test, code, 4);
  if (op >= RE_range) return ranges_have(test, code, 2);
  if (op <= RE_char_i) return code == bytecode_number(test + 1, 2);
  if (op <= RE_char32_i) return code == bytecode_number(test + 1, 4);
  if (op >= RE_space) return (lre_is_space(code) != 0) == (op == RE_space);
  return op == RE_any || !ends_line((int32_t)code);
}

static bool holds_here(const Runner *runner, const Edge *edge) {
  Opcode op = *edge->test;
  if (op <= RE_line_end_m) {
    int32_t beside = op <= RE_line_start_m ? runner->before : runner->after;
    bool minds_lines = op == RE_line_start_m || op == RE_line_end_m;
    return beside == NO_CHARACTER || (minds_lines && ends_line(beside));
  }
  if (op >= RE_lookahead)
    return (runner->answers[edge->look][runner->at / 8] >> runner->at % 8 & 1) ==
           (op == RE_lookahead);
  bool folds = op == RE_word_boundary_i || op == RE_not_word_boundary_i;
  bool is_boundary = is_word(runner->before, folds) != is_word(runner->after, folds);
  return is_boundary == (op <= RE_word_boundary_i);
}

static void reach(Runner *runner, uint32_t state) {
  if (runner->seen[state] == runner->round) return;
  runner->seen[state] = runner->round;
  runner->reached[runner->reached_count++] = state;
}

// Follows the edges that need no character. `side` is 1 to follow them in reverse.
static void spread(Runner *runner, int side) {
  const State *states = (const State *)runner->automaton->states.data;
  const Edge *edges = (const Edge *)runner->automaton->edges.data;
  runner->waiting_count = 0;
  for (uint32_t i = 0; i < runner->reached_count; i++)
    for (uint32_t e = states[runner->reached[i]].edges[side]; e; e = edges[e].next[side]) {
      if (edges[e].consumes)
        runner->waiting[runner->waiting_count++] = e;
      else if (!edges[e].test || holds_here(runner, &edges[e]))
        reach(runner, edges[e].state[!side]);
    }
  runner->steps -= runner->reached_count + 1;
}

static void begin_round(Runner *runner) {
  runner->round++;
  runner->reached_count = 0;
}

static void consume(Runner *runner, int side, uint32_t code) {
  const Edge *edges = (const Edge *)runner->automaton->edges.data;
  begin_round(runner);
  for (uint32_t i = 0; i < runner->waiting_count; i++) {
    const Edge *edge = &edges[runner->waiting[i]];
    if (accepts(runner, edge->test, code)) reach(runner, edge->state[!side]);
  }
}

// Reads the character on the side that the sweep goes to, and returns where it ends.
static size_t look_on(Runner *runner, bool goes_left) {
  size_t at = runner->at;
  uint32_t code = (uint32_t)NO_CHARACTER;
  if (goes_left && at) {
    at = bytes_clip(runner->text, at - 1).size;
    bytes_decode(bytes_drop(runner->text, at), &code);
  } else if (!goes_left && at < runner->text.size) {
    at += bytes_decode(bytes_drop(runner->text, at), &code);
  }
  *(goes_left ? &runner->before : &runner->after) = (int32_t)code;
  return at;
}

// With `answers`, it is a look-around's sweep, which notes there each place where the part matches.
static Match sweep(Runner *runner, const Part *part, uint8_t *answers, bool is_whole) {
  int side = answers != NULL;
  bool goes_left = answers && !part->looks_behind;
  runner->at = goes_left ? runner->text.size : 0;
  runner->before = runner->after = NO_CHARACTER;
  for (begin_round(runner); runner->steps > 0;) {
    size_t next = look_on(runner, goes_left);
    bool is_last = next == runner->at;
    if (!is_whole || runner->at == 0) reach(runner, part->ends[side]);
    spread(runner, side);
    bool matches = runner->seen[part->ends[!side]] == runner->round;
    if (answers)
      answers[runner->at / 8] |= (uint8_t)(matches << runner->at % 8);
    else if (matches && (is_last || !is_whole))
      return MATCH_YES;
    if (is_last || (is_whole && !runner->waiting_count)) return MATCH_NO;
    int32_t passed = goes_left ? runner->before : runner->after;
    consume(runner, side, (uint32_t)passed);
    runner->before = runner->after = passed;
    runner->at = next;
  }
  return MATCH_GAVE_UP;
}

Match automaton_run(const Automaton *automaton, AmlaBytes text, bool is_whole, int64_t *steps) {
  size_t count = automaton->states.size / sizeof(State);
  size_t look_count = automaton->looks.size / sizeof(Part), answered = 0;
  uint32_t few[3 * FEW_STATES];
  uint32_t *room = count > FEW_STATES ? NEW_ARRAY(uint32_t, 3 * count)
                                      : memset(few, 0, count * sizeof(uint32_t));
  Runner runner = {automaton,
                   text,
                   *steps - (int64_t)count,
                   look_count ? NEW_ARRAY(uint8_t *, look_count) : NULL,
                   room,
                   room + count,
                   room + 2 * count};
  for (; answered < look_count && runner.steps > 0; answered++) {
    runner.answers[answered] = NEW_ARRAY(uint8_t, text.size / 8 + 1);
    sweep(&runner, (const Part *)automaton->looks.data + answered, runner.answers[answered], false);
  }
  Match match = sweep(&runner, &automaton->whole, NULL, is_whole);
  *steps = runner.steps;
  while (answered) free(runner.answers[--answered]);
  free((void *)runner.answers);
  if (room != few) free(room);
  return match;
}
