// Keeps every line that a filter is given, for commands that need them all.
#pragma once

#include "kernel/command.h"

// All zero is empty. The lines are fit for scan.h, and last until the task ends.
typedef struct {
  Strs lines;
  char *next;
  size_t room, chunk_size;
} LineStore;

// Copies `text`, which holds whole lines, and adds them without their delimiters.
void line_store_add(Heap *heap, LineStore *store, Str text, char delimiter);
// Only copies it.
Str line_store_copy(Heap *heap, LineStore *store, Str text);
