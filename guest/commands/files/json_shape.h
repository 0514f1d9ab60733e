// Recognising JSON without reading its values.
#pragma once

#include "lib/base/str.h"

// The size of the object or array that the text starts with, or 0.
size_t json_container_size(Str text);
