// Runs a program by trying its ways in order, which is how groups are found. Like the GNU tools,
// among the ways to the longest match it prefers earlier alternatives and longer repeats.
#pragma once

#include "lib/regex/program.h"

typedef struct Backtracker Backtracker;

Backtracker *backtracker_create(const Program *program);
// Accepts NULL.
void backtracker_free(Backtracker *machine);

// Finds the groups of the match that `spans[0]` holds, in linear time. Fails when interrupted.
RegexResult backtrack_groups(Backtracker *machine, Str text, RegexSpan *spans, size_t count);
// The whole search, for patterns with back-references. With no spans, any match will do. It also
// fails when it has taken too many steps.
RegexResult backtrack_search(Backtracker *machine, Str text, size_t from, RegexSpan *spans,
                             size_t count);
