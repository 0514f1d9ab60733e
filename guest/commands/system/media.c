#include "commands/system/media.h"

#include "lib/codec/base64.h"

// PNG, JPEG, GIF, RIFF and PDF.
static bool starts_media(Str text) {
  return str_is_among(str_take(text, 5), "iVBOR R0lGO UklGR JVBER") ||
         str_starts(text, STR("/9j/"));
}

bool media_may_be_in(Str text) {
  return str_is_among(str_take(text, 1), "{ [ \"") || str_starts(text, STR("data:")) ||
         starts_media(text);
}

bool media_take(Str *rest, Buf *out) {
  for (Str text; str_split(rest, '"', &text);) {
    if (str_starts(text, STR("data:"))) str_split(&text, ',', &(Str){0});
    if (text.len < 32 || !starts_media(text)) continue;
    out->len = 0;
    base64_decode(out, text, BASE64_FORGIVING);
    return true;
  }
  return false;
}
