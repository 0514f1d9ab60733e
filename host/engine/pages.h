// Page faults are most of the cost of a new instance, so one that did little is wiped and kept.
#pragma once

#include <stdbool.h>
#include <stddef.h>

void pages_init(void);
// Asks for huge pages where a large block has not been touched yet. They fault in several times
// faster.
void pages_prefer_huge(char *start, size_t size);
// Copies back from `image` every page of the private mapping `memory` that may differ from it.
// False, if the system cannot tell which those are, or they are many.
bool pages_restore(char *memory, const char *image, size_t size);
