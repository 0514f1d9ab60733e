// Finds the groups of a known match without backtracking: a backward pass marks the branches that
// can reach the match's end, and a forward pass follows only those. glibc works in the same way, so
// a repeat that matches nothing captures the same text as it does there.
#pragma once

#include "lib/regex/program.h"

// Fills the program's slots. False when interrupted.
bool trace_match(const Program *program, Str text, RegexSpan match, uint32_t *slots);
