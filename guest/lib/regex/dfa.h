// A deterministic automaton whose states are made as the text calls for them.
#pragma once

#include "lib/regex/needles.h"
#include "lib/regex/program.h"

typedef struct Dfa Dfa;

enum {
  DFA_ANCHORED = 1, // a match must start where the run does
  DFA_FIRST = 2     // Perl's choice among the leftmost matches, instead of the longest
};

// A back-reference is taken to match anything. `leads` may be NULL; every match starts with one.
Dfa *dfa_create(const Program *program, unsigned flags, const Needles *leads);
// Accepts NULL.
void dfa_free(Dfa *dfa);

// These fail only when interrupted.
// Finds where the match ends. Its start is often known too, and otherwise REGEX_UNSET. With no
// `span`, it stops at the first sign of a match.
RegexResult dfa_search(Dfa *dfa, Str text, size_t from, RegexSpan *span);
// With a backward program: finds the earliest start, from `from` on, of a match with this end.
RegexResult dfa_find_start(Dfa *dfa, Str text, size_t from, RegexSpan *span);
