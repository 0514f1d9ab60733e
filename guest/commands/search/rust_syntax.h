// Rewriting ripgrep's patterns as Perl's.
#pragma once

#include "lib/base/buf.h"

typedef struct {
  bool has_literal, has_capital, has_newline;
} PatternTraits;

// With `is_perl`, brackets are left as they are.
PatternTraits rust_syntax_translate(Buf *out, Str pattern, bool is_perl);
