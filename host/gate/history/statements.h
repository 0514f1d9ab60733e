// The texts that the host has vouched for, and which values stand whole in them.
#pragma once

#include "base/json.h"

// Statements are a Text of fields, oldest first. Past this size, the oldest are forgotten.
enum { STATEMENTS_SIZE_MAX = 1 << 20 };

// False if it is not UTF-8, or could never fit.
bool statements_add(Text *statements, AmlaBytes text, AmlaError *error);
// `effort` is how many bytes may still be searched, and goes down. With none left, nothing is
// found.
bool statements_have(AmlaBytes statements, const Json *value, size_t *effort);
bool statements_are_sound(AmlaBytes statements);
