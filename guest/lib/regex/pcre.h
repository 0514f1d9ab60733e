// Perl's patterns in full, through PCRE2.
#pragma once

#include "lib/regex/regex.h"

typedef struct Pcre Pcre;

Pcre *pcre_create(Heap *heap, const Str *patterns, size_t count, unsigned flags);
// Returns what is wrong, or NULL. Otherwise the first search does it.
const char *pcre_compile(Pcre *pcre);
// Accepts NULL.
void pcre_destroy(Pcre *pcre);
size_t pcre_group_count(const Pcre *pcre);
const char *pcre_group_name(const Pcre *pcre, size_t group);
// Says that the next search is of a new text, even if that lies where the last one did.
void pcre_forget_text(Pcre *pcre);
// Sets `failure` when it fails.
RegexResult pcre_search(Pcre *pcre, Str text, size_t from, RegexSpan *spans, size_t count,
                        const char **failure);
