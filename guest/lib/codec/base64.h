// Base 64, as in RFC 4648.
#pragma once

#include "lib/base/buf.h"

enum {
  BASE64_URL = 1,        // - and _ stand for + and /
  BASE64_NO_PADDING = 2, // encoding: writes no =
  BASE64_FORGIVING = 4   // decoding, as Node's Buffer: both alphabets, skips the rest, ends at =
};

void base64_encode(Buf *out, Str data, unsigned flags);
// Appends the bytes. Padding may be left out, but where it is there it must be right and last.
// On bad input it returns false, having appended what came before.
bool base64_decode(Buf *out, Str text, unsigned flags);
