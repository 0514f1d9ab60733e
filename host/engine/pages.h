// Which pages of a memory were written. Page faults are most of the cost of a new instance, so one
// that did little is wiped and kept.
#pragma once

#include "engine/engine.h"

void pages_init(void);
// The written pages of the private mapping `memory` within a range, as instance_find_written gives
// them, or -1 if the system cannot tell.
int pages_scan(const char *memory, Range within, Range ranges[RANGES_MAX]);
// Copies back from `image` every page that may differ from it. False, if the system cannot tell
// which those are, or they are more than `most` bytes.
bool pages_restore(char *memory, const char *image, size_t size, size_t most);
