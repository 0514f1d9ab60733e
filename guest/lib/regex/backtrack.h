// Runs a pattern by trying its ways in order, which is how groups are found.
#pragma once

#include "lib/regex/needles.h"
#include "lib/regex/program.h"

typedef struct Backtracker Backtracker;

// `leads` may be NULL; every match starts with one.
Backtracker *backtracker_create(const Tree *tree, ProgramKind kind, const Needles *leads);
// Accepts NULL.
void backtracker_free(Backtracker *machine);

// Finds the groups and marks of the match that `spans[0]` holds, in linear time. Fails when
// interrupted.
RegexResult backtrack_groups(Backtracker *machine, Str text, RegexSpan *spans, size_t count);
// The whole search, for patterns with back-references or look-arounds. With no spans, any match
// will do. It also fails when it has taken too many steps.
RegexResult backtrack_search(Backtracker *machine, Str text, size_t from, RegexSpan *spans,
                             size_t count);
