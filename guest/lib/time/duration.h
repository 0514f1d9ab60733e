// Lengths of time as sleep and timeout take them: "0.5", "2m", "infinity".
#pragma once

#include "lib/time/clock.h"

#define DURATION_MAX (INT64_C(1) << 60)

bool duration_parse(const char *text, Time *duration);
