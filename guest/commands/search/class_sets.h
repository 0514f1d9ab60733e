// Rust's nested classes and set operators, as in [a-z&&[^aeiou]], spelled for Perl's syntax.
#pragma once

#include "lib/buf.h"

// If `pattern` starts with a class that uses them, appends an equivalent group and returns the
// class's size. Otherwise 0.
size_t class_sets_translate(Buf *out, Str pattern);
