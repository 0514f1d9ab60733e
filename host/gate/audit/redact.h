// Taking secrets out of the arguments that the audit trail keeps.
#pragma once

#include "base/json.h"

#define REDACTED "[redacted]"

// Replaces the values at `path`, which applies at any depth and looks through lists. Names match
// whatever their case, and with or without "-" and "_".
void redact(Json *value, AmlaBytes path);
