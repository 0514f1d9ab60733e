// ASCII stand-ins for Latin letters, punctuation and common signs.
#pragma once

#include "lib/base/str.h"

// `character` is one character in UTF-8. Gives "?" if there is nothing better.
Str transliterate(Str character);
