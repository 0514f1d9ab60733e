// States that a replay keeps after its slow runs, so that seeking need not play those again.
#pragma once

#include "sandbox/sandbox.h"

enum { LANDMARKS_MOST = 8 };

typedef struct {
  size_t played;   // bytes of the journal
  size_t position; // moments
} Progress;

typedef struct {
  Progress progress;
  Text snapshot;
  Run result; // of the run that has just ended
} Landmark;

typedef struct {
  Landmark items[LANDMARKS_MOST]; // in the order of their positions
  size_t count;
} Landmarks;

// The earliest ones make room, so that together they stay within the memory limit.
void landmarks_add(Landmarks *landmarks, const AmlaSandbox *sandbox, Progress progress);
// The last one at or before that position, or NULL.
const Landmark *landmarks_find(const Landmarks *landmarks, size_t position);
// The machine must be at the ready image, with no output. False if there is no memory for it.
bool landmark_restore(const Landmark *landmark, AmlaSandbox *sandbox);
void landmarks_free(Landmarks *landmarks);
