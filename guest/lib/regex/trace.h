// Finds the groups of a known match without backtracking: a pass from its end notes which ways
// lead there, and a walk from its start follows them. glibc does the same, and a repeat that
// matches nothing fares here as it does there.
#pragma once

#include "lib/regex/program.h"

// Fills the program's slots. False when interrupted.
bool trace_match(const Program *program, Str text, RegexSpan match, uint32_t *slots);
