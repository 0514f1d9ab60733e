// A long list of plain texts, as `grep -Ff` has. An automaton for it would be slow to make and too
// large for the cache, so places are sifted by their first bytes, then by a hash, then looked up.
#pragma once

#include "lib/regex/tree.h"

typedef struct Dictionary Dictionary;

// NULL unless the patterns are only plain texts, and more than needles would serve for.
Dictionary *dictionary_create(const Tree *tree, const Str *patterns, size_t count,
                              RegexSyntax syntax);
// Accepts NULL.
void dictionary_free(Dictionary *dictionary);

// The tree must have the assertions of REGEX_WORD or REGEX_WHOLE. Fails when interrupted.
RegexResult dictionary_search(const Dictionary *dictionary, Str text, size_t from, RegexSpan *span);
