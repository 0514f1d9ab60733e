// What the system can tell and do about the pages of a memory. Only Linux can do any of it.
#pragma once

#include "engine/engine.h"

void pages_init(void);
// The written pages of the private mapping `memory` within a range, as instance_find_written gives
// them, or -1 if the system cannot tell.
int pages_scan(const char *memory, Range within, Range ranges[RANGES_MAX]);
// Makes a page fault the only way for one of these pages to become writable. Without this, the
// system may merge pages that were never touched into a huge one. False if it cannot.
bool pages_require_faults(char *start, size_t size);
// Changes with each page fault of the process, and never goes back. 0 if the system cannot tell.
uint64_t pages_fault_count(void);

// Whole pages that never change, and that any number of memories can map. NULL if the system
// cannot share pages, or has no room.
char *pages_freeze(AmlaBytes pages);
// Puts frozen pages in place of those at `target`. A write there then copies its page.
void pages_map(char *target, char *frozen, size_t size);
// Where they are mapped, they stay.
void pages_free(char *frozen, size_t size);
