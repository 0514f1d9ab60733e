// Page faults are most of the cost of a new instance, so one that did little is wiped and kept.
#pragma once

#include <stdbool.h>
#include <stddef.h>

void pages_init(void);
// Copies back from `image` every page of the private mapping `memory` that may differ from it.
// False, if the system cannot tell which those are, or they are many.
bool pages_restore(char *memory, const char *image, size_t size);
