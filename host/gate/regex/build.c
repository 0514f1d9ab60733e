// From bytecode to an automaton. Only whether a text matches is asked, so groups, greed and the
// checks against empty repeats make no difference, and are left out.
#include "gate/regex/automaton.h"
#include "gate/regex/bytecode.h"

#include "libregexp.h"

enum { STATES_MAX = 300 * 1000 };

typedef struct {
  Automaton *automaton;
  const uint8_t *code;
  uint32_t *state_at; // by offset, for the copy of the code that is being written out
  bool goes_back;     // the current part reads from right to left
} Builder;

static const uint8_t *after(const uint8_t *instruction) {
  static const uint8_t sizes[] = {
#define DEF(name, size) size,
#include "libregexp-opcode.h"
#undef DEF
  };
  Opcode op = *instruction;
  size_t rest = 0;
  if (op >= RE_range && op <= RE_range32_i)
    rest = (size_t)bytecode_number(instruction + 1, 2) * (op >= RE_range32 ? 8 : 4);
  if (op >= RE_back_reference && op <= RE_backward_back_reference_i) rest = instruction[1];
  return instruction + sizes[op] + rest;
}

// A jump ends with its distance.
static const uint8_t *target_of(const uint8_t *jump) {
  return after(jump) + (int32_t)bytecode_number(after(jump) - 4, 4);
}

static uint32_t add_state(Builder *builder) {
  Text *states = &builder->automaton->states;
  text_add(states, &(State){0}, sizeof(State));
  return (uint32_t)(states->size / sizeof(State) - 1);
}

static Edge *add_edge(Builder *builder, uint32_t from, uint32_t to) {
  Text *edges = &builder->automaton->edges;
  State *states = (State *)builder->automaton->states.data;
  uint32_t index = (uint32_t)(edges->size / sizeof(Edge));
  Edge edge = {{from, to}, {states[from].edges[0], states[to].edges[1]}};
  states[from].edges[0] = states[to].edges[1] = index;
  text_add(edges, &edge, sizeof edge);
  return (Edge *)edges->data + index;
}

static bool is_loop(Opcode op) { return op >= RE_loop && op <= RE_loop_check_adv_split_next_first; }

static const uint8_t *loop_of(const uint8_t *counter) {
  const uint8_t *at = counter;
  while (!is_loop(*at) || target_of(at) != after(counter)) at = after(at);
  return at;
}

// A counted repeat, a look-around and a step to the left are several instructions each.
static const uint8_t *after_term(const uint8_t *term) {
  if (*term == RE_set_i32) return after(loop_of(term));
  if (*term == RE_lookahead || *term == RE_negative_lookahead) return target_of(term);
  return *term == RE_prev ? after(after(after(term))) : after(term);
}

static bool add_code(Builder *builder, const uint8_t *start, const uint8_t *end, uint32_t ends[2]);

static bool add_repeat(Builder *builder, const uint8_t *counter, uint32_t from, uint32_t to) {
  const uint8_t *loop = loop_of(counter);
  uint32_t most = bytecode_number(counter + 2, 4);
  uint32_t least = most - (*loop == RE_loop ? 0 : bytecode_number(loop + 2, 4));
  bool is_endless = most == INT32_MAX;
  uint32_t copy[2] = {from, from};
  for (uint32_t count = 1; count <= (is_endless ? MAX(least, 1) : most); count++) {
    uint32_t previous = copy[1];
    if (!add_code(builder, after(counter), loop, copy)) return false;
    add_edge(builder, previous, copy[0]);
    if (count >= least) add_edge(builder, copy[1], to);
  }
  if (is_endless) add_edge(builder, copy[1], copy[0]);
  return true;
}

// The copies of a repeat share their look-arounds.
static bool add_look(Builder *builder, const uint8_t *term, uint32_t from, uint32_t to) {
  Text *looks = &builder->automaton->looks;
  size_t index = 0, count = looks->size / sizeof(Part);
  while (index < count && ((Part *)looks->data)[index].code != term) index++;
  if (index == count) {
    Builder inner = {builder->automaton, builder->code, builder->state_at};
    Part look = {.code = term};
    if (!add_code(&inner, after(term), target_of(term) - 1, look.ends)) return false;
    look.looks_behind = inner.goes_back;
    index = looks->size / sizeof(Part);
    text_add(looks, &look, sizeof look);
  }
  Edge *edge = add_edge(builder, from, to);
  edge->test = term;
  edge->look = (uint32_t)index;
  return true;
}

static uint32_t *state_at(const Builder *builder, const uint8_t *instruction) {
  return &builder->state_at[instruction - builder->code];
}

static bool add_term(Builder *builder, const uint8_t *term, uint32_t from, uint32_t to) {
  Opcode op = *term;
  if (op == RE_set_i32) return add_repeat(builder, term, from, to);
  if (op == RE_lookahead || op == RE_negative_lookahead) return add_look(builder, term, from, to);
  if (op == RE_prev) {
    builder->goes_back = true;
    return add_term(builder, after(term), from, to);
  }
  if (op == RE_goto || op == RE_split_goto_first || op == RE_split_next_first) {
    add_edge(builder, from, *state_at(builder, target_of(term)));
    if (op != RE_goto) add_edge(builder, from, to);
    return true;
  }
  Edge *edge = add_edge(builder, from, to);
  edge->consumes = (op >= RE_char && op <= RE_not_space) || (op >= RE_range && op <= RE_range32_i);
  if (edge->consumes || (op >= RE_line_start && op <= RE_line_end_m) ||
      (op >= RE_word_boundary && op <= RE_not_word_boundary_i))
    edge->test = term;
  return edge->test || (op >= RE_save_start && op <= RE_save_reset) || op == RE_set_char_pos ||
         op == RE_check_advance;
}

// No jump leaves the code from `start` to `end`.
static bool add_code(Builder *builder, const uint8_t *start, const uint8_t *end, uint32_t ends[2]) {
  for (const uint8_t *term = start; term < end; term = after_term(term))
    *state_at(builder, term) = add_state(builder);
  ends[1] = *state_at(builder, end) = add_state(builder);
  ends[0] = *state_at(builder, start);
  if (ends[1] > STATES_MAX) return false;
  for (const uint8_t *term = start; term < end; term = after_term(term))
    if (!add_term(builder, term, *state_at(builder, term), *state_at(builder, after_term(term))))
      return false;
  return true;
}

bool automaton_build(Automaton *automaton, const uint8_t *bytecode) {
  size_t size = bytecode_size(bytecode);
  *automaton = (Automaton){.is_unicode = lre_get_flags(bytecode) & LRE_FLAG_UNICODE};
  text_add(&automaton->edges, &(Edge){0}, sizeof(Edge));
  Builder builder = {automaton, bytecode + BYTECODE_HEADER_SIZE, NEW_ARRAY(uint32_t, size)};
  // The last instruction is the match.
  bool is_built = add_code(&builder, builder.code, builder.code + size - 1, automaton->whole.ends);
  free(builder.state_at);
  return is_built;
}

void automaton_free(Automaton *automaton) {
  text_free(&automaton->states);
  text_free(&automaton->edges);
  text_free(&automaton->looks);
}
