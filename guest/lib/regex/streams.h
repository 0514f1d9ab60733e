// Matches a chain against many lines at once, with a bit for each byte, as Parabix does. Its time
// depends little on the text, so it is the quick way where most lines match or nearly do.
#pragma once

#include "lib/regex/tree.h"

// NULL if the pattern is no chain, or too long a one. `regex` gets what the streams cannot decide.
// It is one block of the tree's heap.
RegexStreams *streams_create(Regex *regex, const Tree *tree);
