// An instance's memory as pages: wiping it for another use, and sharing it with copies.
#pragma once

#include "engine/engine.h"

// Each layer takes up to two of the process's mappings in each memory, and Linux allows 65,530.
enum { LAYERS_MAX = 8 };

// A stretch of frozen pages, which the memories that hold it have mapped at the same address.
typedef struct Layer Layer;

// Its image, then its layers in their order, and over those the pages that it has written. Layers
// lie past the image, so a memory that has any has grown, and is never wiped.
typedef struct {
  char *base;
  Layer *layers[LAYERS_MAX];
  size_t layer_count;
  bool can_be_wiped;
  unsigned wipe_count;
  // The Ranges that its latest wipe found, and pages_fault_count from before they were looked for.
  Text written;
  uint64_t fault_count;
} Memory;

// Before a new memory is used.
void memory_prepare(Memory *memory, size_t image_size);
// Copies back from the image every page that may differ from it. False if the system cannot tell
// which those are, if they are more than `most` bytes, or if a new memory would be cheaper to wipe.
bool memory_wipe(Memory *memory, AmlaBytes image, size_t most);

// These are engine.h's functions of the same names. `grown` is all that lies past the image.
bool memory_share(Memory *memory, Range grown);
size_t memory_shared_size(const Memory *memory, Range grown);
void memory_inherit(Memory *memory, const Memory *original, Range grown);

void memory_release(Memory *memory);
