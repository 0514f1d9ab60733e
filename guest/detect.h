#pragma once

#include "abi/abi.h"
#include "lib/base/str.h"

// Decides from the text alone whether a script is shell or JavaScript.
AmlaLanguage detect_language(Str script);
