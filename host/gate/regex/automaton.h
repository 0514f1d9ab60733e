// A pattern as a graph, all of whose paths are followed at once, so that no text is read twice by
// one part of it. It is built from the bytecode of QuickJS's compiler.
#pragma once

#include "base/text.h"

// An edge, a state or a look-around is named by its index. Edge 0 stands for none.
typedef struct {
  uint32_t state[2]; // where it starts, and where it leads
  uint32_t next[2];  // the next edge that starts, or that leads, where this one does
  // The instruction that must hold, or NULL. If it `consumes`, it is about the next character.
  const uint8_t *test;
  bool consumes;
  uint32_t look; // for a look-around's instruction
} Edge;

typedef struct {
  uint32_t edges[2]; // the first that starts here, and the first that leads here
} State;

// The whole pattern, or a look-around.
typedef struct {
  uint32_t ends[2]; // its first state and its last
  const uint8_t *code;
  bool looks_behind;
} Part;

typedef struct {
  Text states, edges;
  Text looks; // a Part for each, inner ones first
  Part whole;
  bool is_unicode;
} Automaton;

typedef enum { MATCH_NO, MATCH_YES, MATCH_GAVE_UP } Match;

// `bytecode` must be sticky, and outlive the automaton. False if it has a back-reference, or if its
// counted repeats are too large to write out. Free the automaton in either case.
bool automaton_build(Automaton *automaton, const uint8_t *bytecode);
void automaton_free(Automaton *automaton);
// `text` is valid UTF-8. Each state visited takes one of `steps`.
Match automaton_run(const Automaton *automaton, AmlaBytes text, bool is_whole, int64_t *steps);
