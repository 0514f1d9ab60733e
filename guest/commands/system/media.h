// Images and documents in a tool's result. Each framework wraps them in JSON of its own, but all
// write them in base 64, where a format's first bytes still tell it.
#pragma once

#include "lib/base/buf.h"

// Whether it starts as JSON, a data URL or one of them does.
bool media_may_be_in(Str text);
// Puts the next one in `out`, in place of the last, and takes it off `rest`. False if there is
// none.
bool media_take(Str *rest, Buf *out);
