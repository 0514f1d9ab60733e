// Copies of the guest's memory between messages: a u32 count of pages, then each stretch that
// differs from the ready image, as a u32 address and bytes.
#pragma once

#include "engine/engine.h"

void snapshot_take(Text *out, Instance *instance);
// `instance` is new. False if the snapshot is damaged or does not fit.
bool snapshot_restore(Instance *instance, AmlaBytes snapshot);
// Both at once, with nothing in between.
bool snapshot_copy(Instance *instance, Instance *original);
