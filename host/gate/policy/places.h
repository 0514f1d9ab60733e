// Whether a mail address, a URL or a path lies in a place that a policy names. The tool's own
// parser has the last word, so whatever two parsers could read differently lies nowhere.
#pragma once

#include "base/text.h"

typedef enum { PLACE_DOMAIN, PLACE_URL, PLACE_FOLDER } PlaceKind;

// What a policy's domain, prefix or folder needs to be, or NULL if it is that.
const char *place_unmet_need(PlaceKind kind, AmlaBytes place);
// In these two, the places must have no unmet need.
bool place_has(PlaceKind kind, AmlaBytes place, AmlaBytes value);
bool place_covers(PlaceKind kind, AmlaBytes outer, AmlaBytes inner);
// As it is compared: with no query, and with a "/" after each segment. False if it lies nowhere.
bool place_write_url(Text *out, AmlaBytes url);
