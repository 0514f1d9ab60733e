// Perl's patterns in full, through PCRE2.
#pragma once

#include "lib/regex.h"

typedef struct Pcre Pcre;

Pcre *pcre_create(Heap *heap, const Str *patterns, size_t count, unsigned flags,
                  const char **error);
// Accepts NULL.
void pcre_destroy(Pcre *pcre);
size_t pcre_group_count(const Pcre *pcre);
const char *pcre_group_name(const Pcre *pcre, size_t group);
// Sets `failure` when it fails.
RegexResult pcre_search(Pcre *pcre, Str text, size_t from, RegexSpan *spans, size_t count,
                        const char **failure);
