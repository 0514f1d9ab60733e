// GNU grep looks for the words that follow a line's first by other rules than for the first. That
// shows with -w and -o or --color, if a pattern can match more than word characters.
#pragma once

#include "lib/regex/regex.h"

typedef struct LaterWords LaterWords;

// `words` is what the other arguments compiled to. NULL if regex_search finds the same matches.
LaterWords *later_words_create(Heap *heap, Regex *words, Strs patterns, RegexSyntax syntax,
                               unsigned flags);
// As regex_search, with `from` at 0 or just after the previous match.
RegexResult later_words_search(LaterWords *later, Str line, size_t from, RegexSpan *word);
