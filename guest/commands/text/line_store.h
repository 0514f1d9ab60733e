// Keeps every line that a filter is given, for commands that need them all.
#pragma once

#include "kernel/command.h"

// All zero is empty. The lines are fit for scan.h, and last until the task ends.
typedef struct {
  Strs lines;
  char *next;
  size_t room, chunk_size;
} LineStore;

// `text` has just been peeked from `file`. It is copied only if the file cannot share it.
Str line_store_keep(Task *task, LineStore *store, File *file, Str text);
// Keeps `text`, which holds whole lines, and adds them without their delimiters.
void line_store_add(Task *task, LineStore *store, File *file, Str text, char delimiter);
Str line_store_copy(Heap *heap, LineStore *store, Str text);
